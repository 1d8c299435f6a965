#define _GNU_SOURCE
#include <math.h>

#include "../peer_text.h"
#include "life.h"

typedef struct shape {
    size_t n_rows, n_cols, n_classes;
    uint32_t preset, rounds, max_depth;
} shape;

static int32_t labels[N_NUMBERS];

static void evaluate(const gridlens_diagnoser *model, shape of) {
    enum { ROOM = 256 };
    static gridlens_diagnoser_scores scores[ROOM];
    static gridlens_diagnoser_class_scores classes[ROOM];
    static gridlens_diagnoser_operating_point points[ROOM];
    static gridlens_diagnoser_calibration_band bands[ROOM];
    size_t n;
    HANDLE(diagnoser_evaluation, held_out);
    HANDLE(diagnoser_evaluation, found);
    CALL(gridlens_diagnoser_held_out_details(model, &held_out, &failure));
    CALL(gridlens_diagnoser_evaluate(model, numbers, 2, of.n_cols, labels, scores, ROOM, sizeof *scores, NULL, 0, NULL,
                                     &failure));
    CALL(gridlens_diagnoser_evaluate_details(model, numbers, of.n_rows, of.n_cols, labels, &found, control, &failure));
    CALL(gridlens_diagnoser_evaluation_stages(found, scores, ROOM, sizeof *scores, &n, &failure));
    result(scores, n * sizeof *scores);
    CALL(gridlens_diagnoser_evaluation_classes(found, classes, ROOM, sizeof *classes, &n, &failure));
    CALL(gridlens_diagnoser_evaluation_curve(found, 1, points, ROOM, sizeof *points, &n, &failure));
    CALL(gridlens_diagnoser_evaluation_calibration(found, bands, ROOM, sizeof *bands, &n, &failure));
}

static void fit_and_use(shape of) {
    HANDLE(diagnoser, fitted);
    HANDLE(diagnoser, bound);
    HANDLE(diagnoser, loaded);
    HANDLE(diagnoser, wary);
    HANDLE(diagnoser, retained);
    BUFFER(saved);
    for (size_t row = 0; row < of.n_rows; row++) labels[row] = (int32_t)((size_t)(numbers[row * of.n_cols] * 4) % of.n_classes);
    gridlens_diagnoser_options options;
    gridlens_diagnoser_options_init(&options, sizeof options);
    options.preset = of.preset, options.rounds = of.rounds, options.max_depth = of.max_depth, options.healthy_class = 0;
    CALL(gridlens_diagnoser_fit(numbers, of.n_rows, of.n_cols, names, labels, NULL, names, of.n_classes, &options, &fitted,
                                control, &failure));
    evaluate(fitted, of);
    CALL(gridlens_diagnoser_bind(fitted, names, of.n_cols + 1, names, of.n_classes, &bound, &failure));
    CALL(gridlens_diagnoser_save(bound, &saved, &failure));
    CALL(gridlens_diagnoser_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_diagnoser_with_threshold(loaded, 0.3, &wary, &failure));
    CALL(gridlens_diagnoser_retain(wary, &retained, &failure));
    CALL(gridlens_diagnoser_predict(retained, numbers, of.n_rows, of.n_cols + 1, output, N_NUMBERS, control, &failure));
    result(output, of.n_rows * of.n_classes * sizeof *output);
    static double strangeness[N_NUMBERS];
    CALL(gridlens_diagnoser_unknown(retained, numbers, of.n_rows, of.n_cols + 1, output, of.n_classes, strangeness,
                                    N_NUMBERS, NULL, 0, control, &failure));
    result(strangeness, of.n_rows * sizeof *strangeness);
    CALL(gridlens_diagnoser_explain(fitted, numbers, 2, of.n_cols, labels, output, N_NUMBERS, control, &failure));

    static gridlens_diagnoser_signal signals[N_NAMES];
    gridlens_diagnoser_info info;
    CALL(gridlens_diagnoser_signals(loaded, signals, N_NAMES, sizeof *signals, &failure));
    CALL(gridlens_diagnoser_describe(loaded, &info, sizeof info, NULL, 0, &failure));
}

THREADED_LIFE(a_stacked_diagnoser) { fit_and_use((shape){60, 2, 2, GRIDLENS_DIAGNOSER_PRESET_STACK, 0, 0}); }
LIFE(a_published_diagnoser) { fit_and_use((shape){30, 2, 2, GRIDLENS_DIAGNOSER_PRESET_PUBLISHED, 0, 0}); }
LIFE(a_diagnoser_of_many_rows) { fit_and_use((shape){100000, 2, 2, GRIDLENS_DIAGNOSER_PRESET_SINGLE, 8, 16}); }
LIFE(a_diagnoser_of_many_columns) { fit_and_use((shape){40, N_NAMES - 1, 2, GRIDLENS_DIAGNOSER_PRESET_SINGLE, 1, 0}); }
LIFE(a_diagnoser_of_many_classes) { fit_and_use((shape){600, 1, 256, GRIDLENS_DIAGNOSER_PRESET_SINGLE, 2, 0}); }
LIFE(a_diagnoser_of_many_trees) { fit_and_use((shape){40, 1, 2, GRIDLENS_DIAGNOSER_PRESET_SINGLE, 10000, 2}); }
LIFE(a_diagnoser_of_a_wide_table) { fit_and_use((shape){12, 300, 2, GRIDLENS_DIAGNOSER_PRESET_SINGLE, 0, 1}); }

/* Columns 0 and 1 are measurements with gaps, and the others are categories of `n_values` each. */
static void fit_a_log(size_t n_rows, size_t n_cols, uint32_t n_values, uint32_t folds) {
    static int64_t groups[N_NUMBERS];
    static uint32_t sizes[N_NAMES];
    static double rows[N_NUMBERS];
    for (size_t at = 0; at < n_rows * n_cols; at++) {
        size_t row = at / n_cols, column = at % n_cols;
        sizes[column] = column < 2 ? 0 : n_values;
        rows[at] = column >= 2 ? (double)(row % 3 ? row % 2 : row % n_values) : at % 13 ? numbers[at] : NAN;
        groups[row] = (int64_t)(row * 7919 % n_rows / 3), labels[row] = row % 5 < 2;
    }
    HANDLE(diagnoser, fitted);
    HANDLE(diagnoser, loaded);
    BUFFER(saved);
    gridlens_diagnoser_options options;
    gridlens_diagnoser_options_init(&options, sizeof options);
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE, options.rounds = 2, options.folds = folds;
    CALL(gridlens_diagnoser_fit_table(rows, n_rows, n_cols, names, labels, NULL, groups, groups, sizes, NULL, names, 2,
                                      &options, &fitted, control, &failure));
    CALL(gridlens_diagnoser_save(fitted, &saved, &failure));
    result(saved.data, saved.len);
    CALL(gridlens_diagnoser_load(saved.data, saved.len, &loaded, &failure));
    double code;
    gridlens_diagnoser_runs runs[2];
    CALL(gridlens_diagnoser_category_code(loaded, 2, "1.0", &code, &failure));
    CALL(gridlens_diagnoser_class_runs(loaded, runs, 2, sizeof *runs, &failure));
    result(&code, sizeof code);
}

THREADED_LIFE(a_diagnoser_of_a_log) { fit_a_log(60, 3, 4, GRIDLENS_FOLDS_TIME); }
LIFE(a_diagnoser_of_many_groups_and_values) { fit_a_log(200000, 3, 40000, GRIDLENS_FOLDS_GROUP); }
LIFE(a_diagnoser_of_many_categories) { fit_a_log(40, 2000, 2, GRIDLENS_FOLDS_ORDER); }

/* The text is made once, as a life is lived many times. */
static void import_and_use(peer_text *file, peer_text (*write)(peer_shape), peer_shape of) {
    if (!file->data) *file = write(of);
    HANDLE(diagnoser, imported);
    HANDLE(diagnoser, loaded);
    BUFFER(saved);
    CALL(gridlens_diagnoser_import(file->data, file->len, names, of.n_cols, names, 2, 0, &imported, control, &failure));
    CALL(gridlens_diagnoser_save(imported, &saved, &failure));
    CALL(gridlens_diagnoser_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_diagnoser_predict(loaded, numbers, 3, of.n_cols, output, N_NUMBERS, control, &failure));
    result(output, 6 * sizeof *output);
}

#define IMPORT_LIFE(name, write, ...) \
    LIFE(name) { \
        static peer_text file; \
        import_and_use(&file, write, (peer_shape){__VA_ARGS__}); \
    }
IMPORT_LIFE(an_import_of_many_trees, lightgbm_text, 6000, 2, 2, 0)
IMPORT_LIFE(an_import_of_many_leaves_and_columns, xgboost_text, 1, 40000, N_NAMES, 0)
IMPORT_LIFE(an_import_of_many_codes, lightgbm_text, 2, 4, 2, 1200000)
IMPORT_LIFE(an_import_of_many_names, xgboost_text, 2, 2, 1, 20000)
