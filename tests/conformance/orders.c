/* An order of three cold hours to heated estates, under each baseline and with controls. */
#include <stdio.h>

#include "conformance.h"

/* Nine weeks from Monday, 4 January 2021. The first four sites have an order on the last Wednesday, and cut 60 kW. */
enum { SITES = 8, ORDERED_SITES = 4, HOURS = 59 * 24, ORDERED = 58, ORDERED_DAY = 20210303, CUT_KW = 60 };

static int fill(gridlens_panel *panel) {
    static int64_t times_ms[HOURS];
    static double celsius[HOURS], kw[HOURS];
    uint64_t state = 1;
    for (int hour = 0; hour < HOURS; hour++) {
        int day = hour / 24;
        times_ms[hour] = 1609718400000 + hour * (int64_t)3600000;
        celsius[hour] = (day == ORDERED ? -14 : day * 7 % 17 - 14) + (hour % 24 >= 10 && hour % 24 < 18 ? 3 : 0);
    }
    int filled = EXPECT_OK(gridlens_panel_add_weather(panel, "airport", times_ms, NULL, celsius, HOURS, &failure));
    for (int site = 0; site < SITES; site++) {
        char id[16];
        snprintf(id, sizeof id, "s%d", site);
        for (int hour = 0; hour < HOURS; hour++) {
            int day = hour / 24, cuts = site < ORDERED_SITES && day == ORDERED && hour % 24 >= 17 && hour % 24 < 20;
            /* All sites share a swing from day to day that the weather does not explain. */
            kw[hour] = 160 - 4 * celsius[hour] + day * 5 % 7 + random_below(&state, 4) - cuts * CUT_KW;
        }
        filled &= !gridlens_panel_add_site(panel, id, NULL, NULL, 300, &failure) &&
                  !gridlens_panel_set_station(panel, id, "airport", &failure) &&
                  !gridlens_panel_add_load(panel, id, times_ms, NULL, kw, HOURS, 3600000, &failure);
        if (site < ORDERED_SITES)
            filled &= !gridlens_panel_add_timed_order(panel, id, 202103031700, 202103032000, site % 2 ? 202103030900 : 0,
                                                      0.2, &failure);
    }
    return expect(filled, "a panel takes weather and orders with times");
}

static void check_baseline(const gridlens_panel *panel, uint32_t baseline, uint32_t controls, uint64_t recorded,
                           gridlens_control *control) {
    gridlens_response_row rows[ORDERED_SITES];
    gridlens_response_point points[3];
    gridlens_response_reference_day days[42];
    gridlens_response *response;
    gridlens_response_options options;
    gridlens_response_options_init(&options, sizeof options);
    options.baseline = baseline, options.controls = controls;
    size_t n, n_days;
    if (EXPECT_OK(gridlens_panel_response(panel, ORDERED_DAY, ORDERED_DAY, &options, &response, control, &failure)) &&
        EXPECT_OK(gridlens_response_rows(response, rows, ORDERED_SITES, sizeof *rows, &n, &failure)) &&
        EXPECT_OK(gridlens_response_curve(response, panel, 0, points, 3, sizeof *points, &n, &failure)) &&
        EXPECT_OK(gridlens_response_reference_days(response, panel, 0, days, 42, sizeof *days, &n_days, &failure))) {
        double numbers[3 * ORDERED_SITES + 3 * 3 + 42], *number = numbers;
        int covered = 1;
        for (const gridlens_response_row *row = rows; row < rows + ORDERED_SITES; row++) {
            covered &= row->grade == GRIDLENS_RESPONSE_GRADE_FULL && row->saved_low_kwh < 3 * CUT_KW &&
                       3 * CUT_KW < row->saved_high_kwh;
            *number++ = row->saved_kwh, *number++ = row->saved_low_kwh, *number++ = row->saved_high_kwh;
        }
        for (int at = 0; at < 3; at++)
            *number++ = points[at].baseline_kw, *number++ = points[at].weather_kw, *number++ = points[at].controls_kw;
        for (size_t at = 0; at < n_days; at++) *number++ = days[at].weight;
        expect(rows[0].from == 202103031700 && rows[0].to == 202103032000 && points[2].time == 202103031900,
               "a row covers the ordered hours");
        if (baseline == GRIDLENS_RESPONSE_BASELINE_ADAPTIVE) expect(covered, "the interval holds the planted saving");
        expect_hash(hash_doubles(numbers, (size_t)(number - numbers)), recorded, "savings, intervals and audit trails");
    }
    gridlens_response_free(response);
}

static void check_cold_day(const gridlens_panel *panel, gridlens_control *control) {
    gridlens_abnormal_row rows[SITES];
    gridlens_abnormal *abnormal;
    size_t n;
    if (EXPECT_OK(gridlens_panel_abnormal(panel, 20210224, 20210224, NULL, &abnormal, control, &failure)) &&
        EXPECT_OK(gridlens_abnormal_rows(abnormal, rows, SITES, sizeof *rows, &n, &failure))) {
        double numbers[SITES][2];
        for (int site = 0; site < SITES; site++) numbers[site][0] = rows[site].usual_kw, numbers[site][1] = rows[site].score;
        expect_hash(hash_doubles(*numbers, 2 * SITES), 0xCA2B77F2E33E18C2u, "the usual load in a cold day's weather");
    }
    gridlens_abnormal_free(abnormal);
}

void check_orders(gridlens_control *control) {
    gridlens_panel *panel;
    if (EXPECT_OK(gridlens_panel_new(&panel, &failure)) && fill(panel)) {
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_ADAPTIVE, 0, 0xEEAFFF0B3D68CA4Du, control);
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_ADAPTIVE, 1, 0xE60F148B2D9C2885u, control);
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_MEDIAN, 0, 0xFBABDB65B58FC9E4u, control);
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10, 0, 0x16B579D682C2113Du, control);
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5, 0, 0xCDB4B38487023519u, control);
        check_baseline(panel, GRIDLENS_RESPONSE_BASELINE_NYISO_5_OF_10, 0, 0xB993A3A6208147B4u, control);
        check_cold_day(panel, control);
    }
    gridlens_panel_free(panel);
}
