#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "conformance.h"

/* Long enough for two threads. The golden streams were saved after the first SAVED_AT readings. */
enum { N = 9000, WIDTH = 3, CELLS = N * WIDTH, GAP_START = 700, GAP_END = 720, SAVED_AT = 500, PERIOD_MS = 60000 };
static double mains[N], watts[CELLS], on[CELLS];
static int64_t times[N];

/* The same series as in tests/fhmm/golden.rs. */
static void simulate(void) {
    for (int t = 0; t < N; t++) {
        int phase = t % 251, dishwasher = phase < 200 ? 0 : phase >= 212 && phase < 229 ? 1900 : 80;
        int total = 90 + t * t % 7 + (t % 61 < 22 ? 130 : 0) + (t % 173 > 169 ? 2700 : 0) + (t % 419 > 330 ? 260 : 0);
        mains[t] = t >= GAP_START && t < GAP_END ? NAN : (double)(total + dishwasher);
    }
}

static gridlens_fhmm *load(const char *method) {
    char name[64];
    snprintf(name, sizeof name, "fhmm/%s.model", method);
    golden_file file = golden_read(name);
    gridlens_fhmm *model;
    EXPECT_OK(gridlens_fhmm_load(file.data, file.len, &model, &failure));
    free(file.data);
    return model;
}

static void check_batch(const char *method, uint64_t watts_hash, uint64_t on_hash, gridlens_control *control) {
    gridlens_fhmm *model = load(method);
    if (EXPECT_OK(gridlens_fhmm_decode_details(model, mains, N, PERIOD_MS, watts, CELLS, NULL, 0, on, CELLS, NULL,
                                               control, &failure))) {
        expect_hash(hash_doubles(watts, CELLS), watts_hash, "a disaggregation model gives the recorded power");
        expect_hash(hash_doubles(on, CELLS), on_hash, "a disaggregation model gives the recorded probabilities");
    }
    gridlens_fhmm_free(model);
}

static void check_stream(const char *method, uint64_t watts_hash) {
    char name[64];
    snprintf(name, sizeof name, "fhmm/%s.stream", method);
    golden_file file = golden_read(name);
    gridlens_fhmm *model = load(method);
    gridlens_fhmm_stream *stream;
    gridlens_status status = gridlens_fhmm_stream_load(model, file.data, file.len, &stream, &failure);
    gridlens_fhmm_free(model);
    free(file.data);

    size_t n_rows = 0;
    for (int t = SAVED_AT; t < N && !status; t++)
        status = gridlens_fhmm_stream_push(stream, (int64_t)t * PERIOD_MS, mains[t], &failure);
    if (expect_ok(status, "a saved stream goes on") && EXPECT_OK(gridlens_fhmm_stream_flush(stream, &failure)) &&
        EXPECT_OK(gridlens_fhmm_stream_take(stream, times, N, watts, CELLS, NULL, 0, NULL, 0, &n_rows, &failure))) {
        expect(n_rows == N - (GAP_END - GAP_START), "a stream settles every sample that was present");
        expect_hash(hash_doubles(watts, n_rows * WIDTH), watts_hash, "a saved stream gives the recorded power");
    }
    gridlens_fhmm_stream_free(stream);
}

/* A code is a gap, in a batch and in a stream. The stream also drops a stamp in the future, and restarts once its clock
 * has been a year behind for 33 readings. */
static void check_faults(gridlens_control *control) {
    enum { SHORT = 300, CODE = 40, FUTURE = 80, SET_BACK = 200, SHORT_CELLS = SHORT * WIDTH };
    const int64_t year_ms = 365 * INT64_C(86400000);
    static double given[SHORT];
    gridlens_fhmm *model = load("edges");
    uint64_t hashes[2] = {0, 1};
    for (int is_code = 0; is_code < 2; is_code++) {
        for (int t = 0; t < SHORT; t++) given[t] = t != CODE ? mains[t] : is_code ? 65535 : NAN;
        if (EXPECT_OK(gridlens_fhmm_decode(model, given, SHORT, PERIOD_MS, watts, CELLS, control, &failure)))
            hashes[is_code] = hash_doubles(watts, SHORT_CELLS);
    }
    size_t count;
    if (EXPECT_OK(gridlens_fhmm_screen(model, given, SHORT, NULL, 0, &count, &failure)))
        expect(count == 1 && hashes[0] == hashes[1], "a code in mains is decoded as a gap");

    gridlens_fhmm_stream *stream;
    if (EXPECT_OK(gridlens_fhmm_stream_new(model, NULL, NULL, &stream, &failure))) {
        int refused = 0;
        for (int t = 0; t < SHORT; t++) {
            int64_t time_ms = (int64_t)t * PERIOD_MS + year_ms * (t == FUTURE) - year_ms * (t >= SET_BACK);
            refused += gridlens_fhmm_stream_push(stream, time_ms, given[t], NULL) != GRIDLENS_OK;
        }
        EXPECT_OK(gridlens_fhmm_stream_flush(stream, &failure));
        expect(refused == 32 && gridlens_fhmm_stream_restart_count(stream) == 1 &&
                   gridlens_fhmm_stream_impossible_count(stream) == 2 &&
                   gridlens_fhmm_stream_waiting_count(stream) == SHORT - 32 - 1,
               "a stream gets over a code, a stamp in the future and a clock that is set back");
    }
    gridlens_fhmm_stream_free(stream);
    gridlens_fhmm_free(model);
}

/* An hour of 4 kW. One appliance draws 2 kW throughout and is estimated at 1; one runs for ten minutes, unnoticed. */
static void check_summaries(void) {
    enum { HOUR = 60, WIDE = WIDTH + 1 };
    static double total[HOUR], truth[HOUR * WIDE], estimate[HOUR * WIDE];
    static gridlens_fhmm_usage usage[WIDE];
    for (size_t t = 0; t < HOUR; t++) {
        total[t] = 4000, truth[t * WIDE] = INFINITY, truth[t * WIDE + 1] = 2000, truth[t * WIDE + 2] = t < 10 ? 3000 : 0;
        estimate[t * WIDE] = NAN, estimate[t * WIDE + 1] = 1000;
    }
    gridlens_fhmm *model = load("edges"), *bound;
    const char *names[WIDE] = {"sauna"};
    for (size_t column = 0; column < WIDTH; column++) names[column + 1] = gridlens_fhmm_appliance_name(model, column);
    gridlens_fhmm_scores scores[WIDE];
    gridlens_fhmm_means means;
    gridlens_fhmm_mains_usage all;
    if (EXPECT_OK(gridlens_fhmm_bind(model, names, WIDE, &bound, &failure)) &&
        EXPECT_OK(gridlens_fhmm_evaluate(bound, truth, estimate, HOUR, scores, WIDE, sizeof *scores, &failure)) &&
        EXPECT_OK(gridlens_fhmm_mean_scores(bound, scores, WIDE, sizeof *scores, &means, sizeof means, &failure)) &&
        EXPECT_OK(gridlens_fhmm_breakdown(bound, total, estimate, HOUR, &all, sizeof all, usage, WIDE, sizeof *usage,
                                          &failure))) {
        expect(means.n_appliances == 1 && means.nmae == 0.5 && means.f1 == 1, "the means leave out what hardly ran");
        expect(all.kwh == 4 && all.other_kwh == 3 && usage[1].kwh == 1 && usage[1].share == 0.25,
               "the energy of mains is split into appliances and other load");
    }
    gridlens_fhmm_free(bound);
    gridlens_fhmm_free(model);
}

void check_fhmm(gridlens_control *control) {
    simulate();
    check_batch("edges", UINT64_C(0x4AEC5766592C156D), UINT64_C(0xF476C439A374CE58), control);
    check_batch("refined", UINT64_C(0xE72278795450C6CD), UINT64_C(0xF476C439A374CE58), control);
    check_batch("levels", UINT64_C(0xC1A811ACB8C76A75), UINT64_C(0x72E19CAAC3C45645), control);
    check_stream("refined", UINT64_C(0x1C27EF1FE089CCAD));
    check_stream("levels", UINT64_C(0x0CF3AF64C020C655));
    check_faults(control);
    check_summaries();
}
