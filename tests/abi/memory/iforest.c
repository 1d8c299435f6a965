#include "life.h"

static void fit_and_use(size_t n_rows, size_t n_cols, uint32_t trees, uint32_t sample_rows) {
    enum { FEW = 40 };
    HANDLE(iforest, fitted);
    HANDLE(iforest, loaded);
    HANDLE(iforest, bound);
    HANDLE(iforest, calibrated);
    HANDLE(iforest, retained);
    BUFFER(saved);
    gridlens_iforest_options options;
    gridlens_iforest_options_init(&options, sizeof options);
    options.trees = trees, options.sample_rows = sample_rows;
    CALL(gridlens_iforest_fit(numbers, n_rows, n_cols, names, &options, &fitted, control, &failure));
    CALL(gridlens_iforest_bind(fitted, names, n_cols + 1, &bound, &failure));
    CALL(gridlens_iforest_save(bound, &saved, &failure));
    CALL(gridlens_iforest_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_iforest_retain(loaded, &retained, &failure));
    CALL(gridlens_iforest_calibrate(fitted, numbers, n_rows, n_cols, 0.1, &calibrated, control, &failure));
    CALL(gridlens_iforest_score(retained, numbers, n_rows, n_cols + 1, output, N_NUMBERS, control, &failure));
    result(output, n_rows * sizeof *output);

    gridlens_iforest_verdict verdicts[FEW];
    gridlens_iforest_total total;
    static gridlens_iforest_blame blame[N_NAMES];
    CALL(gridlens_iforest_judge(calibrated, numbers, FEW, n_cols, verdicts, FEW, sizeof *verdicts, NULL, &failure));
    CALL(gridlens_iforest_totals(calibrated, verdicts, FEW, sizeof *verdicts, &total, sizeof total, blame, N_NAMES,
                                 sizeof *blame, &failure));
    CALL(gridlens_iforest_explain(calibrated, numbers, FEW, n_cols, output, N_NUMBERS, NULL, &failure));
    CALL(gridlens_iforest_ranges(calibrated, output, N_NUMBERS, &failure));
    result(&total, sizeof total);
}

THREADED_LIFE(a_small_forest) { fit_and_use(100, 3, 50, 32); }
LIFE(a_forest_of_many_rows) { fit_and_use(50000, 1, 2, 30000); }
LIFE(a_forest_of_many_columns) { fit_and_use(40, N_NAMES - 1, 2, 16); }
LIFE(a_forest_of_many_trees) { fit_and_use(40, 2, 4096, 8); }

LIFE(a_forest_is_imported) {
    enum { TREES = 4096, NODES = 3 * TREES };
    static int64_t sizes[TREES], left[NODES], right[NODES], columns[NODES], rows[NODES];
    for (size_t at = 0; at < NODES; at++) {
        const int is_root = at % 3 == 0;
        sizes[at / 3] = 3, left[at] = is_root ? 1 : -1, right[at] = is_root ? 2 : -1, rows[at] = is_root ? 8 : 4;
    }
    HANDLE(iforest, forest);
    CALL(gridlens_iforest_from_trees(sizes, TREES, left, right, columns, numbers, rows, NULL, NODES, NULL, N_NAMES, 8,
                                     0.6, 0,
                                     &forest, &failure));
}
