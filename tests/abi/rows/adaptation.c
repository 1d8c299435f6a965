#include "../table.h"

/* Just over two days, which is the least that a model can be adapted to. */
enum { N = 1500, WIDTH = 2, PERIOD_MS = 120000 };
static const char *const names[WIDTH] = {"fridge", "kettle"};
static double mains[N], truth[N * WIDTH];

static void simulate(int fridge_watts, int noise_watts) {
    for (int t = 0; t < N; t++) {
        truth[WIDTH * t] = t % 20 < 8 ? fridge_watts : 0;
        truth[WIDTH * t + 1] = t % 97 > 93 ? 2000 : 0;
        mains[t] = 80 + t * t % noise_watts + truth[WIDTH * t] + truth[WIDTH * t + 1];
    }
}

static void rows_of(uint32_t method) {
    gridlens_fhmm *trained = NULL, *adapted = NULL, *made = NULL;
    gridlens_fhmm_options options;
    MUST(gridlens_fhmm_options_init(&options, sizeof options));
    options.method = method;
    simulate(120, 3);
    MUST(gridlens_fhmm_fit(mains, truth, N, WIDTH, names, PERIOD_MS, NULL, 0, NULL, NULL, &options, &trained, NULL, NULL));

    simulate(170, 13);
    ROW(gridlens_fhmm_adapt(PTR(trained), DOUBLES(mains, N), LEN(N), NUM(PERIOD_MS), PTR(&made), OPT(NULL), ERR),
        (gridlens_fhmm_free(made), made = NULL));
    MUST(gridlens_fhmm_adapt(trained, mains, N, PERIOD_MS, &adapted, NULL, NULL));
    double scales[WIDTH];
    ROW(gridlens_fhmm_scales(PTR(adapted), PTR(scales), LEN(WIDTH), ERR), (void)0);

    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_fhmm_save_adaptation(PTR(adapted), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_fhmm_save_adaptation(adapted, &file, NULL));
    ROW(gridlens_fhmm_load_adaptation(PTR(trained), BYTES(file.data), LEN(file.len), PTR(&made), ERR),
        (gridlens_fhmm_free(made), made = NULL));
    gridlens_buffer_free(&file);
    gridlens_fhmm_free(adapted);
    gridlens_fhmm_free(trained);
}

ROWS(adaptation) {
    rows_of(GRIDLENS_FHMM_METHOD_EDGES);
    rows_of(GRIDLENS_FHMM_METHOD_LEVELS);
}
