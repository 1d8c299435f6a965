#include "../table.h"

ROWS(iforest) {
    enum { N = 40 };
    static double rows[N * 2], out[N * 2];
    static gridlens_iforest_verdict verdicts[N];
    for (int i = 0; i < N * 2; i++) rows[i] = i * i % 17;
    const char *names[] = {"volts", "amps"}, *wider[] = {"amps", "hertz", "volts"};
    gridlens_iforest *model = NULL, *made = NULL;
#define FREE_MADE (gridlens_iforest_free(made), made = NULL)

    gridlens_iforest_options options;
    OPTIONS_INIT(gridlens_iforest_options_init, options);
    options.trees = 5;
    ROW(gridlens_iforest_fit(DOUBLES(rows, N * 2), LEN(N), LEN(2), OPT_NAMES(names, 2), OPTIONS(&options), PTR(&made),
                             OPT(NULL), ERR),
        FREE_MADE);
    MUST(gridlens_iforest_fit(rows, N, 2, names, &options, &model, NULL, NULL));

    const int64_t sizes[] = {3}, left[] = {1, -1, -1}, right[] = {2, -1, -1}, column[] = {1, -2, -2};
    const int64_t node_rows[] = {4, 3, 1};
    const double split_at[] = {0.5, -2, -2};
    const uint8_t missing_left[] = {1, 0, 0};
    /* A split at infinity is valid: scikit-learn uses one to set missing values apart. */
    ROW(gridlens_iforest_from_trees(TIMES(sizes, 1), LEN(1), TIMES(left, 3), TIMES(right, 3), TIMES(column, 3),
                                    PTR(split_at), TIMES(node_rows, 3), OPT_BYTES(missing_left), LEN(3),
                                    OPT_NAMES(names, 2), LEN(2), NUM(4), REAL(0.6),
                                    CONSTANT(GRIDLENS_IFOREST_SINGLE_PRECISION), PTR(&made), ERR),
        FREE_MADE);
    ROW(gridlens_iforest_calibrate(PTR(model), DOUBLES(rows, N * 2), LEN(N), LEN(2), REAL(0.1), PTR(&made), OPT(NULL),
                                   ERR),
        FREE_MADE);
    ROW(gridlens_iforest_bind(PTR(model), NAMES(wider, 3), LEN(3), PTR(&made), ERR), FREE_MADE);
    ROW(gridlens_iforest_retain(PTR(model), PTR(&made), ERR), FREE_MADE);

    gridlens_buffer file = {NULL, 0};
    ROW(gridlens_iforest_save(PTR(model), PTR(&file), ERR), gridlens_buffer_free(&file));
    MUST(gridlens_iforest_save(model, &file, NULL));
    ROW(gridlens_iforest_load(BYTES(file.data), LEN(file.len), PTR(&made), ERR), FREE_MADE);
    gridlens_buffer_free(&file);

    GETTER(gridlens_iforest_column_count(PTR(model)));
    GETTER(gridlens_iforest_column_name(PTR(model), NUM(1)));
    GETTER(gridlens_iforest_threshold(PTR(model)));
    GETTER(gridlens_iforest_impossible_count(PTR(model)));
    ROW(gridlens_iforest_ranges(PTR(model), PTR(out), LEN(4), ERR), (void)0);
    ROW(gridlens_iforest_score(PTR(model), DOUBLES(rows, N * 2), LEN(N), LEN(2), PTR(out), LEN(N), OPT(NULL), ERR),
        (void)0);
    ROW(gridlens_iforest_judge(PTR(model), DOUBLES(rows, N * 2), LEN(N), LEN(2), PTR(verdicts), LEN(N),
                               LEN(sizeof *verdicts), OPT(NULL), ERR),
        (void)0);
    static gridlens_iforest_total total;
    gridlens_iforest_blame blame[2];
    MUST(gridlens_iforest_judge(model, rows, N, 2, verdicts, N, sizeof *verdicts, NULL, NULL));
    ROW(gridlens_iforest_totals(PTR(model), PTR(verdicts), LEN(N), LEN(sizeof *verdicts), PTR(&total), LEN(sizeof total),
                                PTR(blame), LEN(2), LEN(sizeof *blame), ERR),
        (void)0);
    ROW(gridlens_iforest_explain(PTR(model), DOUBLES(rows, N * 2), LEN(N), LEN(2), PTR(out), LEN(N * 2), OPT(NULL), ERR),
        (void)0);
    gridlens_iforest_free(model);
    FREE(gridlens_iforest_free);
}
