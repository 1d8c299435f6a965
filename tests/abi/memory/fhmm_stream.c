#include "home.h"

/* Pushes `n` readings and takes no rows until the end, so that they all wait. */
static void push_and_restore(uint32_t method, int64_t n, uint32_t live_only) {
    HANDLE(fhmm, model);
    HANDLE(fhmm_stream, stream);
    HANDLE(fhmm_stream, loaded);
    BUFFER(saved);
    fit_home(method == GRIDLENS_FHMM_METHOD_REFINED ? 3000 : 600, 2, method, &model);
    gridlens_fhmm_stream_options options;
    gridlens_fhmm_stream_options_init(&options, sizeof options);
    options.live_only = live_only;
    CALL(gridlens_fhmm_stream_new(model, NULL, &options, &stream, &failure));
    for (int64_t t = 0; t < n; t++) CALL(gridlens_fhmm_stream_push(stream, t * MINUTE_MS, mains[t], &failure));
    CALL(gridlens_fhmm_stream_live(stream, NULL, output, 2, NULL, 0, NULL, 0, &failure));
    result(output, 2 * sizeof *output);
    CALL(gridlens_fhmm_stream_save(stream, &saved, &failure));
    CALL(gridlens_fhmm_stream_load(model, saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_fhmm_stream_flush(loaded, &failure));
    if (!live_only) {
        static int64_t times_ms[HOME_SAMPLES];
        size_t n_rows;
        CALL(gridlens_fhmm_stream_take(loaded, times_ms, HOME_SAMPLES, output, N_NUMBERS, NULL, 0, NULL, 0, &n_rows,
                                       &failure));
        result(output, 2 * n_rows * sizeof *output);
    }
    CHANGE(gridlens_fhmm_stream_reset(stream, &failure));
    CALL(gridlens_fhmm_stream_push(stream, 0, mains[0], &failure));
}

LIFE(a_live_stream) { push_and_restore(GRIDLENS_FHMM_METHOD_EDGES, 100, 1); }
LIFE(an_edge_stream) { push_and_restore(GRIDLENS_FHMM_METHOD_EDGES, 40000, 0); }
LIFE(a_level_stream) { push_and_restore(GRIDLENS_FHMM_METHOD_LEVELS, 40000, 0); }
LIFE(a_refined_stream) { push_and_restore(GRIDLENS_FHMM_METHOD_REFINED, 3000, 0); }
