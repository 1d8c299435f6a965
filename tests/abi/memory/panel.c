#include <stdio.h>

#include "life.h"

enum { HOUR_MS = 3600000, MOST_HOURS = 24 * 365 * 6, NEW_YEAR = 20250101 };
static const int64_t NEW_YEAR_MS = INT64_C(1735689600000);

/* Adds sites with load from the new year on, and an order from `first_day` to `last_day`. */
static void fill(gridlens_panel *panel, size_t n_sites, size_t n_days, size_t n_groups, int32_t first_day, int32_t last_day,
                 int repeats) {
    static int64_t times_ms[MOST_HOURS];
    for (int64_t hour = 0; hour < MOST_HOURS; hour++) times_ms[hour] = NEW_YEAR_MS + hour * HOUR_MS;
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
