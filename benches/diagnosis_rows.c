/* Scores rows one at a time through each library's C API, and returns the first status that is not 0. `out` has room
 * for a row's probabilities. */
#include <gridlens.h>
#include <stdio.h>

typedef int (*lightgbm_fast_path)(void *config, const void *row, int64_t *len, double *out);
typedef int (*xgboost_in_place)(void *booster, const char *array, const char *config, void *proxy, const uint64_t **shape,
                                uint64_t *dimensions, const float **out);

int gridlens_rows(const gridlens_diagnoser *model, int flags, const double *rows, size_t n_rows, size_t n_cols,
                  double *out) {
    const size_t n_classes = gridlens_diagnoser_class_count(model);
    int status = 0;
    double strangeness;
    int32_t unknown;
    for (const double *row = rows; row < rows + n_rows * n_cols && !status; row += n_cols) {
        status = gridlens_diagnoser_predict(model, row, 1, n_cols, out, n_classes, NULL, NULL);
        if (flags && !status)
            status = gridlens_diagnoser_unknown(model, row, 1, n_cols, out, n_classes, &strangeness, 1, &unknown, 1, NULL,
                                                NULL);
    }
    return status;
}

/* XGBoost has no path for one row. This is its fastest: in place, with one proxy matrix for all calls. */
int xgboost_rows(xgboost_in_place predict, void *booster, void *proxy, const double *rows, size_t n_rows, size_t n_cols,
                 double *out) {
    const char *config = "{\"type\":0,\"training\":false,\"iteration_begin\":0,\"iteration_end\":0,\"missing\":NaN,"
                         "\"strict_shape\":false,\"cache_id\":0}";
    int status = 0;
    for (size_t row = 0; row < n_rows && !status; row++) {
        char array[128];
        const uint64_t *shape;
        uint64_t dimensions;
        const float *found;
        snprintf(array, sizeof array, "{\"data\":[%zu,true],\"shape\":[1,%zu],\"typestr\":\"<f8\",\"version\":3}",
                 (size_t)(rows + row * n_cols), n_cols);
        status = predict(booster, array, config, proxy, &shape, &dimensions, &found);
        if (!status) *out = *found;
    }
    return status;
}

int lightgbm_rows(lightgbm_fast_path predict, void *config, const double *rows, size_t n_rows, size_t n_cols,
                  double *out) {
    int status = 0;
    int64_t len;
    for (size_t row = 0; row < n_rows && !status; row++) status = predict(config, rows + row * n_cols, &len, out);
    return status;
}
