#include "../table.h"

enum { N = 120, WIDTH = 2, CELLS = N * WIDTH };
static const char *const names[WIDTH] = {"fridge", "kettle"};
static double mains[N], truth[CELLS], watts[CELLS], on[CELLS];
static uint8_t states[CELLS];

static void simulate(void) {
    for (int t = 0; t < N; t++) {
        truth[WIDTH * t] = t % 20 < 8 ? 120 : 0;
        truth[WIDTH * t + 1] = t % 37 > 33 ? 2000 : 0;
        mains[t] = 80 + t % 3 + truth[WIDTH * t] + truth[WIDTH * t + 1];
    }
}

static gridlens_fhmm *making_rows(void) {
    gridlens_fhmm *model = NULL, *made = NULL;
    gridlens_fhmm_options options;
    const size_t homes[] = {70, 50};
    const uint32_t counts[WIDTH] = {2, 2};
    const double on_watts[WIDTH] = {50, 200};
    OPTIONS_INIT(gridlens_fhmm_options_init, options);
    ROW(gridlens_fhmm_fit(DOUBLES(mains, N), DOUBLES(truth, CELLS), LEN(N), LEN(WIDTH), NAMES(names, WIDTH), NUM(60000),
                          PTR(homes), LEN(2), OPT(counts), OPT(on_watts), OPTIONS(&options), PTR(&made), OPT(NULL), ERR),
        (gridlens_fhmm_free(made), made = NULL));

    const double means[] = {0, 120, 0, 2000}, variances[] = {4, 9, 4, 99}, initial[] = {0.5, 0.5, 1, 0};
    const double transitions[] = {0.9, 0.1, 0.1, 0.9, 0.99, 0.01, 0.3, 0.7};
    ROW(gridlens_fhmm_from_chains(NAMES(names, WIDTH), LEN(WIDTH), NUM(60000), PTR(counts), LEN(2), DOUBLES(means, 4),
                                  DOUBLES(variances, 4), DOUBLES(initial, 4), LEN(4), DOUBLES(transitions, 8), LEN(8),
                                  PTR(&made), ERR),
        (gridlens_fhmm_free(made), made = NULL));

    options.method = GRIDLENS_FHMM_METHOD_REFINED;
    MUST(gridlens_fhmm_fit(mains, truth, N, WIDTH, names, 60000, NULL, 0, NULL, NULL, &options, &model, NULL, NULL));
    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_fhmm_save(PTR(model), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_fhmm_save(model, &file, NULL));
    ROW(gridlens_fhmm_load(BYTES(file.data), LEN(file.len), PTR(&made), ERR), (gridlens_fhmm_free(made), made = NULL));
    gridlens_buffer_free(&file);
    ROW(gridlens_fhmm_bind(PTR(model), NAMES(names, WIDTH), LEN(WIDTH), PTR(&made), ERR),
        (gridlens_fhmm_free(made), made = NULL));
    ROW(gridlens_fhmm_retain(PTR(model), PTR(&made), ERR), (gridlens_fhmm_free(made), made = NULL));
    ROW(gridlens_fhmm_keep_readings(PTR(model), PTR(&made), ERR), (gridlens_fhmm_free(made), made = NULL));
    FREE(gridlens_fhmm_free);
    return model;
}

static void batch_rows(const gridlens_fhmm *model) {
    GETTER(gridlens_fhmm_method(PTR(model)));
    GETTER(gridlens_fhmm_period_ms(PTR(model)));
    GETTER(gridlens_fhmm_appliance_count(PTR(model)));
    GETTER(gridlens_fhmm_appliance_name(PTR(model), NUM(1)));
    gridlens_fhmm_appliance about[WIDTH];
    ROW(gridlens_fhmm_appliances(PTR(model), PTR(about), LEN(WIDTH), LEN(sizeof *about), ERR), (void)0);
    ROW(gridlens_fhmm_state_watts(PTR(model), NUM(1), PTR(watts), LEN(CELLS), ERR), (void)0);

    size_t count;
    GETTER(gridlens_fhmm_impossible_count(PTR(model)));
    ROW(gridlens_fhmm_screen(PTR(model), DOUBLES(mains, N), LEN(N), BYTES(states), LEN(N), PTR(&count), ERR), (void)0);

    double fit;
    ROW(gridlens_fhmm_decode(PTR(model), DOUBLES(mains, N), LEN(N), NUM(60000), PTR(watts), LEN(CELLS), OPT(NULL), ERR),
        (void)0);
    ROW(gridlens_fhmm_decode_details(PTR(model), DOUBLES(mains, N), LEN(N), NUM(60000), PTR(watts), LEN(CELLS),
                                     BYTES(states), LEN(CELLS), PTR(on), LEN(CELLS), OPT(&fit), OPT(NULL), ERR),
        (void)0);

    const size_t meters[] = {70, 50}, adaptation_lengths[] = {0, 0};
    double fits[2];
    ROW(gridlens_fhmm_decode_fleet(PTR(model), DOUBLES(mains, N), LEN(N), NUM(60000), PTR(meters), LEN(2), NULL, LEN(0),
                                   OPT(adaptation_lengths), PTR(watts), LEN(CELLS), PTR(fits), LEN(2), OPT(NULL), ERR),
        (void)0);

    static gridlens_fhmm_run runs[N];
    gridlens_fhmm_scores scores[WIDTH];
    size_t n_runs;
    ROW(gridlens_fhmm_runs(PTR(model), DOUBLES(truth, CELLS), LEN(N), PTR(runs), LEN(N), LEN(sizeof *runs), PTR(&n_runs),
                           ERR),
        (void)0);
    ROW(gridlens_fhmm_evaluate(PTR(model), DOUBLES(truth, CELLS), DOUBLES(watts, CELLS), LEN(N), PTR(scores), LEN(WIDTH),
                               LEN(sizeof *scores), ERR),
        (void)0);
    gridlens_fhmm_means means;
    MUST(gridlens_fhmm_evaluate(model, truth, truth, N, scores, WIDTH, sizeof *scores, NULL));
    ROW(gridlens_fhmm_mean_scores(PTR(model), PTR(scores), LEN(WIDTH), LEN(sizeof *scores), PTR(&means),
                                  LEN(sizeof means), ERR),
        (void)0);
    gridlens_fhmm_mains_usage total;
    static gridlens_fhmm_usage usage[WIDTH];
    ROW(gridlens_fhmm_breakdown(PTR(model), DOUBLES(mains, N), DOUBLES(truth, CELLS), LEN(N), PTR(&total),
                                LEN(sizeof total), PTR(usage), LEN(WIDTH), LEN(sizeof *usage), ERR),
        (void)0);
}

/* Gives the stream settled rows to take, and a next reading that is due at N minutes. */
static void refill(gridlens_fhmm_stream *stream) {
    MUST(gridlens_fhmm_stream_reset(stream, NULL));
    for (int t = 0; t < N; t++) MUST(gridlens_fhmm_stream_push(stream, t * INT64_C(60000), mains[t], NULL));
    MUST(gridlens_fhmm_stream_flush(stream, NULL));
}

static void stream_rows(const gridlens_fhmm *model) {
    gridlens_fhmm_stream *stream = NULL, *made = NULL;
    gridlens_fhmm_stream_options options;
    gridlens_resample_options readings;
    MUST(gridlens_resample_options_init(&readings, sizeof readings));
    OPTIONS_INIT(gridlens_fhmm_stream_options_init, options);
    ROW(gridlens_fhmm_stream_new(PTR(model), OPTIONS(&readings), OPTIONS(&options), PTR(&made), ERR),
        (gridlens_fhmm_stream_free(made), made = NULL));
    MUST(gridlens_fhmm_stream_new(model, NULL, NULL, &stream, NULL));
    refill(stream);

    int64_t times[N];
    size_t n_rows;
    ROW(gridlens_fhmm_stream_push(PTR(stream), NUM(N * INT64_C(60000)), REAL(200), ERR),
        (MUST(gridlens_fhmm_stream_flush(stream, NULL)), refill(stream)));
    ROW(gridlens_fhmm_stream_live(PTR(stream), OPT(times), PTR(watts), LEN(WIDTH), BYTES(states), LEN(WIDTH), PTR(on),
                                  LEN(WIDTH), ERR),
        (void)0);
    ROW(gridlens_fhmm_stream_take(PTR(stream), PTR(times), LEN(N), PTR(watts), LEN(CELLS), BYTES(states), LEN(CELLS),
                                  PTR(on), LEN(CELLS), PTR(&n_rows), ERR),
        refill(stream));
    GETTER(gridlens_fhmm_stream_waiting_count(PTR(stream)));
    GETTER(gridlens_fhmm_stream_impossible_count(PTR(stream)));
    GETTER(gridlens_fhmm_stream_restart_count(PTR(stream)));
    GETTER(gridlens_fhmm_stream_settled_until(PTR(stream)));
    GETTER(gridlens_fhmm_stream_log_likelihood(PTR(stream)));
    ROW(gridlens_fhmm_stream_flush(PTR(stream), ERR), (void)0);
    ROW(gridlens_fhmm_stream_reset(PTR(stream), ERR), refill(stream));

    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_fhmm_stream_save(PTR(stream), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_fhmm_stream_save(stream, &file, NULL));
    ROW(gridlens_fhmm_stream_load(PTR(model), BYTES(file.data), LEN(file.len), PTR(&made), ERR),
        (gridlens_fhmm_stream_free(made), made = NULL));
    gridlens_buffer_free(&file);
    gridlens_fhmm_stream_free(stream);
    FREE(gridlens_fhmm_stream_free);
}

ROWS(fhmm) {
    simulate();
    gridlens_fhmm *model = making_rows();
    batch_rows(model);
    stream_rows(model);
    gridlens_fhmm_free(model);
}
