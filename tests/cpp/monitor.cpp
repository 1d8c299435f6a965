#include "check.hpp"

namespace {

/// A pump whose flow is twice its speed, read each minute.
struct PumpLog {
    explicit PumpLog(std::size_t n_rows) : rows(n_rows, 2) {
        for (std::size_t row = 0; row < n_rows; row++) {
            times_ms.push_back(static_cast<std::int64_t>(row) * 60000);
            rows(row, 0) = static_cast<double>(50 + row * 7 % 31);
            rows(row, 1) = 2 * rows(row, 0) + static_cast<double>(row % 3) / 4;
        }
    }

    std::vector<std::int64_t> times_ms;
    Matrix<double> rows;
};

Monitor pump_monitor() {
    PumpLog history(124);
    return Monitor::fit(history.times_ms, history.rows, {"speed", "flow"});
}

}  // namespace

TEST(a_monitor_describes_itself_and_binds_by_name) {
    Monitor monitor = Monitor::load(pump_monitor().share().save()).bind({"flow", "note", "speed"});
    EXPECT(monitor.column_names() == Strings{"flow", "note", "speed"});
    EXPECT(monitor.describe().step_ms == 60000 && monitor.describe().history_rows == 124);
    auto tags = monitor.tags();
    EXPECT(tags.at(2).least == 50 && tags[2].most == 80 && near(tags[2].mean, 65) && !tags[1].watched);
    EXPECT_REFUSED("speed", monitor.bind({"flow"}));
    EXPECT_REFUSED("times_ms, one for each row", Monitor::fit({1, 2}, PumpLog(60).rows));
    EXPECT_ERROR(bad_data, "too short", Monitor::fit({}, PumpLog(9).rows));
    EXPECT_ERROR(cancelled, "", Monitor::fit({}, PumpLog(60).rows, {}, {}, cancelled()));
}

TEST(a_run_gives_alarms_that_are_held_against_incidents) {
    Monitor monitor = pump_monitor();
    PumpLog healthy(9), faulty(40);
    faulty.rows(20, 1) = 65535;
    auto verdicts = monitor.run(faulty.times_ms, faulty.rows);
    auto alarms = Monitor::alarms(verdicts);
    EXPECT(alarms.size() == 1 && alarms[0].first_row == 20 && alarms[0].tags[0] == 1 && alarms[0].tags[1] == -1);
    EXPECT(Monitor::reason_text(alarms.at(0).reason) == "error code" && Monitor::reason_text(99).empty());

    auto found = Monitor::evaluate(faulty.times_ms, verdicts, {{0, 60000}, {1140000, 1260000}});
    EXPECT(found.caught == 1 && found.false_alarms == 0 && found.outcomes.at(1).delay_ms == 60000);

    auto fleet = Monitor::run_fleet({{monitor, healthy.times_ms, healthy.rows}, {monitor, faulty.times_ms, faulty.rows}});
    EXPECT(fleet.at(0).size() == 9 && fleet.at(1).at(39).score == verdicts[39].score);
    EXPECT_REFUSED("a plant's times_ms", Monitor::run_fleet({{monitor, {}, healthy.rows}}));
}

TEST(a_monitor_stream_is_shelved_saved_and_pushed_without_allocating) {
    Monitor monitor = pump_monitor();
    MonitorStream stream(monitor);
    std::size_t before = n_allocations;
    EXPECT(stream.push(0, {60, 65535}).change == GRIDLENS_MONITOR_CHANGE_STARTED && n_allocations == before);
    EXPECT(near(stream.expected().at(1), 120.25, 0.5));
    stream.shelve(1);

    auto restored = MonitorStream::load(monitor, stream.save());
    EXPECT(restored.is_shelved(1) && restored.push(60000, {67, 65535}).change == GRIDLENS_MONITOR_CHANGE_ENDED);
    restored.unshelve(1);
    EXPECT(restored.push(INT64_C(1) << 40, {74, 65535}).alarm && restored.push(120000, {50, 100}).alarm);
    EXPECT(restored.wrong_time_count() == 1 && restored.restart_count() == 0);
    EXPECT_ERROR(out_of_order, "earlier", restored.push(0, {50, 100}));
    restored.reset();
    EXPECT(!restored.push(0, {50, 100}).alarm);
}
