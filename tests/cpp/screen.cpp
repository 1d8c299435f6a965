#include "check.hpp"

static const std::vector<std::int64_t> hours_ms = {1609718400000, 1609722000000, 1609725600000, 1609729200000};
static const Numbers with_a_code = {100, 65535, 120, 110};

TEST(a_code_is_flagged_unless_readings_are_kept) {
    const std::vector<std::uint8_t> second = {0, 1, 0, 0};
    EXPECT(screen(hours_ms, with_a_code).flags == second);
    Fhmm model = Fhmm::from_chains({{{0, 100}, {4, 4}, {0.5, 0.5}, {0.9, 0.1, 0.1, 0.9}}}, {"fridge"}, 1h);
    EXPECT(model.screen(with_a_code).flags == second && model.keep_readings().screen(with_a_code).count == 0);

    FhmmStream stream(model);
    stream.push(hours_ms[0], 65535);
    for (std::int64_t hour = 0; hour < 40; hour++) stream.push(hour * 3600000, 100);
    EXPECT(stream.impossible_count() == 1 && stream.restart_count() == 1);
}

TEST(fits_and_panels_count_what_they_leave_out) {
    EXPECT(Iforest::fit({with_a_code, 1}).impossible_count() == 1);
    EXPECT(Fhmm::fit(with_a_code, {{0, 0, 20, 10}, 1}, {"lamp"}, 1h).impossible_count() == 1);
    Panel panel;
    panel.add_site("kiln");
    panel.add_load("kiln", hours_ms, with_a_code, 1h);
    EXPECT(panel.impossible_count() == 1);
    panel.keep_readings(true);
    EXPECT(panel.impossible_count() == 0);
}
