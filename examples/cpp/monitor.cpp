// Learns a pumping station's healthy weeks, then watches the next one as its rows arrive. An alarm that has stood for
// twelve hours has its tag shelved, so that it does not hide the next.
// Usage: monitor SAMPLE_FOLDER

#include "common.hpp"

// The sample's times lie in February and March 2025, and look like 2025-02-03 00:05.
static std::vector<std::int64_t> times_of(const Table& table) {
    constexpr std::int64_t february_2025_s = 1738368000;
    std::vector<std::int64_t> times_ms;
    for (std::size_t row = 0; row < table.rows(); row++) {
        auto field = [&](std::size_t start) { return std::stoll(table.cell(row, "timestamp").substr(start, 2)); };
        std::int64_t day = (field(5) - 2) * 28 + field(8) - 1;
        times_ms.push_back(1000 * (february_2025_s + 60 * (field(14) + 60 * (field(11) + 24 * day))));
    }
    return times_ms;
}

static void example(const std::string& folder) {
    // Fit once, and keep the bytes. `gridlens monitor fit` does the same.
    Table healthy(folder + "/monitor/healthy.csv");
    std::vector<std::string> tags = healthy.names_after(1);
    gridlens::MonitorOptions options;
    options.false_alarms_per_day = 1.0 / 7;
    auto file = gridlens::Monitor::fit(times_of(healthy), healthy.numbers(tags), tags, options).save();

    // In service: load the bytes, say in which order the tags will come, and start a stream.
    std::sort(tags.begin(), tags.end());
    gridlens::MonitorStream stream(gridlens::Monitor::load(file).bind(tags));

    Table week(folder + "/monitor/week.csv");
    auto rows = week.numbers(tags);
    auto times_ms = times_of(week);
    constexpr std::int64_t standing_ms = std::int64_t{12} * 3600 * 1000;
    std::int64_t started_ms = 0;
    std::printf("%zu simulated rows\n", week.rows());
    for (std::size_t row = 0; row < week.rows(); row++) {
        auto verdict = stream.push(times_ms[row], rows.row(row));
        auto tag = static_cast<std::size_t>(verdict.tag);
        const char* when = week.cell(row, "timestamp").c_str();
        if (verdict.change == GRIDLENS_MONITOR_CHANGE_STARTED) {
            std::string reason(gridlens::Monitor::reason_text(verdict.reason));
            std::printf("%s  %s: %s (read %.2f, expected %.2f)\n", when, tags[tag].c_str(), reason.c_str(), rows(row, tag),
                        verdict.expected);
            started_ms = times_ms[row];
        } else if (verdict.change == GRIDLENS_MONITOR_CHANGE_ENDED) {
            std::printf("%s  all clear\n", when);
        } else if (verdict.alarm && times_ms[row] - started_ms >= standing_ms) {
            std::printf("%s  shelving %s\n", when, tags[tag].c_str());
            stream.shelve(tag);
        }
    }
}

int main(int argc, char** argv) { return run(argc, argv, example); }
