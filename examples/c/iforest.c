/* Learns what ordinary transformer readings look like, then judges new ones as they arrive.
 *
 *     gridlens sample demo && ./iforest demo
 */
#include "common.h"

enum { N_COLS = 5 };

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "iforest SAMPLE_FOLDER");

    /* Fit once, and keep the bytes. `gridlens iforest fit` writes the same ones. */
    table history = read_table(argv[1], "iforest/history.csv");
    double *rows = numbers(&history, 1, N_COLS);
    gridlens_iforest *fitted;
    gridlens_buffer file;
    CHECK(gridlens_iforest_fit(rows, history.n_rows, N_COLS, history.names + 1, NULL, &fitted, NULL, &error));
    CHECK(gridlens_iforest_save(fitted, &file, &error));
    gridlens_iforest_free(fitted);
    free(rows);
    free_table(&history);

    /* In service: load the bytes, and say in which order the columns will come. */
    table today = read_table(argv[1], "iforest/today.csv");
    gridlens_iforest *loaded, *forest;
    CHECK(gridlens_iforest_load(file.data, file.len, &loaded, &error));
    CHECK(gridlens_iforest_bind(loaded, today.names + 1, N_COLS, &forest, &error));
    gridlens_iforest_free(loaded);
    gridlens_buffer_free(&file);

    printf("%zu simulated readings; a score above %.3f is an anomaly\n", today.n_rows, gridlens_iforest_threshold(forest));
    printf("%-12s %-6s %-13s %-13s %s\n", "transformer", "score", "because", "of", "planted");
    rows = numbers(&today, 1, N_COLS);
    for (size_t i = 0; i < today.n_rows; i++) {
        gridlens_iforest_verdict verdict;
        CHECK(gridlens_iforest_judge(forest, rows + i * N_COLS, 1, N_COLS, &verdict, 1, sizeof verdict, NULL, &error));
        if (!verdict.anomaly) continue;
        const char **cells = today.cells + i * today.n_cols;
        printf("%-12s %-6.3f %-13s %-13s %s\n", cells[0], verdict.score,
               verdict.reason == GRIDLENS_IFOREST_REASON_OUT_OF_RANGE ? "out of range" : "high score",
               gridlens_iforest_column_name(forest, (size_t)verdict.column), cells[column(&today, "planted")]);
    }

    gridlens_iforest_free(forest);
    free(rows);
    free_table(&today);
    return 0;
}
