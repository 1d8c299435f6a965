// The isolation forest.

#ifndef GRIDLENS_IFOREST_HPP
#define GRIDLENS_IFOREST_HPP

#include "control.hpp"

namespace gridlens {

using IforestOptions = Options<gridlens_iforest_options, gridlens_iforest_options_init>;

/// A forest that scores rows of any features by how strange they are.
class Iforest : public Handle<gridlens_iforest, gridlens_iforest_free> {
public:
    using Verdict = gridlens_iforest_verdict;
    using Blame = gridlens_iforest_blame;

    struct Totals : gridlens_iforest_total {
        /// The anomalies of each column.
        std::vector<Blame> blame;
    };

    /// The arrays of one of scikit-learn's `tree_` objects. `missing_left` may be empty, in every tree or in none.
    struct Tree {
        std::vector<std::int64_t> left, right, column;
        std::vector<double> split_at;
        std::vector<std::int64_t> node_rows;
        std::vector<std::uint8_t> missing_left;
    };

    using Handle::Handle;

    /// Fits a forest to unlabelled rows. Without `names`, the columns are `x0`, `x1` and so on.
    static Iforest fit(Rows rows, const Names& names = {}, const IforestOptions& options = {},
                       Control* control = nullptr) {
        return detail::make<Iforest>(gridlens_iforest_fit, rows.data(), rows.rows(), rows.columns(),
                                     detail::or_null("names, one for each column", names, rows.columns()), &options,
                                     detail::out, detail::native(control));
    }

    /// A forest of trees that were grown elsewhere. `flags` is 0 or `GRIDLENS_IFOREST_SINGLE_PRECISION`.
    static Iforest from_trees(Span<const Tree> trees, const Names& names, std::uint32_t sample_rows, double threshold,
                              std::uint32_t flags = 0) {
        Tree all;
        std::vector<std::int64_t> sizes;
        for (const Tree& tree : trees) {
            std::size_t n = tree.left.size();
            auto join = [n](const char* what, auto& joined, const auto& part) {
                detail::require_count(what, part.size(), n);
                detail::append(joined, part);
            };
            join("a tree's left", all.left, tree.left);
            join("a tree's right", all.right, tree.right);
            join("a tree's column", all.column, tree.column);
            join("a tree's split_at", all.split_at, tree.split_at);
            join("a tree's node_rows", all.node_rows, tree.node_rows);
            if (!tree.missing_left.empty()) join("a tree's missing_left", all.missing_left, tree.missing_left);
            sizes.push_back(static_cast<std::int64_t>(n));
        }
        std::size_t n_nodes = all.left.size();
        return detail::make<Iforest>(gridlens_iforest_from_trees, sizes.data(), sizes.size(), all.left.data(),
                                     all.right.data(), all.column.data(), all.split_at.data(), all.node_rows.data(),
                                     detail::or_null("missing_left, one for each node", all.missing_left, n_nodes),
                                     n_nodes, names.data(), names.size(), sample_rows, threshold, flags, detail::out);
    }

    static Iforest load(Bytes file) {
        return detail::make<Iforest>(gridlens_iforest_load, file.data(), file.size(), detail::out);
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_iforest_save, native(), detail::out); }

    /// Another handle to the same forest.
    Iforest share() const { return detail::make<Iforest>(gridlens_iforest_retain, native(), detail::out); }

    /// A forest for rows whose columns are `names`. It ignores any that are not its own, and needs all that are.
    [[nodiscard]] Iforest bind(const Names& names) const {
        return detail::make<Iforest>(gridlens_iforest_bind, native(), names.data(), names.size(), detail::out);
    }

    /// A forest with the same trees, and the threshold and ranges that `fit` would take from `rows`.
    [[nodiscard]] Iforest calibrate(Rows rows, double contamination = 0, Control* control = nullptr) const {
        return detail::make<Iforest>(gridlens_iforest_calibrate, native(), rows.data(), rows.rows(), rows.columns(),
                                     contamination, detail::out, detail::native(control));
    }

    std::size_t column_count() const { return gridlens_iforest_column_count(native()); }
    std::vector<std::string> column_names() const { return detail::names(gridlens_iforest_column_name, native()); }

    /// The score above which a row is an anomaly.
    double threshold() const { return gridlens_iforest_threshold(native()); }

    /// The impossible values that `fit` or `calibrate` left out; 0 for a forest that was loaded.
    std::size_t impossible_count() const { return gridlens_iforest_impossible_count(native()); }

    /// A row for each column: the least and the most that it was in training.
    Matrix<double> ranges() const {
        Matrix<double> all(column_count(), 2);
        detail::call(gridlens_iforest_ranges, native(), all.values.data(), all.values.size());
        return all;
    }

    /// A score from 0 to 1 for each row. Larger is stranger, and 0.5 or less is ordinary.
    std::vector<double> score(Rows rows, Control* control = nullptr) const {
        std::vector<double> scores(rows.rows());
        score_into(rows, scores, control);
        return scores;
    }

    void score_into(Rows rows, Span<double> scores, Control* control = nullptr) const {
        detail::call(gridlens_iforest_score, native(), rows.data(), rows.rows(), rows.columns(), scores.data(),
                     scores.size(), detail::native(control));
    }

    double score_row(Span<const double> row) const {
        double only;
        score_into({row, row.size()}, {&only, 1});
        return only;
    }

    /// Says which rows are anomalies, and why. Raise alarms by this and not by the score, which misses absurd values.
    std::vector<Verdict> judge(Rows rows, Control* control = nullptr) const {
        std::vector<Verdict> verdicts(rows.rows());
        judge_into(rows, verdicts, control);
        return verdicts;
    }

    void judge_into(Rows rows, Span<Verdict> verdicts, Control* control = nullptr) const {
        detail::call(gridlens_iforest_judge, native(), rows.data(), rows.rows(), rows.columns(), verdicts.data(),
                     verdicts.size(), sizeof(Verdict), detail::native(control));
    }

    Verdict judge_row(Span<const double> row) const {
        Verdict only;
        judge_into({row, row.size()}, {&only, 1});
        return only;
    }

    /// Counts what `judge` gave, by score and by the column to blame.
    Totals totals(Span<const Verdict> verdicts) const {
        Totals found{};
        found.blame = detail::records<Blame>(column_count(), gridlens_iforest_totals, native(), verdicts.data(),
                                             verdicts.size(), sizeof(Verdict), &found, sizeof(gridlens_iforest_total));
        return found;
    }

    /// Each column's share in isolating each row.
    Matrix<double> explain(Rows rows, Control* control = nullptr) const {
        Matrix<double> shares(rows.rows(), rows.columns());
        explain_into(rows, shares.values, control);
        return shares;
    }

    void explain_into(Rows rows, Span<double> shares, Control* control = nullptr) const {
        detail::call(gridlens_iforest_explain, native(), rows.data(), rows.rows(), rows.columns(), shares.data(),
                     shares.size(), detail::native(control));
    }
};

}  // namespace gridlens

#endif
