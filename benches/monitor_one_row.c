/* Pushes rows one call at a time, where Python's cost per call would hide the library's. */
#include <gridlens.h>

int push_one_by_one(const gridlens_monitor *monitor, const int64_t *times_ms, const double *rows, size_t n_rows,
                    size_t n_cols) {
    gridlens_monitor_stream *stream;
    gridlens_monitor_verdict verdict;
    int failed = gridlens_monitor_stream_new(monitor, &stream, NULL);
    for (size_t i = 0; i < n_rows; i++)
        failed |= gridlens_monitor_stream_push(stream, times_ms[i], rows + i * n_cols, n_cols, &verdict, sizeof verdict, NULL);
    gridlens_monitor_stream_free(stream);
    return failed;
}
