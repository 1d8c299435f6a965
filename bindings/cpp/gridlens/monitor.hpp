// The monitor: few, explained alarms on plant telemetry.

#ifndef GRIDLENS_MONITOR_HPP
#define GRIDLENS_MONITOR_HPP

#include "control.hpp"

namespace gridlens {

using MonitorOptions = Options<gridlens_monitor_options, gridlens_monitor_options_init>;

/// What healthy operation of one plant looks like, with the thresholds of its alarms.
///
/// Wherever it takes `times_ms`, an empty range means that the rows are independent, and not a series.
class Monitor : public Handle<gridlens_monitor, gridlens_monitor_free> {
public:
    using Times = Span<const std::int64_t>;
    using Verdict = gridlens_monitor_verdict;
    using Description = gridlens_monitor_description;
    using Tag = gridlens_monitor_tag;
    using Alarm = gridlens_monitor_alarm;
    using Outcome = gridlens_monitor_outcome;

    /// One plant's rows, with the monitor that judges them. It owns nothing.
    struct Plant {
        const Monitor& monitor;
        Times times_ms;
        Rows rows;
    };

    /// A span in which something is known to be wrong, with both of its ends.
    struct Incident {
        std::int64_t from_ms, to_ms;
    };

    struct Evaluation : gridlens_monitor_evaluation {
        /// One for each incident.
        std::vector<Outcome> outcomes;
    };

    using Handle::Handle;

    /// Learns from a healthy history. Without `names`, the tags are `x0`, `x1` and so on.
    static Monitor fit(Times times_ms, Rows rows, const Names& names = {}, const MonitorOptions& options = {},
                       Control* control = nullptr) {
        return detail::make<Monitor>(gridlens_monitor_fit, times_of(times_ms, rows), rows.data(), rows.rows(),
                                     rows.columns(), detail::or_null("names, one for each column", names, rows.columns()),
                                     &options, detail::out, detail::native(control));
    }

    static Monitor load(Bytes file) {
        return detail::make<Monitor>(gridlens_monitor_load, file.data(), file.size(), detail::out);
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_monitor_save, native(), detail::out); }

    /// Another handle to the same monitor.
    Monitor share() const { return detail::make<Monitor>(gridlens_monitor_retain, native(), detail::out); }

    /// A monitor for rows whose columns are `names`. It ignores any that are not its tags, and needs all that are.
    [[nodiscard]] Monitor bind(const Names& names) const {
        return detail::make<Monitor>(gridlens_monitor_bind, native(), names.data(), names.size(), detail::out);
    }

    std::size_t column_count() const { return gridlens_monitor_column_count(native()); }
    std::vector<std::string> column_names() const { return detail::names(gridlens_monitor_column_name, native()); }

    /// The history, the budget and the delays.
    Description describe() const {
        return detail::result<Description>(gridlens_monitor_describe, native(), detail::out, sizeof(Description));
    }

    /// What the history showed of each column.
    std::vector<Tag> tags() const { return detail::records<Tag>(column_count(), gridlens_monitor_tags, native()); }

    /// The verdict on each row, as a new stream would give it.
    std::vector<Verdict> run(Times times_ms, Rows rows, Control* control = nullptr) const {
        std::vector<Verdict> verdicts(rows.rows());
        run_into(times_ms, rows, verdicts, control);
        return verdicts;
    }

    void run_into(Times times_ms, Rows rows, Span<Verdict> verdicts, Control* control = nullptr) const {
        detail::call(gridlens_monitor_run, native(), times_of(times_ms, rows), rows.data(), rows.rows(), rows.columns(),
                     verdicts.data(), verdicts.size(), sizeof(Verdict), detail::native(control));
    }

    /// Runs many plants on the control's threads, and gives the verdicts of each. Their rows are copied.
    static std::vector<std::vector<Verdict>> run_fleet(Span<const Plant> plants, Control* control = nullptr) {
        std::vector<const Native*> models;
        std::vector<std::size_t> lengths;
        std::vector<std::int64_t> times_ms;
        std::vector<double> values;
        for (const auto& [monitor, own_times_ms, rows] : plants) {
            detail::require_count("a plant's columns", rows.columns(), monitor.column_count());
            if (monitor.describe().step_ms || !own_times_ms.empty())
                detail::require_count("a plant's times_ms", own_times_ms.size(), rows.rows());
            models.push_back(monitor.native());
            lengths.push_back(rows.rows());
            times_ms.insert(times_ms.end(), own_times_ms.begin(), own_times_ms.end());
            times_ms.resize(times_ms.size() + rows.rows() - own_times_ms.size());
            values.insert(values.end(), rows.data(), rows.data() + rows.rows() * rows.columns());
        }
        std::vector<Verdict> all(times_ms.size());
        detail::call(gridlens_monitor_run_fleet, models.data(), lengths.data(), models.size(), times_ms.data(),
                     times_ms.size(), values.data(), values.size(), all.data(), all.size(), sizeof(Verdict),
                     detail::native(control));
        std::vector<std::vector<Verdict>> each;
        const Verdict* next = all.data();
        for (std::size_t length : lengths) {
            each.emplace_back(next, next + length);
            next += length;
        }
        return each;
    }

    /// Groups verdicts into alarms.
    static std::vector<Alarm> alarms(Span<const Verdict> verdicts, Control* control = nullptr) {
        auto find = [&](Alarm* first, std::size_t room) {
            return detail::result<std::size_t>(gridlens_monitor_alarms, verdicts.data(), verdicts.size(), sizeof(Verdict),
                                               first, room, sizeof(Alarm), detail::out, detail::native(control));
        };
        std::vector<Alarm> all(find(nullptr, 0));
        find(all.data(), all.size());
        return all;
    }

    /// Holds verdicts against known incidents. Number the rows if they have no times.
    static Evaluation evaluate(Times times_ms, Span<const Verdict> verdicts, Span<const Incident> incidents,
                               Control* control = nullptr) {
        detail::require_count("times_ms, one for each verdict", times_ms.size(), verdicts.size());
        std::vector<std::int64_t> from_ms, to_ms;
        for (const Incident& incident : incidents) {
            from_ms.push_back(incident.from_ms);
            to_ms.push_back(incident.to_ms);
        }
        Evaluation found{};
        found.outcomes.resize(incidents.size());
        detail::call(gridlens_monitor_evaluate, times_ms.data(), verdicts.data(), verdicts.size(), sizeof(Verdict),
                     from_ms.data(), to_ms.data(), incidents.size(), &found, sizeof(gridlens_monitor_evaluation),
                     found.outcomes.data(), found.outcomes.size(), sizeof(Outcome), detail::native(control));
        return found;
    }

    /// A `GRIDLENS_MONITOR_REASON_` constant in a few words, such as "frozen". They are empty for any other number.
    static std::string_view reason_text(std::uint32_t reason) noexcept {
        const char* text = gridlens_monitor_reason_text(reason);
        return text ? text : "";
    }

private:
    static const std::int64_t* times_of(Times times_ms, Rows rows) {
        return detail::or_null("times_ms, one for each row", times_ms, rows.rows());
    }
};

/// The watch on one plant so far: its averages, its alarm and its shelved tags.
class MonitorStream : public Handle<gridlens_monitor_stream, gridlens_monitor_stream_free> {
public:
    /// Starts a stream, which keeps the monitor alive.
    explicit MonitorStream(const Monitor& monitor)
        : MonitorStream(monitor, detail::result<Native*>(gridlens_monitor_stream_new, monitor.native(), detail::out)) {}

    /// Goes on from what `save` gave. `monitor` must be the one that the stream had.
    static MonitorStream load(const Monitor& monitor, Bytes file) {
        return {monitor, detail::result<Native*>(gridlens_monitor_stream_load, monitor.native(), file.data(), file.size(),
                                                 detail::out)};
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_monitor_stream_save, native(), detail::out); }

    /// Judges the next row, with NaN for a missing reading. It allocates nothing.
    Monitor::Verdict push(std::int64_t time_ms, Span<const double> row) {
        return detail::result<Monitor::Verdict>(gridlens_monitor_stream_push, native(), time_ms, row.data(), row.size(),
                                                detail::out, sizeof(Monitor::Verdict));
    }

    /// What the other tags suggest that each column should have read in the last row.
    std::vector<double> expected() const {
        std::vector<double> values(n_columns_);
        expected_into(values);
        return values;
    }

    void expected_into(Span<double> values) const {
        detail::call(gridlens_monitor_stream_expected, native(), values.data(), values.size());
    }

    /// Takes a column's tag out, so that its known fault does not hide the next one.
    void shelve(std::size_t column) { detail::call(gridlens_monitor_stream_shelve, native(), column); }

    void unshelve(std::size_t column) { detail::call(gridlens_monitor_stream_unshelve, native(), column); }

    bool is_shelved(std::size_t column) const { return gridlens_monitor_stream_is_shelved(native(), column) != 0; }

    /// How often the plant's clock was set back.
    std::size_t restart_count() const { return gridlens_monitor_stream_restart_count(native()); }

    /// The rows whose time lay in the future.
    std::size_t wrong_time_count() const { return gridlens_monitor_stream_wrong_time_count(native()); }

    /// Forgets every row and any alarm, and unshelves every tag.
    void reset() { detail::call(gridlens_monitor_stream_reset, native()); }

private:
    MonitorStream(const Monitor& monitor, Native* stream) : Handle(stream), n_columns_(monitor.column_count()) {}

    std::size_t n_columns_;
};

}  // namespace gridlens

#endif
