/* Scores rows one call at a time, where Python's cost per call would hide the library's. */
#include <gridlens.h>

int score_one_by_one(const gridlens_iforest *forest, const double *rows, size_t n_rows, size_t n_cols, double *scores) {
    int failed = 0;
    for (size_t i = 0; i < n_rows; i++)
        failed |= gridlens_iforest_score(forest, rows + i * n_cols, 1, n_cols, scores + i, 1, NULL, NULL);
    return failed;
}
