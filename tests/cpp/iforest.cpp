#include "check.hpp"

// Of 3 rows, one has volts up to 100. It is isolated at depth 1; the other two have a path of 1 + c(2) = 2.
static const Iforest::Tree stump = {{1, -1, -1}, {2, -1, -1}, {0, -2, -2}, {100, -2, -2}, {3, 1, 2}, {}};

static Iforest imported() { return Iforest::from_trees({stump, stump}, {"volts", "amps"}, 3, 0.5); }

TEST(a_forest_scores_and_blames_by_name) {
    Iforest forest = Iforest::load(imported().share().save()).bind({"amps", "volts"});
    EXPECT(forest.column_names() == Strings{"amps", "volts"} && forest.column_count() == 2);
    Numbers rows = {5, 90, 5, 230};
    auto scores = forest.score({rows, 2});
    EXPECT(scores.at(0) > forest.threshold() && near(scores.at(1), scores[0] * scores[0], 1e-6));
    auto verdicts = forest.judge({rows, 2});
    EXPECT(verdicts.at(0).anomaly && verdicts[0].column == 1 && !verdicts.at(1).anomaly);
    EXPECT(forest.explain({rows, 2})(0, 1) == 1);

    EXPECT_REFUSED("", forest.score({rows, 4}));
    EXPECT_ERROR(bad_data, "", forest.score_row({5, INFINITY}));
    EXPECT_ERROR(cancelled, "", forest.score({rows, 2}, cancelled()));
    EXPECT_ERROR(corrupt, "", Iforest::load(std::string("not a forest at all")));
}

TEST(a_forest_ignores_other_columns_and_counts_its_verdicts) {
    Iforest forest = imported().bind({"", "amps", "volts"});
    auto totals = forest.totals(forest.judge({{INFINITY, 5, 90, 0, 5, 230, 1, NAN, NAN}, 3}));
    // The scores are 2^(-1 / c(3)) = 0.563 and its square.
    EXPECT(totals.anomalies == 1 && totals.empty_rows == 1 && totals.blame.at(2).isolated == 1);
    EXPECT(totals.anomalies_by_score[56] == 1 && totals.ordinary_by_score[31] == 1);
    EXPECT_REFUSED("volts", forest.bind({"amps", "hertz"}));
    EXPECT_ERROR(bad_data, "column", forest.totals({Iforest::Verdict{0.9, 1, GRIDLENS_IFOREST_REASON_ISOLATED, 3}}));
}

TEST(a_forest_learns_the_range_of_each_column) {
    Numbers rows = {220, 1, 230, 2, 240, 3, 225, 4};
    IforestOptions options;
    EXPECT(options.trees == 100);
    options.trees = 4;
    EXPECT(Iforest::fit({rows, 2}, {}, options).column_names() == Strings{"x0", "x1"});
    EXPECT(Iforest::fit({rows, 2}, {"volts", "amps"}, options).ranges().values == Numbers{220, 240, 1, 4});
    EXPECT(imported().calibrate({rows, 2}).ranges()(1, 1) == 4);
    EXPECT_REFUSED("names, one for each column", Iforest::fit({rows, 2}, {"volts"}));
}

TEST(a_ragged_tree_is_refused) {
    Iforest::Tree ragged = stump, with_missing = stump;
    ragged.split_at.pop_back();
    with_missing.missing_left = {1, 0, 0};
    EXPECT_REFUSED("split_at", Iforest::from_trees({stump, ragged}, {"volts"}, 3, 0.5));
    EXPECT_REFUSED("missing_left", Iforest::from_trees({stump, with_missing}, {"volts"}, 3, 0.5));
}

TEST(a_row_for_a_forest_allocates_nothing) {
    Iforest forest = imported();
    std::size_t before = n_allocations;
    double score = forest.score_row({90, 5});
    EXPECT(forest.judge_row({90, 5}).score == score && n_allocations == before);
    // The count does see a vector.
    EXPECT(forest.score({{90, 5}, 2}).at(0) == score && n_allocations == before + 1);
}
