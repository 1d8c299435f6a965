#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "conformance.h"

enum { ROWS = 400, COLS = 4, MINUTE_MS = 60000, OFFSET_ROW = 100, CODE_ROW = 200, FROZEN_ROW = 300 };
static double rows[ROWS][COLS];
static int64_t times_ms[ROWS];
static gridlens_monitor_verdict verdicts[ROWS], others[ROWS];

/* A pump's speed, flow, power and temperature, in eighths. The power is a curve, and the temperature drifts. */
static void fill_rows(void) {
    uint64_t state = 1;
    for (int row = 0; row < ROWS; row++) {
        const int speed = 40 + abs(row * 3 % 80 - 40);
        const int eighths[COLS] = {8 * speed, 16 * speed, (speed - 50) * (speed - 50), 320 + row / 4};
        for (int col = 0; col < COLS; col++) rows[row][col] = (eighths[col] + (int)random_below(&state, 8)) * 0.125;
        times_ms[row] = (int64_t)row * MINUTE_MS;
    }
    rows[50][0] = rows[51][0] = rows[51][3] = NAN;
}

static void plant_faults(void) {
    for (int row = OFFSET_ROW; row < OFFSET_ROW + 20; row++) rows[row][1] += 16;
    rows[CODE_ROW][2] = -9999;
    for (int row = FROZEN_ROW; row < ROWS; row++) rows[row][3] = rows[FROZEN_ROW][3];
}

static uint64_t hash_verdicts(const gridlens_monitor_verdict *all) {
    static double fields[ROWS][4];
    for (int row = 0; row < ROWS; row++) {
        fields[row][0] = all[row].score, fields[row][1] = all[row].expected, fields[row][2] = (double)all[row].tag;
        fields[row][3] = all[row].alarm + 2 * all[row].change + 8 * all[row].reason;
    }
    return hash_doubles((const double *)fields, sizeof fields / sizeof(double));
}

static gridlens_monitor *load(const char *name) {
    gridlens_monitor *model;
    golden_file file = golden_read(name);
    EXPECT_OK(gridlens_monitor_load(file.data, file.len, &model, &failure));
    free(file.data);
    return model;
}

static int run(const gridlens_monitor *model, gridlens_control *control) {
    return EXPECT_OK(gridlens_monitor_run(model, times_ms, (const double *)rows, ROWS, COLS, verdicts, ROWS,
                                          sizeof *verdicts, control, &failure));
}

/* Pushes the rows from `first` on, through a stream that is saved and loaded after each. It frees the stream. */
static int push_all(const gridlens_monitor *model, gridlens_monitor_stream *stream, int first) {
    int is_sound = 1;
    for (int row = first; row < ROWS && is_sound; row++) {
        gridlens_buffer saved = {NULL, 0};
        is_sound = !gridlens_monitor_stream_push(stream, times_ms[row], rows[row], COLS, others + row, sizeof *others,
                                                 &failure) &&
                   !gridlens_monitor_stream_save(stream, &saved, &failure);
        gridlens_monitor_stream_free(stream);
        is_sound &= !gridlens_monitor_stream_load(model, saved.data, saved.len, &stream, &failure);
        gridlens_buffer_free(&saved);
    }
    gridlens_monitor_stream_free(stream);
    return is_sound;
}

static void check_alarms(gridlens_control *control) {
    gridlens_monitor_alarm alarms[8];
    size_t n = 0;
    EXPECT_OK(gridlens_monitor_alarms(verdicts, ROWS, sizeof *verdicts, alarms, 8, sizeof *alarms, &n, control, &failure));
    expect(n == 3 && alarms[0].tags[0] == 1 && alarms[0].reason == GRIDLENS_MONITOR_REASON_OUT_OF_LINE &&
               alarms[1].first_row == CODE_ROW && !strcmp(gridlens_monitor_reason_text(alarms[1].reason), "error code") &&
               alarms[2].tags[0] == 3 && alarms[2].reason == GRIDLENS_MONITOR_REASON_FROZEN && alarms[2].open,
           "each planted fault is one alarm, with its tag and its reason");

    const int64_t from_ms[] = {times_ms[OFFSET_ROW], times_ms[FROZEN_ROW]};
    const int64_t to_ms[] = {times_ms[OFFSET_ROW + 19], times_ms[ROWS - 1]};
    gridlens_monitor_evaluation found;
    if (EXPECT_OK(gridlens_monitor_evaluate(times_ms, verdicts, ROWS, sizeof *verdicts, from_ms, to_ms, 2, &found,
                                            sizeof found, NULL, 0, 0, control, &failure)))
        expect(found.caught == 2 && found.false_alarms == 1, "two of the three alarms start in an incident");
}

static void check_stored(gridlens_control *control) {
    gridlens_monitor *series = load("monitor/series.model"), *independent = load("monitor/rows.model");
    gridlens_monitor_stream *stream;
    if (run(independent, control)) expect_hash(hash_verdicts(verdicts), 0x61B7092A5912F46Du, "the stored monitor of rows");
    if (run(series, control)) expect_hash(hash_verdicts(verdicts), 0x9A51AFC670789065u, "the stored monitor of a series");
    check_alarms(control);
    if (EXPECT_OK(gridlens_monitor_stream_new(series, &stream, &failure)))
        expect(push_all(series, stream, 0) && hash_verdicts(others) == hash_verdicts(verdicts),
               "a stream that is restored after each row gives the bits of a run");

    /* It was saved after 30 minutes, with the flow shelved. */
    golden_file file = golden_read("monitor/series.stream");
    if (EXPECT_OK(gridlens_monitor_stream_load(series, file.data, file.len, &stream, &failure))) {
        expect(push_all(series, stream, 30) && !others[OFFSET_ROW + 10].alarm, "a shelved tag raises no alarm");
        expect_hash(hash_verdicts(others), 0xB7949769DF016006u, "the stored stream");
    }
    free(file.data);

    const gridlens_monitor *models[] = {series, independent};
    const size_t lengths[] = {ROWS - 50, 50};
    if (EXPECT_OK(gridlens_monitor_run_fleet(models, lengths, 2, times_ms, ROWS, (const double *)rows,
                                             sizeof rows / sizeof(double), others, ROWS, sizeof *others, control, &failure)))
        expect_hash(hash_verdicts(others), 0xA6839AD41F9C83E5u, "a fleet of both");
    gridlens_monitor_free(series);
    gridlens_monitor_free(independent);
}

static void check_fitting(const int64_t *times, uint64_t recorded, gridlens_control *control) {
    gridlens_monitor *model;
    gridlens_buffer file;
    gridlens_monitor_tag tags[COLS];
    if (!EXPECT_OK(gridlens_monitor_fit(times, (const double *)rows, ROWS, COLS, NULL, NULL, &model, control, &failure)))
        return;
    if (EXPECT_OK(gridlens_monitor_save(model, &file, &failure)))
        expect_hash(hash_bytes(file.data, file.len), recorded, "a fitted monitor's bytes");
    if (EXPECT_OK(gridlens_monitor_tags(model, tags, COLS, sizeof *tags, &failure)))
        expect(tags[2].curve_inputs[0] >= 0 && tags[3].drifting == (times != NULL), "the curve and the drift are found");
    gridlens_buffer_free(&file);
    gridlens_monitor_free(model);
}

void check_monitor(gridlens_control *control) {
    fill_rows();
    check_fitting(times_ms, 0x112165DD2545DEF7u, control);
    check_fitting(NULL, 0xBA6B59CF91583A90u, control);
    plant_faults();
    check_stored(control);
}
