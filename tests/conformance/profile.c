#include <math.h>
#include <stdio.h>
#include <string.h>

#include "conformance.h"

/* Six weeks from Monday, 4 January 2021, eight hours east of UTC. The order is on the last Wednesday. */
enum { SITES = 24, HOURS = 42 * 24, ORDERED = 37, ORDERED_DAY = 20210210, NIGHT_SHIFT = 35, NIGHT_SHIFT_DAY = 20210208 };

/* What a meter sends in place of a reading. The results must be those of a gap. */
static double code(int site) { return site % 2 ? 65535 : -9999; }

/* Sites keep a quarter, three quarters or all of their load under the order. The first one works a night. */
static double site_kw(int site, int day, int hour, uint64_t *state) {
    int busy = day % 7 < 5 && (site == 0 && day == NIGHT_SHIFT ? hour < 20 : hour >= 8 && hour < 20);
    double kw = (busy ? 200 : 40) + random_below(state, 16);
    if (!random_below(state, 200)) return day % 2 ? code(site) : NAN;
    return day == ORDERED ? kw * (site % 3 == 0 ? 0.25 : site % 3 == 1 ? 0.75 : 1) : kw;
}

static int fill(gridlens_panel *panel) {
    static int64_t times_ms[HOURS];
    static int32_t offsets_s[HOURS];
    static double kw[HOURS];
    uint64_t state = 1;
    int filled = EXPECT_OK(gridlens_panel_add_order(panel, NULL, ORDERED_DAY, ORDERED_DAY, 0.5, &failure));
    for (int site = 0; site < SITES; site++) {
        char id[16];
        snprintf(id, sizeof id, "s%d", site);
        for (int hour = 0; hour < HOURS; hour++) {
            times_ms[hour] = 1609718400000 + (hour - 8) * (int64_t)3600000;
            offsets_s[hour] = 8 * 3600;
            kw[hour] = site_kw(site, hour / 24, hour % 24, &state);
        }
        filled &= !gridlens_panel_add_site(panel, id, site % 2 ? "glass" : "steel", NULL, 300, &failure) &&
                  !gridlens_panel_add_load(panel, id, times_ms, offsets_s, kw, HOURS, 3600000, &failure);
    }
    return expect(filled, "a panel takes sites and load");
}

static void check_response(const gridlens_panel *panel, gridlens_control *control) {
    static gridlens_response_row rows[SITES];
    static gridlens_response_trial trials[9];
    static double numbers[3 * SITES + 2 * 9];
    const uint32_t planted[] = {GRIDLENS_RESPONSE_GRADE_FULL, GRIDLENS_RESPONSE_GRADE_PARTIAL, GRIDLENS_RESPONSE_GRADE_NONE};
    gridlens_response *response;
    gridlens_response_options options;
    gridlens_response_options_init(&options, sizeof options);
    options.method = GRIDLENS_RESPONSE_METHOD_CLUSTERS;
    size_t n;
    if (EXPECT_OK(gridlens_panel_response(panel, ORDERED_DAY, ORDERED_DAY, &options, &response, control, &failure)) &&
        EXPECT_OK(gridlens_response_rows(response, rows, SITES, sizeof *rows, &n, &failure)) &&
        EXPECT_OK(gridlens_response_trials(response, trials, 9, sizeof *trials, &n, &failure))) {
        int right = 1;
        double *number = numbers;
        for (int site = 0; site < SITES; site++) {
            right &= rows[site].grade == planted[site % 3];
            *number++ = rows[site].cut, *number++ = rows[site].baseline_kw, *number++ = rows[site].baseline_error;
        }
        for (int k = 0; k < 9; k++) *number++ = trials[k].silhouette, *number++ = trials[k].sse;
        expect(right && !strcmp(rows[0].grade_name, "full"), "each site gets the grade that was planted");
        expect_hash(hash_doubles(numbers, sizeof numbers / sizeof *numbers), 0x5836B509A01A016Fu, "cuts, baselines and clusters");
    }
    gridlens_response_total all;
    if (EXPECT_OK(gridlens_response_totals(response, GRIDLENS_BY_ALL, &all, 1, sizeof all, &n, &failure)))
        expect(all.sites_complied == SITES / 3 && all.sites_failed == 2 * SITES / 3 && all.worst_row % 3 == 2 &&
                   all.compliance == GRIDLENS_RESPONSE_COMPLIANCE_FAILED,
               "a third of the sites complied, and the worst cut nothing");
    gridlens_response_free(response);
}

static void check_abnormal(const gridlens_panel *panel, gridlens_control *control) {
    static gridlens_abnormal_row rows[SITES];
    static double numbers[SITES][10];
    gridlens_abnormal *abnormal;
    size_t n;
    if (EXPECT_OK(gridlens_panel_abnormal(panel, NIGHT_SHIFT_DAY, NIGHT_SHIFT_DAY, NULL, &abnormal, control, &failure)) &&
        EXPECT_OK(gridlens_abnormal_rows(abnormal, rows, SITES, sizeof *rows, &n, &failure))) {
        uint32_t flagged = 0;
        for (int site = 0; site < SITES; site++) {
            flagged += rows[site].abnormal;
            memcpy(numbers[site], rows[site].own, sizeof rows->own);
            memcpy(numbers[site] + 4, rows[site].adjusted, sizeof rows->adjusted);
            numbers[site][8] = rows[site].score, numbers[site][9] = rows[site].peer_correlation;
        }
        expect(flagged == 1 && rows[0].reason == GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD, "the night shift alone is flagged");
        expect_hash(hash_doubles(*numbers, 10 * SITES), 0xE998921B07F4DB6Du, "scores of abnormal production");
    }
    gridlens_abnormal_total all;
    if (EXPECT_OK(gridlens_abnormal_totals(abnormal, GRIDLENS_BY_ALL, &all, 1, sizeof all, &n, &failure)))
        expect(all.sites == SITES && all.sites_flagged == 1 && all.strangest_row == 0, "the totals name the night shift");
    gridlens_abnormal_free(abnormal);
}

void check_profile(gridlens_control *control) {
    gridlens_panel *panel;
    if (EXPECT_OK(gridlens_panel_new(&panel, &failure)) && fill(panel)) {
        expect(gridlens_panel_impossible_count(panel) > 0, "a panel counts its codes");
        check_response(panel, control);
        check_abnormal(panel, control);
    }
    gridlens_panel_free(panel);
}
