/* Fills a panel of factories, lists those that failed an order to cut load, and those that produced abnormally. Then
 * gives the kWh that heated estates saved under orders of a few cold hours.
 *
 *     gridlens sample demo && ./profile demo
 */
#include "common.h"

static const char *cell(const table *t, size_t row, const char *name) {
    return t->cells[row * t->n_cols + column(t, name)];
}

/* "2025-03-03" as 20250303. */
static int32_t day(const char *text) { return atoi(text) * 10000 + atoi(text + 5) * 100 + atoi(text + 8); }

/* "2025-01-21T16:00" as 202501211600. */
static int64_t minute(const char *text) { return day(text) * INT64_C(10000) + atoll(text + 11) * 100 + atoll(text + 14); }

static int64_t *read_times_ms(const table *t) {
    int64_t *times_ms = allocate(t->n_rows, sizeof *times_ms);
    for (size_t i = 0; i < t->n_rows; i++) times_ms[i] = 1000 * atoll(cell(t, i, "timestamp"));
    return times_ms;
}

static void add_load(gridlens_panel *panel, const table *load) {
    int64_t *times_ms = read_times_ms(load);
    for (size_t site = 1; site < load->n_cols; site++) {
        double *kw = numbers(load, site, 1);
        CHECK(gridlens_panel_add_load(panel, load->names[site], times_ms, NULL, kw, load->n_rows, 3600000, &error));
        free(kw);
    }
    free(times_ms);
}

static void add_calendar_and_orders(gridlens_panel *panel, const char *folder) {
    table days = read_table(folder, "profile/holidays.csv"), orders = read_table(folder, "profile/orders.csv");
    for (size_t i = 0; i < days.n_rows; i++) {
        uint32_t kind = strcmp(cell(&days, i, "kind"), "working") ? GRIDLENS_DAY_HOLIDAY : GRIDLENS_DAY_WORKING;
        CHECK(gridlens_panel_set_day(panel, NULL, day(cell(&days, i, "date")), kind, &error));
    }
    for (size_t i = 0; i < orders.n_rows; i++)
        CHECK(gridlens_panel_add_order(panel, NULL, day(cell(&orders, i, "from")), day(cell(&orders, i, "to")),
                                       atof(cell(&orders, i, "required_cut")), &error));
    free_table(&days);
    free_table(&orders);
}

static void list_failures(const gridlens_panel *panel, const table *sites) {
    gridlens_response *response;
    CHECK(gridlens_panel_response(panel, 20250301, 20250331, NULL, &response, NULL, &error));
    size_t n;
    gridlens_response_total *totals = allocate(sites->n_rows, sizeof *totals);
    CHECK(gridlens_response_totals(response, GRIDLENS_BY_SITE, totals, sites->n_rows, sizeof *totals, &n, &error));
    printf("Of %zu simulated sites, these did not meet the order in March:\n", n);
    printf("%-14s %11s %15s %6s\n", "site", "days failed", "days not judged", "cut");
    for (const gridlens_response_total *total = totals; total < totals + n; total++) {
        unsigned failed = total->none + total->partial, unjudged = total->no_data + total->no_baseline;
        if (!failed && !unjudged) continue;
        printf("%-14s %11u %15u", cell(sites, total->site, "id"), failed, unjudged);
        printf(isnan(total->cut) ? "\n" : " %4.0f %%\n", 100 * total->cut);
    }
    free(totals);
    gridlens_response_free(response);
}

static void list_abnormal(const gridlens_panel *panel, const table *sites) {
    gridlens_abnormal *abnormal;
    CHECK(gridlens_panel_abnormal(panel, 20250225, 20250225, NULL, &abnormal, NULL, &error));
    size_t n;
    CHECK(gridlens_abnormal_rows(abnormal, NULL, 0, sizeof(gridlens_abnormal_row), &n, &error));
    gridlens_abnormal_row *rows = allocate(n, sizeof *rows);
    CHECK(gridlens_abnormal_rows(abnormal, rows, n, sizeof *rows, &n, &error));
    printf("\nThese produced abnormally on 25 February:\n");
    for (const gridlens_abnormal_row *row = rows; row < rows + n; row++)
        if (row->abnormal) printf("%-14s %.2f  %s\n", cell(sites, row->site, "id"), row->score, row->reason_words);
    free(rows);
    gridlens_abnormal_free(abnormal);
}

static void add_weather_and_peaks(gridlens_panel *panel, const char *folder) {
    table weather = read_table(folder, "profile/weather.csv"), orders = read_table(folder, "profile/peaks.csv");
    int64_t *times_ms = read_times_ms(&weather);
    double *celsius = numbers(&weather, 1, 1);
    CHECK(gridlens_panel_add_weather(panel, NULL, times_ms, NULL, celsius, weather.n_rows, &error));
    for (size_t i = 0; i < orders.n_rows; i++)
        CHECK(gridlens_panel_add_timed_order(panel, NULL, minute(cell(&orders, i, "from")), minute(cell(&orders, i, "to")),
                                             minute(cell(&orders, i, "notice")), atof(cell(&orders, i, "required_cut")),
                                             &error));
    free(celsius);
    free(times_ms);
    free_table(&weather);
    free_table(&orders);
}

static void list_savings(const char *folder) {
    table load = read_table(folder, "profile/estates.csv");
    gridlens_panel *panel;
    CHECK(gridlens_panel_new(&panel, &error));
    for (size_t site = 1; site < load.n_cols; site++)
        CHECK(gridlens_panel_add_site(panel, load.names[site], NULL, NULL, NAN, &error));
    add_load(panel, &load);
    add_weather_and_peaks(panel, folder);

    gridlens_response *response;
    CHECK(gridlens_panel_response(panel, 20250101, 20250131, NULL, &response, NULL, &error));
    size_t n;
    gridlens_response_total *totals = allocate(load.n_cols, sizeof *totals);
    CHECK(gridlens_response_totals(response, GRIDLENS_BY_SITE, totals, load.n_cols, sizeof *totals, &n, &error));
    printf("\nSimulated estates saved this much in January's cold spell:\n");
    for (const gridlens_response_total *total = totals; total < totals + n; total++)
        printf("%-14s %5.0f kWh (%.0f to %.0f)\n", load.names[1 + total->site], total->saved_kwh, total->saved_low_kwh,
               total->saved_high_kwh);
    free(totals);
    gridlens_response_free(response);
    gridlens_panel_free(panel);
    free_table(&load);
}

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "profile SAMPLE_FOLDER");
    gridlens_panel *panel;
    CHECK(gridlens_panel_new(&panel, &error));
    table sites = read_table(argv[1], "profile/sites.csv"), load = read_table(argv[1], "profile/load.csv");
    for (size_t i = 0; i < sites.n_rows; i++)
        CHECK(gridlens_panel_add_site(panel, cell(&sites, i, "id"), cell(&sites, i, "industry"),
                                      cell(&sites, i, "region"), atof(cell(&sites, i, "capacity_kw")), &error));
    add_calendar_and_orders(panel, argv[1]);
    add_load(panel, &load);

    list_failures(panel, &sites);
    list_abnormal(panel, &sites);
    list_savings(argv[1]);

    free_table(&load);
    free_table(&sites);
    gridlens_panel_free(panel);
    return 0;
}
