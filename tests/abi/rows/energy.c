#include "../table.h"

/* Just over four days, which is the least that takes an input. */
enum { N = 100, WIDTH = 2, CELLS = N * WIDTH, HOUR_MS = 3600000, PERIODS = 2 };
static const char *const names[WIDTH] = {"fridge", "heater"}, *const input_names[] = {"temperature"};
static const int64_t END_MS = N * (int64_t)HOUR_MS;
static double mains[N], truth[CELLS], celsius[N], watts[CELLS], on[CELLS];
static uint8_t states[CELLS];
static gridlens_fhmm_bill bills[PERIODS];
static gridlens_fhmm_kwh energies[PERIODS * WIDTH];

static gridlens_fhmm *fitting_rows(void) {
    for (int t = 0; t < N; t++) {
        celsius[t] = t % 24;
        truth[WIDTH * t] = t % 5 < 2 ? 120 : 0;
        truth[WIDTH * t + 1] = t % 24 < 6 ? 2000 : 0;
        mains[t] = 80 + t % 3 + truth[WIDTH * t] + truth[WIDTH * t + 1];
    }
    gridlens_fhmm *model = NULL, *made = NULL;
    gridlens_fhmm_options options;
    MUST(gridlens_fhmm_options_init(&options, sizeof options));
    options.steps = 1;
    const size_t homes[] = {N};
    const int64_t starts_ms[] = {0};
    /* The rows of gridlens_fhmm_fit spoil the options. Here that would train the networks in full. */
    ROW(gridlens_fhmm_fit_inputs(DOUBLES(mains, N), DOUBLES(truth, CELLS), DOUBLES(celsius, N), LEN(N), LEN(WIDTH),
                                 NAMES(names, WIDTH), LEN(1), NAMES(input_names, 1), NUM(HOUR_MS), PTR(homes), LEN(1),
                                 OPT(starts_ms), NULL, NULL, &options, PTR(&made), OPT(NULL), ERR),
        (gridlens_fhmm_free(made), made = NULL));
    MUST(gridlens_fhmm_fit_inputs(mains, truth, celsius, N, WIDTH, names, 1, input_names, HOUR_MS, NULL, 0, starts_ms, NULL,
                                  NULL, &options, &model, NULL, NULL));
    return model;
}

static void series_rows(const gridlens_fhmm *model) {
    GETTER(gridlens_fhmm_input_count(PTR(model)));
    GETTER(gridlens_fhmm_input_name(PTR(model), NUM(0)));
    GETTER(gridlens_fhmm_exports(PTR(model)));
    double fit;
    ROW(gridlens_fhmm_decode_inputs(PTR(model), DOUBLES(mains, N), DOUBLES(celsius, N), LEN(N), LEN(1), NUM(0),
                                    NUM(HOUR_MS), PTR(watts), LEN(CELLS), BYTES(states), LEN(CELLS), PTR(on), LEN(CELLS),
                                    OPT(&fit), OPT(NULL), ERR),
        (void)0);
    const int64_t periods_ms[] = {0, HOUR_MS, HOUR_MS, END_MS};
    ROW(gridlens_fhmm_energy(PTR(model), DOUBLES(mains, N), DOUBLES(celsius, N), LEN(N), LEN(1), NUM(0), NUM(HOUR_MS),
                             TIMES(periods_ms, 4), LEN(PERIODS), PTR(bills), LEN(PERIODS), LEN(sizeof *bills),
                             PTR(energies), LEN(sizeof energies / sizeof *energies), LEN(sizeof *energies), OPT(NULL), ERR),
        (void)0);
}

/* Gives the stream totals, and a next reading that is due at END_MS. */
static void refill(gridlens_fhmm_stream *stream) {
    MUST(gridlens_fhmm_stream_reset(stream, NULL));
    for (int t = 0; t < N; t++)
        MUST(gridlens_fhmm_stream_push_inputs(stream, t * (int64_t)HOUR_MS, mains[t], &celsius[t], 1, NULL));
    MUST(gridlens_fhmm_stream_flush(stream, NULL));
}

static void totals_rows(const gridlens_fhmm *model) {
    gridlens_fhmm_stream *stream = NULL;
    MUST(gridlens_fhmm_stream_new(model, NULL, NULL, &stream, NULL));
    refill(stream);
    ROW(gridlens_fhmm_stream_push_inputs(PTR(stream), NUM(END_MS), REAL(200), DOUBLES(celsius, 1), LEN(1), ERR),
        (MUST(gridlens_fhmm_stream_flush(stream, NULL)), refill(stream)));
    ROW(gridlens_fhmm_stream_energy(PTR(stream), CONSTANT(GRIDLENS_FHMM_PERIOD_RUNNING), PTR(bills), LEN(sizeof *bills),
                                    PTR(energies), LEN(WIDTH), LEN(sizeof *energies), ERR),
        (void)0);
    ROW(gridlens_fhmm_stream_end_period(PTR(stream), NUM(END_MS), ERR), (void)0);
    gridlens_fhmm_stream_free(stream);
}

ROWS(energy) {
    gridlens_fhmm *model = fitting_rows();
    series_rows(model);
    totals_rows(model);
    gridlens_fhmm_free(model);
}
