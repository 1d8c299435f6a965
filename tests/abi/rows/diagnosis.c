#define _GNU_SOURCE
#include <math.h>

#include "../peer_text.h"
#include "../table.h"

enum { N_ROWS = 60, N_COLS = 2, N_CLASSES = 3, N_VALUES = N_ROWS * N_COLS, N_PROBABILITIES = N_ROWS * N_CLASSES };

static void evaluation_rows(const gridlens_diagnoser *model, const double *rows, const int32_t *labels) {
    enum { ROOM = 200 };
    gridlens_diagnoser_evaluation *record = NULL;
#define FREE_RECORD (gridlens_diagnoser_evaluation_free(record), record = NULL)
    ROW(gridlens_diagnoser_held_out_details(PTR(model), PTR(&record), ERR), FREE_RECORD);
    ROW(gridlens_diagnoser_evaluate_details(PTR(model), DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), PTR(labels),
                                            PTR(&record), OPT(NULL), ERR),
        FREE_RECORD);
    MUST(gridlens_diagnoser_evaluate_details(model, rows, N_ROWS, N_COLS, labels, &record, NULL, NULL));

    static gridlens_diagnoser_scores stages[ROOM];
    static gridlens_diagnoser_class_scores classes[ROOM];
    static gridlens_diagnoser_operating_point points[ROOM];
    static gridlens_diagnoser_calibration_band bands[ROOM];
    static uint64_t confusion[ROOM];
    size_t n;
#define LIST(array) PTR(array), LEN(ROOM), LEN(sizeof *(array)), PTR(&n), ERR
    ROW(gridlens_diagnoser_evaluation_stages(PTR(record), LIST(stages)), (void)0);
    ROW(gridlens_diagnoser_evaluation_classes(PTR(record), LIST(classes)), (void)0);
    ROW(gridlens_diagnoser_evaluation_curve(PTR(record), NUM(1), LIST(points)), (void)0);
    ROW(gridlens_diagnoser_evaluation_calibration(PTR(record), LIST(bands)), (void)0);
    ROW(gridlens_diagnoser_evaluation_confusion(PTR(record), PTR(confusion), LEN(ROOM), ERR), (void)0);
    FREE_RECORD;
    FREE(gridlens_diagnoser_evaluation_free);
}

/* Column 1 is a category of three values. */
static void table_rows(const double *signals, const int32_t *labels, const char *const *classes) {
    static double rows[N_VALUES], probabilities[N_PROBABILITIES], strangeness[N_ROWS];
    static int64_t groups[N_ROWS], times_ms[N_ROWS];
    static int32_t unknown[N_ROWS];
    for (size_t row = 0; row < N_ROWS; row++) {
        rows[row * N_COLS] = signals[row * N_COLS], rows[row * N_COLS + 1] = (double)(row / 4 % 3);
        groups[row] = (int64_t)row / 10, times_ms[row] = (int64_t)row * 1000;
    }
    const uint32_t sizes[N_COLS] = {0, 3};
    const char *const values[] = {"v1", "v2", "v3"};
    gridlens_diagnoser_options options;
    gridlens_diagnoser_options_init(&options, sizeof options);
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE, options.rounds = 3;
    gridlens_diagnoser *model = NULL;
#define FREE_MODEL (gridlens_diagnoser_free(model), model = NULL)
    ROW(gridlens_diagnoser_fit_table(DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), OPT(NULL), PTR(labels), OPT(NULL),
                                     OPT(groups), OPT(times_ms), OPT(sizes), OPT_NAMES(values, 3), NAMES(classes, N_CLASSES),
                                     LEN(N_CLASSES), OPTIONS(&options), PTR(&model), OPT(NULL), ERR),
        FREE_MODEL);
    /* A whole stack and a row with a gap, so that the bells meet the small stack of this thread. */
    rows[0] = NAN;
    MUST(gridlens_diagnoser_fit_table(rows, N_ROWS, N_COLS, NULL, labels, NULL, NULL, times_ms, sizes, values, classes,
                                      N_CLASSES, NULL, &model, NULL, NULL));
    MUST(gridlens_diagnoser_predict(model, rows, 1, N_COLS, probabilities, N_CLASSES, NULL, NULL));
    MUST(gridlens_diagnoser_predict(model, rows, N_ROWS, N_COLS, probabilities, N_PROBABILITIES, NULL, NULL));
    ROW(gridlens_diagnoser_unknown(PTR(model), DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS),
                                   DOUBLES(probabilities, N_PROBABILITIES), LEN(N_CLASSES), PTR(strangeness), LEN(N_ROWS),
                                   PTR(unknown), LEN(N_ROWS), OPT(NULL), ERR),
        (void)0);
    double code;
    ROW(gridlens_diagnoser_category_code(PTR(model), NUM(1), BYTES("V2"), PTR(&code), ERR), (void)0);
    GETTER(gridlens_diagnoser_category_value(PTR(model), NUM(1), NUM(2)));
    gridlens_diagnoser_runs runs[N_CLASSES];
    ROW(gridlens_diagnoser_class_runs(PTR(model), PTR(runs), LEN(N_CLASSES), LEN(sizeof *runs), ERR), (void)0);
    FREE_MODEL;

    const peer_text file = lightgbm_text((peer_shape){3, 4, N_COLS, 40});
    ROW(gridlens_diagnoser_import(BYTES(file.data), LEN(file.len), OPT_NAMES(values, N_COLS), LEN(N_COLS),
                                  OPT_NAMES(classes, 2), LEN(2), NUM(0), PTR(&model), OPT(NULL), ERR),
        FREE_MODEL);
    MUST(gridlens_diagnoser_import(file.data, file.len, NULL, 0, NULL, 0, GRIDLENS_NO_CLASS, &model, NULL, NULL));
    MUST(gridlens_diagnoser_predict(model, rows, 1, N_COLS, probabilities, 2, NULL, NULL));
    FREE_MODEL;
    free(file.data);
}

ROWS(diagnosis) {
    static double rows[N_VALUES], weights[N_ROWS], probabilities[N_PROBABILITIES], effects[N_VALUES];
    static int32_t labels[N_ROWS], verdicts[N_ROWS];
    for (int row = 0; row < N_ROWS; row++) {
        labels[row] = row % N_CLASSES;
        rows[row * N_COLS] = labels[row] + row / 50.0;
        rows[row * N_COLS + 1] = row % 7;
        weights[row] = 1 + row % 2;
    }
    const char *const names[] = {"volts", "amps"}, *const classes[] = {"ok", "worn", "stuck"};

    gridlens_diagnoser *model = NULL, *made = NULL;
#define FREE_MADE (gridlens_diagnoser_free(made), made = NULL)
    gridlens_diagnoser_options options;
    OPTIONS_INIT(gridlens_diagnoser_options_init, options);
    /* The rows below run on a whole stack, so that every stage meets the small stack of this thread. */
    options.preset = GRIDLENS_DIAGNOSER_PRESET_PUBLISHED;
    MUST(gridlens_diagnoser_fit(rows, N_ROWS, N_COLS, names, labels, NULL, classes, N_CLASSES, &options, &model, NULL,
                                NULL));
    MUST(gridlens_diagnoser_fit(rows, N_ROWS, N_COLS, NULL, labels, NULL, classes, N_CLASSES, NULL, &made, NULL, NULL));
    FREE_MADE;
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
    options.rounds = 3;
    ROW(gridlens_diagnoser_fit(DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), OPT_NAMES(names, N_COLS), PTR(labels),
                               OPT(weights), NAMES(classes, N_CLASSES), LEN(N_CLASSES), OPTIONS(&options), PTR(&made),
                               OPT(NULL), ERR),
        FREE_MADE);

    gridlens_buffer file;
    ROW(gridlens_diagnoser_save(PTR(model), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_diagnoser_save(model, &file, NULL));
    ROW(gridlens_diagnoser_load(BYTES(file.data), LEN(file.len), PTR(&made), ERR), FREE_MADE);
    gridlens_buffer_free(&file);
    ROW(gridlens_diagnoser_retain(PTR(model), PTR(&made), ERR), FREE_MADE);
    ROW(gridlens_diagnoser_bind(PTR(model), OPT_NAMES(names, N_COLS), LEN(N_COLS), OPT_NAMES(classes, N_CLASSES),
                                LEN(N_CLASSES), PTR(&made), ERR),
        FREE_MADE);
    ROW(gridlens_diagnoser_with_threshold(PTR(model), REAL(0.2), PTR(&made), ERR), FREE_MADE);

    GETTER(gridlens_diagnoser_column_count(PTR(model)));
    GETTER(gridlens_diagnoser_column_name(PTR(model), NUM(1)));
    GETTER(gridlens_diagnoser_class_count(PTR(model)));
    GETTER(gridlens_diagnoser_class_name(PTR(model), NUM(1)));
    GETTER(gridlens_diagnoser_healthy_class(PTR(model)));
    gridlens_diagnoser_info info;
    uint64_t class_rows[N_CLASSES], confusion[N_CLASSES * N_CLASSES];
    ROW(gridlens_diagnoser_describe(PTR(model), PTR(&info), LEN(sizeof info), PTR(class_rows), LEN(N_CLASSES), ERR),
        (void)0);
    gridlens_diagnoser_signal signals[N_COLS];
    ROW(gridlens_diagnoser_signals(PTR(model), PTR(signals), LEN(N_COLS), LEN(sizeof *signals), ERR), (void)0);
    gridlens_diagnoser_scores scores[4];
    ROW(gridlens_diagnoser_held_out_scores(PTR(model), PTR(scores), LEN(4), LEN(sizeof *scores), ERR), (void)0);
    ROW(gridlens_diagnoser_evaluate(PTR(model), DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), PTR(labels),
                                    PTR(scores), LEN(4), LEN(sizeof *scores), PTR(confusion),
                                    LEN(N_CLASSES * N_CLASSES), OPT(NULL), ERR),
        (void)0);

    evaluation_rows(model, rows, labels);
    table_rows(rows, labels, classes);

    ROW(gridlens_diagnoser_predict(PTR(model), DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), PTR(probabilities),
                                   LEN(N_PROBABILITIES), OPT(NULL), ERR),
        (void)0);
    MUST(gridlens_diagnoser_predict(model, rows, 1, N_COLS, probabilities, N_CLASSES, NULL, NULL));
    MUST(gridlens_diagnoser_predict(model, rows, N_ROWS, N_COLS, probabilities, N_PROBABILITIES, NULL, NULL));
    ROW(gridlens_diagnoser_decide(PTR(model), DOUBLES(probabilities, N_PROBABILITIES), LEN(N_ROWS), LEN(N_CLASSES),
                                  PTR(verdicts), LEN(N_ROWS), ERR),
        (void)0);
    ROW(gridlens_diagnoser_explain(PTR(model), DOUBLES(rows, N_VALUES), LEN(N_ROWS), LEN(N_COLS), PTR(labels),
                                   PTR(effects), LEN(N_VALUES), OPT(NULL), ERR),
        (void)0);

    gridlens_diagnoser_free(model);
    FREE(gridlens_diagnoser_free);
}
