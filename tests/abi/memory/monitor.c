#include <math.h>

#include "life.h"

enum { MOST_ROWS = 40000 };
static int64_t times_ms[MOST_ROWS];
static gridlens_monitor_verdict verdicts[MOST_ROWS];
static double rows[N_NUMBERS];

/* Noise with a gap. If there is room, the second tag is a curve of the first, and the third drifts. */
static void simulate(size_t n_rows, size_t n_cols) {
    for (size_t at = 0; at < n_rows * (n_cols + 1); at++) rows[at] = numbers[at];
    for (size_t row = 0; row < n_rows; row++) {
        double *tags = rows + row * n_cols;
        times_ms[row] = (int64_t)row * MINUTE_MS;
        if (n_cols == 3) tags[1] = (tags[0] - 132) * (tags[0] - 132), tags[2] += (double)row;
    }
    rows[7 * n_cols] = NAN;
}

static void summarise(size_t n_rows) {
    static gridlens_monitor_alarm alarms[MOST_ROWS];
    static gridlens_monitor_outcome outcomes[MOST_ROWS];
    gridlens_monitor_evaluation evaluation;
    size_t n_alarms;
    CALL(gridlens_monitor_alarms(verdicts, n_rows, sizeof *verdicts, alarms, MOST_ROWS, sizeof *alarms, &n_alarms, NULL,
                                 &failure));
    CALL(gridlens_monitor_evaluate(times_ms, verdicts, n_rows, sizeof *verdicts, times_ms, times_ms, n_rows / 2,
                                   &evaluation, sizeof evaluation, outcomes, MOST_ROWS, sizeof *outcomes, NULL, &failure));
    result(alarms, n_alarms * sizeof *alarms);
    result(&evaluation, sizeof evaluation);
}

static void watch(const gridlens_monitor *model, size_t n_cols) {
    HANDLE(monitor_stream, stream);
    HANDLE(monitor_stream, restored);
    BUFFER(saved);
    CALL(gridlens_monitor_stream_new(model, &stream, &failure));
    CHANGE(gridlens_monitor_stream_shelve(stream, 0, &failure));
    for (size_t row = 0; row < 9; row++)
        CALL(gridlens_monitor_stream_push(stream, times_ms[row], rows + row * n_cols, n_cols, verdicts, sizeof *verdicts,
                                          &failure));
    CALL(gridlens_monitor_stream_expected(stream, output, n_cols, &failure));
    CALL(gridlens_monitor_stream_save(stream, &saved, &failure));
    CALL(gridlens_monitor_stream_load(model, saved.data, saved.len, &restored, &failure));
    CHANGE(gridlens_monitor_stream_unshelve(restored, 0, &failure));
    CHANGE(gridlens_monitor_stream_reset(stream, &failure));
    CALL(gridlens_monitor_stream_push(stream, 0, rows, n_cols, verdicts, sizeof *verdicts, &failure));
    result(saved.data, saved.len);
}

static void fit_and_use(int is_series, size_t n_rows, size_t n_cols) {
    HANDLE(monitor, fitted);
    HANDLE(monitor, bound);
    HANDLE(monitor, loaded);
    HANDLE(monitor, retained);
    BUFFER(saved);
    simulate(n_rows, n_cols);
    CALL(gridlens_monitor_fit(is_series ? times_ms : NULL, rows, n_rows, n_cols, names, NULL, &fitted, control, &failure));
    CALL(gridlens_monitor_bind(fitted, names, N_NAMES, &bound, &failure));
    CALL(gridlens_monitor_save(bound, &saved, &failure));
    CALL(gridlens_monitor_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_monitor_retain(fitted, &retained, &failure));
    result(saved.data, saved.len);

    static gridlens_monitor_tag tags[N_NAMES];
    gridlens_monitor_description description;
    CALL(gridlens_monitor_describe(loaded, &description, sizeof description, &failure));
    CALL(gridlens_monitor_tags(loaded, tags, N_NAMES, sizeof *tags, &failure));
    watch(retained, n_cols);

    const gridlens_monitor *models[] = {fitted, retained};
    const size_t lengths[] = {n_rows - 20, 20};
    CALL(gridlens_monitor_run_fleet(models, lengths, 2, times_ms, n_rows, rows, n_rows * n_cols, verdicts, MOST_ROWS,
                                    sizeof *verdicts, control, &failure));
    CALL(gridlens_monitor_run(fitted, times_ms, rows, n_rows, n_cols, verdicts, MOST_ROWS, sizeof *verdicts, NULL, &failure));
    result(verdicts, n_rows * sizeof *verdicts);
    summarise(n_rows);
}

THREADED_LIFE(a_small_monitor_of_a_series) { fit_and_use(1, 60, 3); }
THREADED_LIFE(a_small_monitor_of_rows) { fit_and_use(0, 60, 2); }
LIFE(a_monitor_with_a_curve) { fit_and_use(1, 260, 3); }
LIFE(a_monitor_of_a_long_series) { fit_and_use(1, MOST_ROWS, 1); }
LIFE(a_monitor_of_many_rows) { fit_and_use(0, MOST_ROWS / 2, 1); }
LIFE(a_monitor_of_many_tags) { fit_and_use(1, 50, 140); }

LIFE(a_fleet_of_many_plants) {
    enum { PLANTS = 10000 };
    static const gridlens_monitor *models[PLANTS];
    static size_t lengths[PLANTS];
    HANDLE(monitor, model);
    simulate(PLANTS, 1);
    CALL(gridlens_monitor_fit(times_ms, rows, 60, 1, NULL, NULL, &model, NULL, &failure));
    for (size_t plant = 0; plant < PLANTS; plant++) models[plant] = model, lengths[plant] = 1;
    CALL(gridlens_monitor_run_fleet(models, lengths, PLANTS, times_ms, PLANTS, rows, PLANTS, verdicts, MOST_ROWS,
                                    sizeof *verdicts, NULL, &failure));
}
