#include "../table.h"

enum { HOURS = 20 * 24, DAY = 20210122, ROOM = 8 };
static int64_t times[HOURS];
static int32_t offsets[HOURS];
static double kw[HOURS];
static const double celsius[] = {-3, -4, -6};

/* Three sites from 2021-01-04, under an order on DAY, when the first one's meter sticks. */
static gridlens_panel *small_panel(void) {
    gridlens_panel *panel;
    const char *ids[] = {"a", "b", "c"};
    MUST(gridlens_panel_new(&panel, NULL));
    for (int site = 0; site < 3; site++) {
        for (int hour = 0; hour < HOURS; hour++) {
            times[hour] = 1609718400000 + hour * (int64_t)3600000;
            kw[hour] = hour / 24 == 18 ? 5 + site * (hour % 24) : 50 + hour % 24 + hour % 7;
        }
        MUST(gridlens_panel_add_site(panel, ids[site], "glass", NULL, 100, NULL));
        MUST(gridlens_panel_add_load(panel, ids[site], times, offsets, kw, HOURS, 3600000, NULL));
    }
    MUST(gridlens_panel_add_weather(panel, "airport", times, NULL, celsius, 3, NULL));
    MUST(gridlens_panel_add_order(panel, NULL, DAY, DAY, 0.5, NULL));
    return panel;
}

ROWS(profile) {
    gridlens_panel *panel = NULL;
    ROW(gridlens_panel_new(PTR(&panel), ERR), (gridlens_panel_free(panel), panel = NULL));
    panel = small_panel();
#define RESTORE (gridlens_panel_free(panel), panel = small_panel())
    ROW(gridlens_panel_add_site(PTR(panel), BYTES("d"), OPT_BYTES("glass"), OPT_BYTES("east"), REAL(100), ERR), RESTORE);
    ROW(gridlens_panel_set_weekend(PTR(panel), OPT_BYTES("a"), CONSTANT(64), ERR), RESTORE);
    ROW(gridlens_panel_set_day(PTR(panel), OPT_BYTES("a"), NUM(DAY), CONSTANT(GRIDLENS_DAY_HOLIDAY), ERR), RESTORE);
    ROW(gridlens_panel_add_order(PTR(panel), OPT_BYTES("a"), NUM(DAY), NUM(DAY), REAL(0.5), ERR), RESTORE);
    ROW(gridlens_panel_add_load(PTR(panel), BYTES("a"), TIMES(times, 24), OPT(offsets), DOUBLES(kw, 24), LEN(24),
                                NUM(3600000), ERR),
        RESTORE);
    ROW(gridlens_panel_add_timed_order(PTR(panel), OPT_BYTES("a"), NUM(202101231600), NUM(202101232000),
                                       NUM(202101230900), REAL(0.5), ERR),
        RESTORE);
    ROW(gridlens_panel_add_weather(PTR(panel), OPT_BYTES("harbour"), TIMES(times, 3), OPT(offsets), DOUBLES(celsius, 3),
                                   LEN(3), ERR),
        RESTORE);
    ROW(gridlens_panel_set_station(PTR(panel), BYTES("a"), BYTES("airport"), ERR), RESTORE);
    ROW(gridlens_panel_keep_readings(PTR(panel), CONSTANT(1), ERR), RESTORE);
    GETTER(gridlens_panel_impossible_count(PTR(panel)));
    ROW(gridlens_panel_forget_before(PTR(panel), NUM(DAY), ERR), RESTORE);

    size_t n;
    static double curves[3 * 24];
    gridlens_response *response = NULL;
    gridlens_response_options grading;
    OPTIONS_INIT(gridlens_response_options_init, grading);
    grading.method = GRIDLENS_RESPONSE_METHOD_CLUSTERS;
    ROW(gridlens_panel_response(PTR(panel), NUM(DAY), NUM(DAY), OPTIONS(&grading), PTR(&response), OPT(NULL), ERR),
        (gridlens_response_free(response), response = NULL));
    MUST(gridlens_panel_response(panel, DAY, DAY, &grading, &response, NULL, NULL));
    ROW(gridlens_panel_response_curves(PTR(panel), NUM(1), NUM(DAY), PTR(curves), LEN(2 * 24), ERR), (void)0);
    static gridlens_response_row grades[ROOM];
    static gridlens_response_total sums[ROOM];
    static gridlens_response_cluster clusters[ROOM];
    static gridlens_response_trial trials[ROOM];
#define LIST(array) PTR(array), LEN(ROOM), LEN(sizeof *array), PTR(&n), ERR
    ROW(gridlens_response_rows(PTR(response), LIST(grades)), (void)0);
    ROW(gridlens_response_totals(PTR(response), CONSTANT(GRIDLENS_BY_SITE), LIST(sums)), (void)0);
    ROW(gridlens_response_clusters(PTR(response), LIST(clusters)), (void)0);
    ROW(gridlens_response_trials(PTR(response), LIST(trials)), (void)0);
    static gridlens_response_point points[24];
    static gridlens_response_reference_day days[42];
    ROW(gridlens_response_curve(PTR(response), PTR(panel), NUM(1), PTR(points), LEN(24), LEN(sizeof *points), PTR(&n), ERR),
        (void)0);
    ROW(gridlens_response_reference_days(PTR(response), PTR(panel), NUM(1), PTR(days), LEN(42), LEN(sizeof *days), PTR(&n),
                                         ERR),
        (void)0);
    gridlens_response_free(response);
    FREE(gridlens_response_free);

    gridlens_abnormal *abnormal = NULL;
    gridlens_abnormal_options finding;
    OPTIONS_INIT(gridlens_abnormal_options_init, finding);
    ROW(gridlens_panel_abnormal(PTR(panel), NUM(DAY), NUM(DAY), OPTIONS(&finding), PTR(&abnormal), OPT(NULL), ERR),
        (gridlens_abnormal_free(abnormal), abnormal = NULL));
    MUST(gridlens_panel_abnormal(panel, DAY, DAY, NULL, &abnormal, NULL, NULL));
    gridlens_panel_free(panel);
    FREE(gridlens_panel_free);
    static gridlens_abnormal_row scores[ROOM];
    static gridlens_abnormal_total counts[ROOM];
    ROW(gridlens_abnormal_rows(PTR(abnormal), LIST(scores)), (void)0);
    ROW(gridlens_abnormal_totals(PTR(abnormal), CONSTANT(GRIDLENS_BY_REGION), LIST(counts)), (void)0);
    ROW(gridlens_abnormal_curves(PTR(abnormal), NUM(0), PTR(curves), LEN(3 * 24), ERR), (void)0);
    gridlens_abnormal_free(abnormal);
    FREE(gridlens_abnormal_free);
}
