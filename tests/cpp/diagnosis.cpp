#include "check.hpp"

// A part is worn when it is over 30 degrees. 40 of the 60 are not.
struct Parts {
    Parts() {
        for (int i = 0; i < 60; i++) {
            signals.insert(signals.end(), {i % 3 * 1.0, i < 40 ? 20.0 : 40.0});
            labels.push_back(i >= 40);
        }
        options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
        options.rounds = 30;
    }

    Diagnoser fit(Span<const double> weights = {}, Control* control = nullptr) const {
        return Diagnoser::fit({signals, 2}, {"noise", "heat"}, labels, {"ok", "worn"}, options, weights, control);
    }

    Numbers signals;
    std::vector<std::int32_t> labels;
    DiagnoserOptions options;
};

TEST(a_diagnoser_describes_itself) {
    Parts parts;
    Diagnoser model = Diagnoser::load(parts.fit().share().save());
    EXPECT(model.column_names() == Strings{"noise", "heat"} && model.class_names() == Strings{"ok", "worn"});
    EXPECT(model.healthy_class() == 0u && model.column_signals().at(1).typical == 20);
    auto info = model.with_threshold(0.25).describe();
    EXPECT(info.threshold == 0.25 && info.class_rows == std::vector<std::uint64_t>{40, 20});
    EXPECT(model.held_out_scores().size() == 1);
    auto found = model.evaluate({parts.signals, 2}, parts.labels);
    EXPECT(found.stages.at(0).accuracy == 1 && found.confusion.values == std::vector<std::uint64_t>{40, 0, 0, 20});
}

TEST(a_diagnoser_follows_the_order_that_it_is_bound_to) {
    Diagnoser model = Parts().fit().bind({"heat", "noise"}).bind({"heat", "noise"}, {"worn", "ok"});
    Numbers rows = {40, 1, 20, 1, NAN, NAN};
    auto probabilities = model.predict({rows, 2});
    auto verdicts = model.decide(probabilities);
    EXPECT(probabilities(0, 0) > 0.5 && verdicts == std::vector<std::int32_t>{0, 1, GRIDLENS_NO_CLASS});
    EXPECT(model.explain({rows, 2}, verdicts)(0, 0) > 0.5);
    EXPECT_REFUSED("", model.bind({}));

    double roomy[8];
    std::size_t before = n_allocations;
    EXPECT(model.diagnose_row({20, 1}, roomy) == 1u && roomy[1] == probabilities(1, 1));
    EXPECT(!model.diagnose_row({NAN, NAN}, roomy) && n_allocations == before);
    EXPECT_ERROR(buffer_too_small, "", model.diagnose_row({20, 1}, {roomy, 1}));
}

TEST(a_diagnoser_ignores_other_columns_and_gives_its_curves) {
    Diagnoser fitted = Parts().fit(), model = fitted.bind({"tag", "Heat (K)", "tag", "noise"});
    Numbers rows = {INFINITY, 40, 0, 1, NAN, 20, 0, 1, 7, 20, 0, 1};
    auto found = model.evaluate_details({rows, 4}, {1, 0, 1});
    EXPECT(found.stages.at(0).recall == 0.5 && found.confusion.values == std::vector<std::uint64_t>{1, 0, 1, 1});
    EXPECT(found.classes.at(0).precision == 0.5 && found.curves.at(1).at(0).recall == 0.5);
    EXPECT(found.thresholds.back().recall == 1 && found.calibration.at(0).observed == 0.5);
    EXPECT_REFUSED("labels", model.evaluate_details({rows, 4}, {1}));
    EXPECT_ERROR(cancelled, "", model.evaluate_details({rows, 4}, {1, 0, 1}, cancelled()));
    // With the number of rounds given, no rows are held out.
    EXPECT(fitted.held_out_details().classes.at(1).rows == 0);
    EXPECT_REFUSED("held-out", model.held_out_details());
}

TEST(every_row_needs_its_label_and_weight) {
    Parts parts;
    Diagnoser model = parts.fit(Numbers(60, 2));
    EXPECT_ERROR(cancelled, "", parts.fit({}, cancelled()));
    EXPECT_REFUSED("weights", parts.fit({1, 2}));
    parts.labels.pop_back();
    EXPECT_REFUSED("labels", parts.fit());
    EXPECT_REFUSED("labels", model.evaluate({parts.signals, 2}, parts.labels));
    EXPECT_REFUSED("classes", model.explain({parts.signals, 2}, parts.labels));
}

TEST(a_diagnoser_learns_a_category_holds_out_groups_and_flags_a_strange_row) {
    Parts parts;
    std::vector<std::int64_t> machines;
    for (std::size_t row = 0; row < 60; row++) {
        parts.signals[2 * row + 1] += static_cast<double>(row % 5);
        machines.push_back(static_cast<std::int64_t>(row % 4));
    }
    DiagnoserTable table{{}, machines, {}, {{0, {"v1", "v2", "v3"}}}};
    parts.options.rounds = 0;
    auto fit = [&] { return Diagnoser::fit_table({parts.signals, 2}, {}, parts.labels, {"ok", "worn"}, table, parts.options); };
    Diagnoser model = fit();
    EXPECT(model.describe().folds == GRIDLENS_FOLDS_GROUP && model.class_runs().at(1).runs == 4);
    EXPECT(model.category_values(0) == Strings{"v1", "v2", "v3"} && model.category_values(1).empty());
    EXPECT(model.category_code(0, "V3") == 2 && std::isnan(model.category_code(0, "v4")));

    Numbers rows = {0, 42, 0, 400, 0, NAN};
    auto probabilities = model.predict({rows, 2});
    auto found = model.unknown({rows, 2}, probabilities);
    EXPECT(found.flags == std::vector<std::int32_t>{0, 1, -1});
    std::size_t before = n_allocations;
    EXPECT(model.strangeness_of_row({0, 400}, probabilities.row(1)) == found.strangeness[1] && n_allocations == before);
    table.categories[0].column = 2;
    EXPECT_REFUSED("categories", fit());
}

TEST(a_diagnoser_is_imported_from_lightgbm) {
    const std::string text = "tree\nversion=v4\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=binary\n"
                             "feature_names=x\nTree=0\nnum_leaves=2\nsplit_feature=0\nthreshold=30\ndecision_type=2\n"
                             "left_child=-1\nright_child=-2\nleaf_value=0 9\nend of trees\nend of parameters\n";
    std::vector<std::uint8_t> file(text.begin(), text.end());
    Diagnoser model = Diagnoser::import_from(file, {"heat"}, {"sound", "worn"}, 0);
    Numbers rows = {30, 31};
    auto probabilities = model.predict({rows, 1});
    EXPECT(probabilities(0, 1) == 0.5 && probabilities(1, 1) > 0.999 && model.healthy_class() == 0u);
    EXPECT(Diagnoser::import_from(file).describe().trained_by == GRIDLENS_TRAINED_BY_LIGHTGBM);
    file.resize(100);
    EXPECT_ERROR(corrupt, "cut short", Diagnoser::import_from(file));
}
