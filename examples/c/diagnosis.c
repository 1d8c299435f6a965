/* Diagnoses charging piles one at a time, as a station's controller would. Usage: diagnosis SAMPLE_FOLDER */
#include "common.h"

enum { N_SIGNALS = 6, N_STATES = 4, N_SHOWN = 5 };

static const char *const STATES[N_STATES] = {"healthy", "worn contactor", "stuck lock", "failing rectifier"};
/* The controller's own order of signals, which is not the training table's. */
static const char *const SIGNALS[N_SIGNALS] = {"thdi_pct",     "thdv_pct",     "door_v",
                                               "k1k2_drive_v", "lock_drive_v", "emergency_stop_v"};

static int32_t true_state(const table *piles, size_t row) {
    const char *label = piles->cells[row * piles->n_cols + column(piles, "state")];
    for (int32_t state = 0; state < N_STATES; state++)
        if (!strcmp(label, STATES[state])) return state;
    return GRIDLENS_NO_CLASS;
}

/* A product would load a model that `gridlens diagnose fit` wrote, with gridlens_diagnoser_load. */
static gridlens_diagnoser *train(const char *folder) {
    table piles = read_table(folder, "piles-train.csv");
    double *rows = numbers(&piles, 1, N_SIGNALS);
    int32_t *labels = allocate(piles.n_rows, sizeof *labels);
    for (size_t row = 0; row < piles.n_rows; row++) labels[row] = true_state(&piles, row);

    gridlens_diagnoser_options options;
    gridlens_diagnoser_options_init(&options, sizeof options);
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
    options.threshold = 0.3; /* A missed fault costs more than a false alarm. */
    gridlens_diagnoser *model;
    CHECK(gridlens_diagnoser_fit(rows, piles.n_rows, N_SIGNALS, piles.names + 1, labels, NULL, STATES, N_STATES,
                                 &options, &model, NULL, &error));
    free(labels);
    free(rows);
    free_table(&piles);
    return model;
}

static void show(const gridlens_diagnoser *model, const char *pile, const double *signals, int32_t state, double p) {
    double effects[N_SIGNALS];
    CHECK(gridlens_diagnoser_explain(model, signals, 1, N_SIGNALS, &state, effects, N_SIGNALS, NULL, &error));
    size_t most = 0;
    for (size_t i = 1; i < N_SIGNALS; i++)
        if (effects[i] > effects[most]) most = i;
    printf("%s  %-17s  p = %.3f  mostly from %s = %g\n", pile, STATES[state], p, SIGNALS[most], signals[most]);
}

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "diagnosis SAMPLE_FOLDER");
    gridlens_diagnoser *trained = train(argv[1]), *model;
    CHECK(gridlens_diagnoser_bind(trained, SIGNALS, N_SIGNALS, STATES, N_STATES, &model, &error));
    gridlens_diagnoser_free(trained);

    table piles = read_table(argv[1], "piles-test.csv");
    double *readings = numbers(&piles, 1, N_SIGNALS);
    size_t n_right = 0, n_faults = 0, n_unknown = 0;
    for (size_t row = 0; row < piles.n_rows; row++) {
        double signals[N_SIGNALS], probabilities[N_STATES];
        for (size_t i = 0; i < N_SIGNALS; i++) signals[i] = readings[row * N_SIGNALS + column(&piles, SIGNALS[i]) - 1];

        int32_t state, unknown;
        double strangeness;
        CHECK(gridlens_diagnoser_predict(model, signals, 1, N_SIGNALS, probabilities, N_STATES, NULL, &error));
        CHECK(gridlens_diagnoser_decide(model, probabilities, 1, N_STATES, &state, 1, &error));
        CHECK(gridlens_diagnoser_unknown(model, signals, 1, N_SIGNALS, probabilities, N_STATES, &strangeness, 1, &unknown, 1,
                                         NULL, &error));
        n_unknown += unknown == 1;
        n_right += state == true_state(&piles, row);
        if (state != GRIDLENS_NO_CLASS && state != gridlens_diagnoser_healthy_class(model) && n_faults++ < N_SHOWN)
            show(model, piles.cells[row * piles.n_cols], signals, state, probabilities[state]);
    }
    printf("%zu faults called among %zu simulated piles; %.1f %% of all verdicts are right\n", n_faults, piles.n_rows,
           100.0 * (double)n_right / (double)piles.n_rows);
    printf("%zu piles are unlike their class, and may have a fault that training never had\n", n_unknown);

    free(readings);
    free_table(&piles);
    gridlens_diagnoser_free(model);
    return 0;
}
