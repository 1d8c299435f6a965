#include "../table.h"

enum { N = 60, MINUTE_MS = 60000 };
static double rows[N * 2];
static int64_t times[N];
static gridlens_monitor_verdict verdicts[N];

static void verdict_rows(const gridlens_monitor *model) {
    ROW(gridlens_monitor_run(PTR(model), TIMES(times, N), DOUBLES(rows, N * 2), LEN(N), LEN(2), PTR(verdicts), LEN(N),
                             LEN(sizeof *verdicts), OPT(NULL), ERR),
        (void)0);
    const gridlens_monitor *models[] = {model, model}, *lacking[] = {model, NULL};
    const size_t lengths[] = {N - 10, 10};
    ROW(gridlens_monitor_run_fleet(PTR(models), PTR(lengths), LEN(2), TIMES(times, N), LEN(N), DOUBLES(rows, N * 2),
                                   LEN(N * 2), PTR(verdicts), LEN(N), LEN(sizeof *verdicts), OPT(NULL), ERR),
        (void)0);
    MUST(gridlens_monitor_run_fleet(lacking, lengths, 2, times, N, rows, N * 2, verdicts, N, sizeof *verdicts, NULL, NULL) !=
         GRIDLENS_ERROR_INVALID_ARGUMENT);

    rows[41] = 65535;
    MUST(gridlens_monitor_run(model, times, rows, N, 2, verdicts, N, sizeof *verdicts, NULL, NULL));
    static gridlens_monitor_alarm alarms[N];
    size_t n;
    ROW(gridlens_monitor_alarms(PTR(verdicts), LEN(N), LEN(sizeof *verdicts), PTR(alarms), LEN(N), LEN(sizeof *alarms),
                                PTR(&n), OPT(NULL), ERR),
        (void)0);
    gridlens_monitor_evaluation evaluation;
    gridlens_monitor_outcome outcomes[2];
    ROW(gridlens_monitor_evaluate(TIMES(times, N), PTR(verdicts), LEN(N), LEN(sizeof *verdicts), TIMES(times + 18, 2),
                                  TIMES(times + 30, 2), LEN(2), PTR(&evaluation), LEN(sizeof evaluation), PTR(outcomes),
                                  LEN(2), LEN(sizeof *outcomes), OPT(NULL), ERR),
        (void)0);
    GETTER(gridlens_monitor_reason_text((uint32_t)NUM(GRIDLENS_MONITOR_REASON_FROZEN)));
}

/* Leaves the stream with its next row due at one minute. */
static void restart(gridlens_monitor_stream *stream) {
    MUST(gridlens_monitor_stream_reset(stream, NULL));
    MUST(gridlens_monitor_stream_push(stream, 0, rows, 2, verdicts, sizeof *verdicts, NULL));
}

static void stream_rows(const gridlens_monitor *model) {
    gridlens_monitor_stream *stream = NULL, *made = NULL;
    ROW(gridlens_monitor_stream_new(PTR(model), PTR(&made), ERR), (gridlens_monitor_stream_free(made), made = NULL));
    MUST(gridlens_monitor_stream_new(model, &stream, NULL));
    restart(stream);
    ROW(gridlens_monitor_stream_push(PTR(stream), NUM(MINUTE_MS), DOUBLES(rows + 2, 2), LEN(2), PTR(verdicts),
                                     LEN(sizeof *verdicts), ERR),
        restart(stream));
    double expected[2];
    ROW(gridlens_monitor_stream_expected(PTR(stream), PTR(expected), LEN(2), ERR), (void)0);
    ROW(gridlens_monitor_stream_shelve(PTR(stream), NUM(1), ERR), (void)0);
    GETTER(gridlens_monitor_stream_is_shelved(PTR(stream), NUM(1)));
    ROW(gridlens_monitor_stream_unshelve(PTR(stream), NUM(1), ERR), (void)0);
    GETTER(gridlens_monitor_stream_restart_count(PTR(stream)));
    GETTER(gridlens_monitor_stream_wrong_time_count(PTR(stream)));
    ROW(gridlens_monitor_stream_reset(PTR(stream), ERR), restart(stream));

    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_monitor_stream_save(PTR(stream), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_monitor_stream_save(stream, &file, NULL));
    ROW(gridlens_monitor_stream_load(PTR(model), BYTES(file.data), LEN(file.len), PTR(&made), ERR),
        (gridlens_monitor_stream_free(made), made = NULL));
    gridlens_buffer_free(&file);
    gridlens_monitor_stream_free(stream);
    FREE(gridlens_monitor_stream_free);
}

ROWS(monitor) {
    for (int i = 0; i < N * 2; i++) rows[i] = i * i % 37;
    for (int64_t i = 0; i < N; i++) times[i] = i * MINUTE_MS;
    const char *names[] = {"speed", "flow"}, *wider[] = {"flow", "hertz", "speed"};
    gridlens_monitor *model = NULL, *made = NULL;
#define FREE_MADE (gridlens_monitor_free(made), made = NULL)

    gridlens_monitor_options options;
    OPTIONS_INIT(gridlens_monitor_options_init, options);
    ROW(gridlens_monitor_fit(OPT(times), DOUBLES(rows, N * 2), LEN(N), LEN(2), OPT_NAMES(names, 2), OPTIONS(&options),
                             PTR(&made), OPT(NULL), ERR),
        FREE_MADE);
    MUST(gridlens_monitor_fit(times, rows, N, 2, names, &options, &model, NULL, NULL));
    ROW(gridlens_monitor_bind(PTR(model), NAMES(wider, 3), LEN(3), PTR(&made), ERR), FREE_MADE);
    ROW(gridlens_monitor_retain(PTR(model), PTR(&made), ERR), FREE_MADE);

    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_monitor_save(PTR(model), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_monitor_save(model, &file, NULL));
    ROW(gridlens_monitor_load(BYTES(file.data), LEN(file.len), PTR(&made), ERR), FREE_MADE);
    gridlens_buffer_free(&file);

    gridlens_monitor_description description;
    gridlens_monitor_tag tags[2];
    GETTER(gridlens_monitor_column_count(PTR(model)));
    GETTER(gridlens_monitor_column_name(PTR(model), NUM(1)));
    ROW(gridlens_monitor_describe(PTR(model), PTR(&description), LEN(sizeof description), ERR), (void)0);
    ROW(gridlens_monitor_tags(PTR(model), PTR(tags), LEN(2), LEN(sizeof *tags), ERR), (void)0);
    stream_rows(model);
    verdict_rows(model);
    gridlens_monitor_free(model);
    FREE(gridlens_monitor_free);
}
