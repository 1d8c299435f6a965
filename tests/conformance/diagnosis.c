#include <math.h>
#include <stdlib.h>

#include "conformance.h"

enum { N_ROWS = 300, N_COLS = 6, MOST_CLASSES = 4 };

/* Signals around those of the simulated piles, some of them missing. Every one is exact in binary. */
static void fill_probes(double *rows) {
    for (int row = 0; row < N_ROWS; row++)
        for (int col = 0; col < N_COLS; col++) {
            int step = (row * (2 * col + 3) + row / 7) % 64;
            rows[row * N_COLS + col] = !step ? NAN : col < 4 ? 11 + step / 32.0 : step / (col == 4 ? 16.0 : 2.0);
        }
}

/* The flag's bits, and a category's code. */
static void check_field(const gridlens_diagnoser *model, const double *rows, const double *probabilities,
                        gridlens_control *control) {
    static double strangeness[N_ROWS];
    double code;
    if (EXPECT_OK(gridlens_diagnoser_unknown(model, rows, N_ROWS, N_COLS, probabilities,
                                             gridlens_diagnoser_class_count(model), strangeness, N_ROWS, NULL, 0, control,
                                             &failure)))
        expect_hash(hash_doubles(strangeness, N_ROWS), UINT64_C(0x7B19C0A430B6F8C8), "a diagnoser's strangeness");
    if (EXPECT_OK(gridlens_diagnoser_category_code(model, 5, "Type 4", &code, &failure)))
        expect(code == 4, "a diagnoser finds the code of a category's value");
}

static void check_model(const char *name, uint64_t of_probabilities, gridlens_control *control) {
    golden_file file = golden_read(name);
    gridlens_diagnoser *model;
    int loaded = EXPECT_OK(gridlens_diagnoser_load(file.data, file.len, &model, &failure));
    free(file.data);
    if (!loaded) return;

    size_t n_classes = gridlens_diagnoser_class_count(model), len = N_ROWS * n_classes;
    double *rows = malloc(N_ROWS * N_COLS * sizeof *rows), *batch = malloc(len * sizeof *batch), alone[MOST_CLASSES];
    if (!rows || !batch) exit(1);
    fill_probes(rows);
    if (EXPECT_OK(gridlens_diagnoser_predict(model, rows, N_ROWS, N_COLS, batch, len, control, &failure))) {
        expect_hash(hash_doubles(batch, len), of_probabilities, name);
        int same = 1;
        for (size_t row = 0; row < N_ROWS && same; row += 7)
            same = !gridlens_diagnoser_predict(model, rows + row * N_COLS, 1, N_COLS, alone, MOST_CLASSES, NULL, NULL) &&
                   hash_doubles(alone, n_classes) == hash_doubles(batch + row * n_classes, n_classes);
        expect(same, "a diagnoser gives a row the same bits alone as in a batch");
        if (gridlens_diagnoser_category_value(model, 5, 0)) check_field(model, rows, batch, control);
    }
    free(rows);
    free(batch);
    gridlens_diagnoser_free(model);
}

/* Four rows among a caller's three columns. The last is labelled worn, though its signals are those of a sound part. */
static void check_evaluation(const gridlens_diagnoser *model, gridlens_control *control) {
    const char *const names[] = {"x1", "tag", "X_0"};
    const double rows[] = {5, INFINITY, 1, 5, 0, 1, 35, NAN, 2, 5, 7, 1};
    const int32_t labels[] = {0, 0, 1, 1};
    gridlens_diagnoser *bound;
    gridlens_diagnoser_evaluation *record = NULL;
    gridlens_diagnoser_class_scores classes[2];
    gridlens_diagnoser_operating_point points[2];
    gridlens_diagnoser_calibration_band bands[2];
    size_t n_classes, n_points, n_bands;
    if (EXPECT_OK(gridlens_diagnoser_bind(model, names, 3, NULL, 0, &bound, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_evaluate_details(bound, rows, 4, 3, labels, &record, control, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_evaluation_classes(record, classes, 2, sizeof *classes, &n_classes, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_evaluation_curve(record, GRIDLENS_ANY_FAULT, points, 2, sizeof *points, &n_points,
                                                      &failure)) &&
        EXPECT_OK(gridlens_diagnoser_evaluation_calibration(record, bands, 2, sizeof *bands, &n_bands, &failure))) {
        expect(classes[0].verdicts == 3 && classes[1].precision == 1 && classes[1].recall == 0.5,
               "an evaluation finds one of two worn parts");
        expect(n_points == 2 && points[0].recall == 0.5 && points[1].precision == 0.5 && points[1].recall == 1,
               "a lower threshold finds both, with two false alarms");
        expect(n_bands == 2 && bands[0].rows == 3 && bands[1].observed == 1, "the surest forecast came true");
    }
    gridlens_diagnoser_evaluation_free(record);
    gridlens_diagnoser_free(bound);
}

/* A part is worn from a reading of 20 on: a model fitted on this machine must find that, and say why. */
static void check_fitting(gridlens_control *control) {
    enum { N = 40 };
    double rows[2 * N], probabilities[4], effects[4];
    int32_t labels[N], verdicts[2];
    for (int row = 0; row < N; row++) rows[2 * row] = row % 3, rows[2 * row + 1] = row, labels[row] = row >= 20;
    const char *const classes[] = {"ok", "worn"};
    const double probes[] = {1, 5, 2, 35};
    gridlens_diagnoser_options options;
    gridlens_diagnoser_options_init(&options, sizeof options);
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
    gridlens_diagnoser *model;
    if (EXPECT_OK(gridlens_diagnoser_fit(rows, N, 2, NULL, labels, NULL, classes, 2, &options, &model, control, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_predict(model, probes, 2, 2, probabilities, 4, control, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_decide(model, probabilities, 2, 2, verdicts, 2, &failure)) &&
        EXPECT_OK(gridlens_diagnoser_explain(model, probes, 2, 2, verdicts, effects, 4, control, &failure)))
        expect(verdicts[0] == 0 && verdicts[1] == 1 && effects[3] > 0.5, "a fitted diagnoser finds the worn part");
    if (model) check_evaluation(model, control);
    gridlens_diagnoser_free(model);
}

/* Imports a model, and holds one row's probability of class 0 against what the model's own library gave. */
static void check_import(const char *name, const double *row, size_t n_cols, double expected, gridlens_control *control) {
    golden_file file = golden_read(name);
    gridlens_diagnoser *model;
    double found[MOST_CLASSES];
    if (EXPECT_OK(gridlens_diagnoser_import(file.data, file.len, NULL, 0, NULL, 0, GRIDLENS_NO_CLASS, &model, control,
                                            &failure)) &&
        EXPECT_OK(gridlens_diagnoser_predict(model, row, 1, n_cols, found, MOST_CLASSES, control, &failure)))
        expect(found[0] > expected - 1e-6 && found[0] < expected + 1e-6, name);
    free(file.data);
    gridlens_diagnoser_free(model);
}

void check_diagnosis(gridlens_control *control) {
    check_model("diagnosis/stack.model", UINT64_C(0x01FF3DF534DCAC2D), control);
    check_model("diagnosis/single.model", UINT64_C(0xBD9D2C96B6ACA092), control);
    check_model("diagnosis/published.model", UINT64_C(0xB2EF8714808B1CDC), control);
    check_model("diagnosis/field.model", UINT64_C(0xDE751E4C4DC74F83), control);
    check_import("diagnosis/peers/lightgbm-codes.txt", (const double[]){56.2165, 1e-36, -0.5}, 3, 0.34013569, control);
    check_import("diagnosis/peers/xgboost-codes.json", (const double[]){56.96200180053712, -1e-35, 2.5}, 3, 0.34585249, control);
    check_fitting(control);
}
