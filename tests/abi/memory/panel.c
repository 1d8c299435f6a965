#include <stdio.h>

#include "life.h"

enum { HOUR_MS = 3600000, MOST_HOURS = 24 * 365 * 6, NEW_YEAR = 20250101 };
static const int64_t NEW_YEAR_MS = INT64_C(1735689600000);
static int64_t times_ms[MOST_HOURS];
static double celsius[MOST_HOURS];

__attribute__((constructor)) static void simulate_hours(void) {
    for (int64_t hour = 0; hour < MOST_HOURS; hour++) {
        times_ms[hour] = NEW_YEAR_MS + hour * HOUR_MS;
        celsius[hour] = (double)(hour / 24 * 7 % 17);
    }
}

/* Adds sites with load from the new year on, and an order from `first_day` to `last_day`. */
static void fill(gridlens_panel *panel, size_t n_sites, size_t n_days, size_t n_groups, int32_t first_day, int32_t last_day,
                 int repeats) {
    for (size_t site = 0; site < n_sites; site++) {
        char id[32];
        snprintf(id, sizeof id, "site %zu", site);
        const char *group = names[site % n_groups];
        if (repeats) {
            CHANGE(gridlens_panel_add_site(panel, id, group, group, 500, &failure));
            CHANGE(gridlens_panel_add_load(panel, id, times_ms, NULL, numbers + site, 24 * n_days, HOUR_MS, &failure));
            CHANGE(gridlens_panel_set_weekend(panel, id, 1, &failure));
            CHANGE(gridlens_panel_set_day(panel, id, NEW_YEAR, GRIDLENS_DAY_HOLIDAY, &failure));
            CHANGE(gridlens_panel_add_order(panel, id, last_day, last_day, 0.6, &failure));
        } else {
            CALL(gridlens_panel_add_site(panel, id, group, group, 500, &failure));
            CALL(gridlens_panel_add_load(panel, id, times_ms, NULL, numbers + site, 24 * n_days, HOUR_MS, &failure));
        }
    }
    CALL(gridlens_panel_set_day(panel, NULL, NEW_YEAR + 1, GRIDLENS_DAY_HOLIDAY, &failure));
    CALL(gridlens_panel_add_order(panel, NULL, first_day, last_day, 0.3, &failure));
}

static void analyse(const gridlens_panel *panel, int32_t first_day, int32_t last_day) {
    HANDLE(response, graded);
    HANDLE(response, clustered);
    HANDLE(abnormal, found);
    gridlens_response_options clusters;
    gridlens_response_options_init(&clusters, sizeof clusters);
    clusters.method = GRIDLENS_RESPONSE_METHOD_CLUSTERS;
    enum { ROOM = 20000 };
    static gridlens_response_total responses[ROOM];
    static gridlens_abnormal_total abnormals[ROOM];
    size_t n;
    CALL(gridlens_panel_response(panel, first_day, last_day, NULL, &graded, control, &failure));
    CALL(gridlens_panel_response(panel, first_day, first_day, &clusters, &clustered, control, &failure));
    CALL(gridlens_panel_abnormal(panel, first_day, last_day, NULL, &found, control, &failure));
    CALL(gridlens_panel_response_curves(panel, 0, first_day, output, N_NUMBERS, &failure));
    CALL(gridlens_response_rows(graded, NULL, 0, sizeof(gridlens_response_row), &n, &failure));
    CALL(gridlens_response_clusters(clustered, NULL, 0, sizeof(gridlens_response_cluster), &n, &failure));
    CALL(gridlens_response_trials(clustered, NULL, 0, sizeof(gridlens_response_trial), &n, &failure));
    CALL(gridlens_abnormal_rows(found, NULL, 0, sizeof(gridlens_abnormal_row), &n, &failure));
    for (uint32_t by = GRIDLENS_BY_SITE; by <= GRIDLENS_BY_ALL; by++) {
        CALL(gridlens_response_totals(graded, by, responses, ROOM, sizeof *responses, &n, &failure));
        result(responses, n * sizeof *responses);
        CALL(gridlens_abnormal_totals(found, by, abnormals, ROOM, sizeof *abnormals, &n, &failure));
        result(abnormals, n * sizeof *abnormals);
    }
}

THREADED_LIFE(a_small_panel) {
    HANDLE(panel, panel);
    CALL(gridlens_panel_new(&panel, &failure));
    fill(panel, 24, 30, 2, 20250128, 20250130, 1);
    CHANGE(gridlens_panel_forget_before(panel, NEW_YEAR + 2, &failure));
    analyse(panel, 20250128, 20250130);
}

static void fill_and_analyse(size_t n_sites, size_t n_days, size_t n_groups, int32_t first_day, int32_t last_day) {
    HANDLE(panel, panel);
    CALL(gridlens_panel_new(&panel, &failure));
    fill(panel, n_sites, n_days, n_groups, first_day, last_day, 0);
    analyse(panel, first_day, last_day);
    /* The results still share the list of sites. */
    CALL(gridlens_panel_add_site(panel, "one more", NULL, NULL, 500, &failure));
}

LIFE(a_panel_of_many_sites) { fill_and_analyse(3000, 9, 1, 20250109, 20250109); }
LIFE(a_panel_of_many_industries) { fill_and_analyse(N_NAMES, 2, N_NAMES, 20250102, 20250102); }
LIFE(a_panel_of_many_days) { fill_and_analyse(2, MOST_HOURS / 24, 1, 20280101, 20301201); }

/* Grades 28 January with a baseline, and reads the first row's audit trail. */
static void audit(const gridlens_panel *panel, uint32_t baseline, gridlens_response **graded) {
    static gridlens_response_point points[4 * 60];
    static gridlens_response_reference_day days[42];
    gridlens_response_options options;
    gridlens_response_options_init(&options, sizeof options);
    options.baseline = baseline, options.controls = 1;
    size_t n;
    CALL(gridlens_panel_response(panel, 20250128, 20250128, &options, graded, control, &failure));
    CALL(gridlens_response_curve(*graded, panel, 0, points, 4 * 60, sizeof *points, &n, &failure));
    result(points, n * sizeof *points);
    CALL(gridlens_response_reference_days(*graded, panel, 0, days, 42, sizeof *days, &n, &failure));
    result(days, n * sizeof *days);
}

/* Every second site is under an order of four hours, and the others are its controls. */
static void order_in_weather(size_t n_sites, size_t n_stations, size_t weather_hours, int64_t interval_ms) {
    HANDLE(panel, panel);
    HANDLE(response, adaptive);
    HANDLE(response, median);
    HANDLE(response, market);
    static int64_t readings_ms[28 * 24 * 60];
    size_t n_readings = (size_t)(INT64_C(28) * 24 * HOUR_MS / interval_ms);
    for (size_t at = 0; at < n_readings; at++) readings_ms[at] = NEW_YEAR_MS + (int64_t)at * interval_ms;
    CALL(gridlens_panel_new(&panel, &failure));
    for (size_t station = 0; station < n_stations; station++)
        CHANGE(gridlens_panel_add_weather(panel, names[station], times_ms, NULL, celsius, weather_hours, &failure));
    CHANGE(gridlens_panel_add_weather(panel, names[0], times_ms, NULL, celsius + 24, 48, &failure));
    for (size_t site = 0; site < n_sites; site++) {
        const char *id = names[site];
        CALL(gridlens_panel_add_site(panel, id, NULL, NULL, 500, &failure));
        CALL(gridlens_panel_add_load(panel, id, readings_ms, NULL, numbers + site, n_readings, interval_ms, &failure));
        CHANGE(gridlens_panel_set_station(panel, id, names[site % n_stations], &failure));
        if (site % 2 == 0)
            CHANGE(gridlens_panel_add_timed_order(panel, id, 202501281600, 202501282000, 202501280900, 0.2, &failure));
    }
    audit(panel, GRIDLENS_RESPONSE_BASELINE_ADAPTIVE, &adaptive);
    audit(panel, GRIDLENS_RESPONSE_BASELINE_MEDIAN, &median);
    audit(panel, GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5, &market);
}

THREADED_LIFE(a_small_panel_with_weather_and_controls) { order_in_weather(4, 2, 28 * 24, HOUR_MS); }
LIFE(a_panel_of_many_controls) { order_in_weather(600, 1, 28 * 24, HOUR_MS); }
LIFE(a_panel_of_many_stations) { order_in_weather(2, N_NAMES, 1, HOUR_MS); }
LIFE(a_panel_of_minutes_with_years_of_weather) { order_in_weather(2, 1, MOST_HOURS, MINUTE_MS); }
