#include "life.h"

LIFE(a_control_is_made) {
    HANDLE(control, made);
    CALL(gridlens_control_new(3, &made, &failure));
}

LIFE(readings_are_resampled) {
    enum { N = 100000 };
    static int64_t times_ms[N];
    static uint8_t impossible[N];
    size_t count;
    /* Out of order, so that they must be sorted. */
    for (int64_t at = 0; at < N; at++) times_ms[at] = (at ^ 1) * 20000;
    CALL(gridlens_resample(times_ms, numbers, N, 0, MINUTE_MS, NULL, output, N / 3, &failure));
    CALL(gridlens_screen(times_ms, numbers, N, NULL, impossible, N, &count, &failure));
    result(output, N / 3 * sizeof *output);
}
