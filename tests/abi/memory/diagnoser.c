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
