/* Learns a pumping station's healthy weeks, then watches the next one as its rows arrive. An alarm that has stood for
 * twelve hours has its tag shelved, so that it does not hide the next.
 *
 *     gridlens sample demo && ./monitor demo
 */
#include "common.h"

enum { N_TAGS = 6, STANDING_MS = 12 * 3600 * 1000 };

/* The sample's times lie in February and March 2025, and look like 2025-02-03 00:05. */
static int64_t unix_ms(const char *text) {
    const int64_t february_2025_s = 1738368000;
    const int64_t day = (atoll(text + 5) - 2) * 28 + atoll(text + 8) - 1;
    return 1000 * (february_2025_s + 60 * (atoll(text + 14) + 60 * (atoll(text + 11) + 24 * day)));
}

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "monitor SAMPLE_FOLDER");

    /* Fit once, and keep the bytes. `gridlens monitor fit` does the same. */
    table healthy = read_table(argv[1], "monitor/healthy.csv");
    double *rows = numbers(&healthy, 1, N_TAGS);
    int64_t *times_ms = allocate(healthy.n_rows, sizeof *times_ms);
    for (size_t i = 0; i < healthy.n_rows; i++) times_ms[i] = unix_ms(healthy.cells[i * healthy.n_cols]);
    gridlens_monitor_options options;
    gridlens_monitor_options_init(&options, sizeof options);
    options.false_alarms_per_day = 1.0 / 7;
    gridlens_monitor *fitted;
    gridlens_buffer file;
    CHECK(gridlens_monitor_fit(times_ms, rows, healthy.n_rows, N_TAGS, healthy.names + 1, &options, &fitted, NULL, &error));
    CHECK(gridlens_monitor_save(fitted, &file, &error));
    gridlens_monitor_free(fitted);
    free(times_ms);
    free(rows);
    free_table(&healthy);

    /* In service: load the bytes, say in which order the tags will come, and start a stream. */
    table week = read_table(argv[1], "monitor/week.csv");
    gridlens_monitor *loaded, *monitor;
    gridlens_monitor_stream *stream;
    CHECK(gridlens_monitor_load(file.data, file.len, &loaded, &error));
    CHECK(gridlens_monitor_bind(loaded, week.names + 1, N_TAGS, &monitor, &error));
    CHECK(gridlens_monitor_stream_new(monitor, &stream, &error));
    gridlens_monitor_free(loaded);
    gridlens_buffer_free(&file);

    printf("%zu simulated rows\n", week.n_rows);
    rows = numbers(&week, 1, N_TAGS);
    int64_t started_ms = 0;
    for (size_t i = 0; i < week.n_rows; i++) {
        const char *when = week.cells[i * week.n_cols];
        const double *row = rows + i * N_TAGS;
        gridlens_monitor_verdict verdict;
        CHECK(gridlens_monitor_stream_push(stream, unix_ms(when), row, N_TAGS, &verdict, sizeof verdict, &error));
        const char *tag = gridlens_monitor_column_name(monitor, (size_t)verdict.tag);
        if (verdict.change == GRIDLENS_MONITOR_CHANGE_STARTED) {
            printf("%s  %s: %s (read %.2f, expected %.2f)\n", when, tag, gridlens_monitor_reason_text(verdict.reason),
                   row[verdict.tag], verdict.expected);
            started_ms = unix_ms(when);
        } else if (verdict.change == GRIDLENS_MONITOR_CHANGE_ENDED) {
            printf("%s  all clear\n", when);
        } else if (verdict.alarm && unix_ms(when) - started_ms >= STANDING_MS) {
            printf("%s  shelving %s\n", when, tag);
            CHECK(gridlens_monitor_stream_shelve(stream, (size_t)verdict.tag, &error));
        }
    }

    gridlens_monitor_stream_free(stream);
    gridlens_monitor_free(monitor);
    free(rows);
    free_table(&week);
    return 0;
}
