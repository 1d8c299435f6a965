/* Scores rows one at a time through each library's C API. Each returns the first status that is not 0. */
#include <gridlens.h>

typedef int (*lightgbm_fast_path)(void *config, const void *row, int64_t *len, double *out);

int gridlens_rows(const gridlens_diagnoser *model, const double *rows, size_t n_rows, size_t n_cols, double *out) {
    int status = 0;
    for (size_t row = 0; row < n_rows && !status; row++)
        status = gridlens_diagnoser_predict(model, rows + row * n_cols, 1, n_cols, out + 2 * row, 2, NULL, NULL);
    return status;
}

int lightgbm_rows(lightgbm_fast_path predict, void *config, const double *rows, size_t n_rows, size_t n_cols,
                  double *out) {
    int status = 0;
    int64_t len;
    for (size_t row = 0; row < n_rows && !status; row++) status = predict(config, rows + row * n_cols, &len, out + row);
    return status;
}
