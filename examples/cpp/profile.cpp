// Fills a panel of factories, lists those that failed an order to cut load, and those that produced abnormally. Then
// gives the kWh that heated estates saved under orders of a few cold hours.
// Usage: profile SAMPLE_FOLDER

#include "common.hpp"

using namespace std::chrono_literals;

// "2025-03-03" as 20250303.
static gridlens::Date date(const std::string& text) {
    return std::stoi(text.substr(0, 4) + text.substr(5, 2) + text.substr(8, 2));
}

// "2025-01-21T16:00" as 202501211600.
static gridlens::WallTime minute(const std::string& text) {
    return date(text) * gridlens::WallTime{10000} + std::stoi(text.substr(11, 2) + text.substr(14, 2));
}

static std::vector<std::int64_t> read_times_ms(const Table& table) {
    std::vector<std::int64_t> times_ms;
    for (std::size_t i = 0; i < table.rows(); i++) times_ms.push_back(1000 * std::stoll(table.cell(i, "timestamp")));
    return times_ms;
}

static gridlens::Panel fill(const Table& sites, const std::string& folder) {
    Table days(folder + "/holidays.csv"), orders(folder + "/orders.csv"), load(folder + "/load.csv");
    auto times_ms = read_times_ms(load);

    gridlens::Panel panel;
    for (std::size_t i = 0; i < sites.rows(); i++) {
        const std::string& id = sites.cell(i, "id");
        panel.add_site(id, sites.cell(i, "industry"), sites.cell(i, "region"), std::stod(sites.cell(i, "capacity_kw")));
        panel.add_load(id, times_ms, load.column(id), 1h);
    }
    for (std::size_t i = 0; i < days.rows(); i++)
        panel.set_day(gridlens::every_site, date(days.cell(i, "date")),
                      days.cell(i, "kind") == "working" ? gridlens::Day::working : gridlens::Day::holiday);
    for (std::size_t i = 0; i < orders.rows(); i++)
        panel.add_order(gridlens::every_site, date(orders.cell(i, "from")), date(orders.cell(i, "to")),
                        std::stod(orders.cell(i, "required_cut")));
    return panel;
}

static void list_savings(const std::string& folder) {
    Table load(folder + "/estates.csv"), weather(folder + "/weather.csv"), orders(folder + "/peaks.csv");
    gridlens::Panel panel;
    auto estates = load.names_after(1);
    for (const auto& id : estates) {
        panel.add_site(id);
        panel.add_load(id, read_times_ms(load), load.column(id), 1h);
    }
    panel.add_weather(gridlens::default_station, read_times_ms(weather), weather.column("temperature"));
    for (std::size_t i = 0; i < orders.rows(); i++)
        panel.add_timed_order(gridlens::every_site, minute(orders.cell(i, "from")), minute(orders.cell(i, "to")),
                              std::stod(orders.cell(i, "required_cut")), minute(orders.cell(i, "notice")));

    std::printf("\nSimulated estates saved this much in January's cold spell:\n");
    for (const auto& total : panel.response(20250101, 20250131).totals(gridlens::By::site))
        std::printf("%-14s %5.0f kWh (%.0f to %.0f)\n", estates[total.site].c_str(), total.saved_kwh,
                    total.saved_low_kwh, total.saved_high_kwh);
}

static void example(const std::string& folder) {
    Table sites(folder + "/profile/sites.csv");
    auto panel = fill(sites, folder + "/profile");

    std::printf("Of %zu simulated sites, these did not meet the order in March:\n", sites.rows());
    std::printf("%-14s %11s %15s %6s\n", "site", "days failed", "days not judged", "cut");
    for (const auto& total : panel.response(20250301, 20250331).totals(gridlens::By::site)) {
        unsigned failed = total.none + total.partial, unjudged = total.no_data + total.no_baseline;
        if (!failed && !unjudged) continue;
        std::printf("%-14s %11u %15u", sites.cell(total.site, "id").c_str(), failed, unjudged);
        if (!std::isnan(total.cut)) std::printf(" %4.0f %%", 100 * total.cut);
        std::printf("\n");
    }

    std::printf("\nThese produced abnormally on 25 February:\n");
    for (const auto& row : panel.abnormal(20250225, 20250225).rows())
        if (row.abnormal)
            std::printf("%-14s %.2f  %s\n", sites.cell(row.site, "id").c_str(), row.score, row.reason_words);
    list_savings(folder + "/profile");
}

int main(int argc, char** argv) { return run(argc, argv, example); }
