#include "check.hpp"

constexpr Date night_shift_day = 20210208, ordered_day = 20210210;

// From Monday, 4 January 2021. Even sites keep a quarter of their load under the order; the first works one night.
static Panel factories() {
    Panel panel;
    panel.add_order(every_site, ordered_day, ordered_day, 0.5);
    for (int site = 0; site < 12; site++) {
        std::vector<std::int64_t> times_ms;
        Numbers kw;
        for (int hour = 0; hour < 38 * 24; hour++) {
            int day = hour / 24, first_hour = site == 0 && day == 35 ? 0 : 8;
            bool busy = day % 7 < 5 && hour % 24 >= first_hour && hour % 24 < 20;
            times_ms.push_back(1609718400000 + (hour - 8) * std::int64_t{3600000});
            kw.push_back(((busy ? 200 : 40) + (hour * 7 + site) % 5) * (day == 37 && site % 2 == 0 ? 0.25 : 1));
        }
        std::string id = "s" + std::to_string(site);
        panel.add_site(id, "steel", site < 4 ? "north" : "south", 300);
        panel.add_load(id, times_ms, kw, 1h, std::vector<std::int32_t>(kw.size(), 8 * 3600));
    }
    return panel;
}

TEST(sites_are_graded_by_their_cut) {
    Panel panel = factories();
    ResponseOptions options;
    options.method = GRIDLENS_RESPONSE_METHOD_CLUSTERS;
    Response response = panel.response(ordered_day, ordered_day, options);
    auto kw = panel.response_curves(2, ordered_day);
    EXPECT(kw.rows() == 2 && near(kw(0, 8), 50, 2) && near(kw(1, 8), 200, 5) && near(kw(1, 7), 40, 5));
    EXPECT_ERROR(cancelled, "", panel.response(ordered_day, ordered_day, {}, cancelled()));

    panel.forget_before(ordered_day);
    EXPECT(panel.response(ordered_day, ordered_day).rows().at(0).grade == GRIDLENS_RESPONSE_GRADE_NO_BASELINE);
    panel = Panel();
    auto rows = response.rows();
    EXPECT(rows.size() == 12 && rows.at(0).grade == GRIDLENS_RESPONSE_GRADE_FULL && rows.at(1).grade == GRIDLENS_RESPONSE_GRADE_NONE);
    auto regions = response.totals(By::region);
    EXPECT(regions.size() == 2 && regions.at(0).full == 2 && regions.at(1).full == 4);
    EXPECT(response.totals(By::site).at(0).compliance == GRIDLENS_RESPONSE_COMPLIANCE_COMPLIED);
    EXPECT(response.totals(By::all).at(0).sites_failed == 6);
    EXPECT(near(response.clusters().at(0).cut, 0.75, 0.02) && response.trials().at(0).k == 2);
}

TEST(a_night_shift_is_flagged) {
    Abnormal abnormal = factories().abnormal(night_shift_day, night_shift_day);
    EXPECT(abnormal.rows().at(0).reason == GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD && abnormal.totals(By::day).at(0).abnormal == 1);
    auto kw = abnormal.curves(0);
    EXPECT(kw.rows() == 3 && near(kw(0, 2), 200, 5) && near(kw(1, 2), 40, 5));
}

TEST(the_calendar_of_one_site_moves_its_baseline_alone) {
    Panel panel = factories();
    panel.set_weekend(every_site, 32 | 64);
    panel.set_day("s1", ordered_day, Day::holiday);
    EXPECT(near(panel.response_curves(1, ordered_day)(1, 12), 40, 5));
    EXPECT(near(panel.response_curves(3, ordered_day)(1, 12), 200, 5));
}

TEST(every_reading_needs_its_time_and_offset) {
    Panel panel;
    panel.add_site("mill");
    EXPECT_REFUSED("kw", panel.add_load("mill", {0}, {5, 6}, 1h));
    EXPECT_REFUSED("offsets", panel.add_load("mill", {0, 3600000}, {5, 6}, 1h, {0}));
    EXPECT_REFUSED("NUL", panel.add_order(std::string("mill\0x", 6), ordered_day, ordered_day, 0.5));
    EXPECT_REFUSED("kiln", panel.add_load("kiln", {0}, {5}, 1h));
}

// Two estates that draw 100 kW, and 4 kW more for each degree below 15 °C. The first cuts 30 kW for three cold hours.
static Panel heated_estates() {
    Panel panel;
    std::vector<std::int64_t> times_ms;
    Numbers celsius, usual_kw, cut_kw;
    for (int hour = 0; hour < 38 * 24; hour++) {
        int day = hour / 24;
        times_ms.push_back(1609718400000 + hour * std::int64_t{3600000});
        celsius.push_back(day >= 36 ? -15 : day * 7 % 17 - 14);
        usual_kw.push_back(100 + 4 * (15 - celsius.back()));
        cut_kw.push_back(usual_kw.back() - (day == 37 && hour % 24 >= 17 && hour % 24 < 20 ? 30 : 0));
    }
    panel.add_weather("airport", times_ms, celsius);
    panel.add_weather(default_station, {}, {});
    panel.add_site("near");
    panel.add_site("far");
    panel.set_station("near", "airport");
    panel.add_load("near", times_ms, cut_kw, 1h);
    panel.add_load("far", times_ms, usual_kw, 1h);
    panel.add_timed_order(every_site, 202102101700, 202102102000, 0.1, 202102100900);
    return panel;
}

TEST(an_order_of_three_cold_hours_has_a_saving_and_an_audit_trail) {
    Panel panel = heated_estates();
    Response response = panel.response(ordered_day, ordered_day);
    auto row = response.rows().at(0);
    EXPECT(row.from == 202102101700 && row.to == 202102102000 && near(row.saved_kwh, 90, 5));
    EXPECT(row.saved_low_kwh < 90 && 90 < row.saved_high_kwh && !row.lacks_weather && response.rows().at(1).lacks_weather);
    auto curve = panel.curve(response, 0);
    EXPECT(curve.size() == 3 && curve.at(2).time == 202102101900 && near(curve.at(2).baseline_kw, 220, 2));
    EXPECT(panel.reference_days(response, 0).back().date == 20210209);

    ResponseOptions options;
    options.baseline = GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10;
    options.working_days = 3;
    EXPECT(panel.reference_days(panel.response(ordered_day, ordered_day, options), 0).size() == 3);
    EXPECT_REFUSED("changed", factories().curve(response, 0));
    EXPECT_REFUSED("harbour", panel.set_station("far", "harbour"));
    EXPECT_REFUSED("temperatures", panel.add_weather("airport", {0}, {5, 6}));
}
