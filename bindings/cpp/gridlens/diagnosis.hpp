// Fault diagnosis.

#ifndef GRIDLENS_DIAGNOSIS_HPP
#define GRIDLENS_DIAGNOSIS_HPP

#include <algorithm>
#include <optional>

#include "control.hpp"

namespace gridlens {

using DiagnoserOptions = Options<gridlens_diagnoser_options, gridlens_diagnoser_options_init>;

/// What a table may tell of its rows besides their signals and labels. Each list may be empty.
struct DiagnoserTable {
    /// A column whose rows hold a position in `values`, or NaN.
    struct Category {
        std::size_t column;
        std::vector<std::string> values;
    };

    Span<const double> weights;
    /// Each row's group, such as its machine or its day. Rows of one group are held out together.
    Span<const std::int64_t> groups;
    /// Each row's time. Without groups, the rows of one unbroken stretch of a class are held out together.
    Span<const std::int64_t> times_ms;
    std::vector<Category> categories;
};

/// A model that turns a machine's signals into a fault class with probabilities.
class Diagnoser : public Handle<gridlens_diagnoser, gridlens_diagnoser_free> {
public:
    using Signal = gridlens_diagnoser_signal;
    using Runs = gridlens_diagnoser_runs;
    using Scores = gridlens_diagnoser_scores;
    using ClassScores = gridlens_diagnoser_class_scores;
    using OperatingPoint = gridlens_diagnoser_operating_point;
    using CalibrationBand = gridlens_diagnoser_calibration_band;

    struct Info : gridlens_diagnoser_info {
        /// The training rows of each class.
        std::vector<std::uint64_t> class_rows;
    };

    struct Unknown {
        /// Each row's distance from its most probable class, over that class's limit.
        std::vector<double> strangeness;
        /// 1 where that is above 1, 0 where it is not, and -1 where it is NaN.
        std::vector<std::int32_t> flags;
    };

    struct Evaluation {
        std::vector<Scores> stages;
        /// The last stage's counts: a row for each true class, a column for each verdict.
        Matrix<std::uint64_t> confusion;
    };

    struct Details : Evaluation {
        std::vector<ClassScores> classes;
        /// For each class, precision against recall, from the highest threshold down.
        std::vector<std::vector<OperatingPoint>> curves;
        /// The same for any fault against health: what each threshold would bring.
        std::vector<OperatingPoint> thresholds;
        std::vector<CalibrationBand> calibration;
    };

    using Handle::Handle;

    /// Fits to labelled rows. A label is a position in `classes`. `names` and `weights` may be empty.
    static Diagnoser fit(Rows rows, const Names& names, Span<const std::int32_t> labels, const Names& classes,
                         const DiagnoserOptions& options = {}, Span<const double> weights = {},
                         Control* control = nullptr) {
        detail::require_count("labels, one for each row", labels.size(), rows.rows());
        return detail::make<Diagnoser>(
            gridlens_diagnoser_fit, rows.data(), rows.rows(), rows.columns(),
            detail::or_null("names, one for each column", names, rows.columns()), labels.data(),
            detail::or_null("weights, one for each row", weights, rows.rows()), classes.data(), classes.size(),
            &options, detail::out, detail::native(control));
    }

    /// As `fit`, for rows with groups, times or categories.
    static Diagnoser fit_table(Rows rows, const Names& names, Span<const std::int32_t> labels, const Names& classes,
                               const DiagnoserTable& table, const DiagnoserOptions& options = {},
                               Control* control = nullptr) {
        detail::require_count("labels, one for each row", labels.size(), rows.rows());
        std::vector<std::uint32_t> sizes(rows.columns());
        std::vector<std::string> values;
        std::size_t n_marked = 0;
        for (std::size_t column = 0; column < sizes.size(); column++)
            for (const auto& category : table.categories) {
                if (category.column != column || sizes[column] || category.values.empty()) continue;
                sizes[column] = static_cast<std::uint32_t>(category.values.size());
                detail::append(values, category.values);
                n_marked++;
            }
        detail::require_count("categories, each with values and a column of its own", table.categories.size(), n_marked);
        return detail::make<Diagnoser>(
            gridlens_diagnoser_fit_table, rows.data(), rows.rows(), rows.columns(),
            detail::or_null("names, one for each column", names, rows.columns()), labels.data(),
            detail::or_null("weights, one for each row", table.weights, rows.rows()),
            detail::or_null("groups, one for each row", table.groups, rows.rows()),
            detail::or_null("times, one for each row", table.times_ms, rows.rows()), sizes.data(),
            Names(values).data(), classes.data(), classes.size(), &options, detail::out, detail::native(control));
    }

    /// Reads LightGBM's text or XGBoost's JSON. Empty lists keep the file's columns, and number the classes from 0.
    static Diagnoser import_from(Bytes file, const Names& names = {}, const Names& classes = {},
                                 std::int32_t healthy_class = GRIDLENS_NO_CLASS, Control* control = nullptr) {
        return detail::make<Diagnoser>(gridlens_diagnoser_import, file.data(), file.size(), detail::or_null(names),
                                       names.size(), detail::or_null(classes), classes.size(), healthy_class,
                                       detail::out, detail::native(control));
    }

    static Diagnoser load(Bytes file) {
        return detail::make<Diagnoser>(gridlens_diagnoser_load, file.data(), file.size(), detail::out);
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_diagnoser_save, native(), detail::out); }

    /// Another handle to the same diagnoser.
    Diagnoser share() const { return detail::make<Diagnoser>(gridlens_diagnoser_retain, native(), detail::out); }

    /// A diagnoser for rows whose columns are `names`, which gives its classes in the order of `classes`. It ignores
    /// any columns that are not its own, and needs all that are.
    [[nodiscard]] Diagnoser bind(const Names& names, const Names& classes) const {
        return detail::make<Diagnoser>(gridlens_diagnoser_bind, native(), names.data(), names.size(), classes.data(),
                                       classes.size(), detail::out);
    }

    [[nodiscard]] Diagnoser bind(const Names& names) const { return bind(names, class_names()); }

    /// A diagnoser that calls a fault once all faults together are this probable.
    [[nodiscard]] Diagnoser with_threshold(double threshold) const {
        return detail::make<Diagnoser>(gridlens_diagnoser_with_threshold, native(), threshold, detail::out);
    }

    std::size_t column_count() const { return gridlens_diagnoser_column_count(native()); }
    std::vector<std::string> column_names() const { return detail::names(gridlens_diagnoser_column_name, native()); }
    std::size_t class_count() const { return gridlens_diagnoser_class_count(native()); }
    std::vector<std::string> class_names() const { return detail::names(gridlens_diagnoser_class_name, native()); }
    std::optional<std::size_t> healthy_class() const { return known(gridlens_diagnoser_healthy_class(native())); }

    Info describe() const {
        Info info{{}, std::vector<std::uint64_t>(class_count())};
        detail::call(gridlens_diagnoser_describe, native(), &info, sizeof(gridlens_diagnoser_info),
                     info.class_rows.data(), info.class_rows.size());
        return info;
    }

    /// What fitting found out about each column. (Qt makes a macro of the plain word `signals`.)
    std::vector<Signal> column_signals() const {
        return detail::records<Signal>(column_count(), gridlens_diagnoser_signals, native());
    }

    /// The values that it knows in a column; none if the column is no category.
    std::vector<std::string> category_values(std::size_t column) const {
        std::vector<std::string> all;
        while (const char* value = gridlens_diagnoser_category_value(native(), column, all.size())) all.emplace_back(value);
        return all;
    }

    /// What a row holds in a category's column for a value: its code, or NaN if the diagnoser did not learn it.
    double category_code(std::size_t column, const Name& value) const {
        double code;
        detail::call(gridlens_diagnoser_category_code, native(), column, value.c_str(), &code);
        return code;
    }

    /// What each class's held-out scores rest on.
    std::vector<Runs> class_runs() const {
        return detail::records<Runs>(class_count(), gridlens_diagnoser_class_runs, native());
    }

    /// Each stage's scores on the training rows that fitting held out.
    std::vector<Scores> held_out_scores() const {
        return detail::records<Scores>(describe().stages, gridlens_diagnoser_held_out_scores, native());
    }

    Evaluation evaluate(Rows rows, Span<const std::int32_t> labels, Control* control = nullptr) const {
        detail::require_count("labels, one for each row", labels.size(), rows.rows());
        Evaluation found{std::vector<Scores>(describe().stages), {class_count(), class_count()}};
        detail::call(gridlens_diagnoser_evaluate, native(), rows.data(), rows.rows(), rows.columns(), labels.data(),
                     found.stages.data(), found.stages.size(), sizeof(Scores), found.confusion.values.data(),
                     found.confusion.values.size(), detail::native(control));
        return found;
    }

    /// As `evaluate`, with each class's figures and the curves of a report.
    Details evaluate_details(Rows rows, Span<const std::int32_t> labels, Control* control = nullptr) const {
        detail::require_count("labels, one for each row", labels.size(), rows.rows());
        return read(detail::make<Record>(gridlens_diagnoser_evaluate_details, native(), rows.data(), rows.rows(),
                                         rows.columns(), labels.data(), detail::out, detail::native(control)));
    }

    /// The same on the training rows that fitting held out. Only the diagnoser that `fit` gave has them.
    Details held_out_details() const {
        return read(detail::make<Record>(gridlens_diagnoser_held_out_details, native(), detail::out));
    }

    /// A column for each class. A row with nothing in it gets NaN.
    Matrix<double> predict(Rows rows, Control* control = nullptr) const {
        Matrix<double> probabilities(rows.rows(), class_count());
        predict_into(rows, probabilities.values, control);
        return probabilities;
    }

    void predict_into(Rows rows, Span<double> probabilities, Control* control = nullptr) const {
        detail::call(gridlens_diagnoser_predict, native(), rows.data(), rows.rows(), rows.columns(),
                     probabilities.data(), probabilities.size(), detail::native(control));
    }

    /// Each row's verdict by the model's threshold: a class, or `GRIDLENS_NO_CLASS` if the row had nothing in it.
    std::vector<std::int32_t> decide(Rows probabilities) const {
        std::vector<std::int32_t> classes(probabilities.rows());
        decide_into(probabilities, classes);
        return classes;
    }

    void decide_into(Rows probabilities, Span<std::int32_t> classes) const {
        detail::call(gridlens_diagnoser_decide, native(), probabilities.data(), probabilities.rows(),
                     probabilities.columns(), classes.data(), classes.size());
    }

    /// Writes one row's probabilities, and returns its verdict unless it had nothing in it.
    std::optional<std::size_t> diagnose_row(Span<const double> row, Span<double> probabilities) const {
        predict_into({row, row.size()}, probabilities);
        std::size_t n_classes = class_count();
        std::int32_t verdict;
        decide_into({{probabilities.data(), n_classes}, n_classes}, {&verdict, 1});
        return known(verdict);
    }

    /// Which rows may show a fault that training never had, given what `predict` made of them.
    Unknown unknown(Rows rows, Rows probabilities, Control* control = nullptr) const {
        detail::require_count("probabilities, a row for each row", probabilities.rows(), rows.rows());
        Unknown found{std::vector<double>(rows.rows()), std::vector<std::int32_t>(rows.rows())};
        detail::call(gridlens_diagnoser_unknown, native(), rows.data(), rows.rows(), rows.columns(),
                     probabilities.data(), probabilities.columns(), found.strangeness.data(), found.strangeness.size(),
                     found.flags.data(), found.flags.size(), detail::native(control));
        return found;
    }

    /// One row's strangeness, given the probabilities from `diagnose_row`. Above 1 it is unknown. It allocates nothing.
    double strangeness_of_row(Span<const double> row, Span<const double> probabilities) const {
        double strangeness;
        detail::call(gridlens_diagnoser_unknown, native(), row.data(), std::size_t{1}, row.size(), probabilities.data(),
                     std::min(probabilities.size(), class_count()), &strangeness, std::size_t{1}, nullptr,
                     std::size_t{0}, nullptr);
        return strangeness;
    }

    /// How much each column raised the probability of each row's class in `classes`, usually its verdict.
    Matrix<double> explain(Rows rows, Span<const std::int32_t> classes, Control* control = nullptr) const {
        Matrix<double> effects(rows.rows(), rows.columns());
        explain_into(rows, classes, effects.values, control);
        return effects;
    }

    void explain_into(Rows rows, Span<const std::int32_t> classes, Span<double> effects,
                      Control* control = nullptr) const {
        detail::require_count("classes, one for each row", classes.size(), rows.rows());
        detail::call(gridlens_diagnoser_explain, native(), rows.data(), rows.rows(), rows.columns(), classes.data(),
                     effects.data(), effects.size(), detail::native(control));
    }

private:
    using Record = Handle<gridlens_diagnoser_evaluation, gridlens_diagnoser_evaluation_free>;

    Details read(const Record& owner) const {
        const gridlens_diagnoser_evaluation* record = owner.native();
        auto curve = [record](std::int32_t of) {
            return detail::list<OperatingPoint>(gridlens_diagnoser_evaluation_curve, record, of);
        };
        Details found{
            {detail::list<Scores>(gridlens_diagnoser_evaluation_stages, record), {class_count(), class_count()}},
            detail::list<ClassScores>(gridlens_diagnoser_evaluation_classes, record),
            {},
            curve(GRIDLENS_ANY_FAULT),
            detail::list<CalibrationBand>(gridlens_diagnoser_evaluation_calibration, record),
        };
        detail::call(gridlens_diagnoser_evaluation_confusion, record, found.confusion.values.data(),
                     found.confusion.values.size());
        for (std::size_t of = 0; of < class_count(); of++) found.curves.push_back(curve(static_cast<std::int32_t>(of)));
        return found;
    }

    static std::optional<std::size_t> known(std::int32_t position) noexcept {
        return position == GRIDLENS_NO_CLASS ? std::nullopt : std::optional(static_cast<std::size_t>(position));
    }
};

}  // namespace gridlens

#endif
