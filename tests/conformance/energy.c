#include <math.h>
#include <stdlib.h>

#include "conformance.h"

/* Ten days of quarter hours, billed in two periods. */
enum { N = 960, WIDTH = 2, CELLS = N * WIDTH, PERIOD_MS = 900000, PERIODS = 2, SPLIT = 500 };
static double mains[N], truth[CELLS], celsius[N], watts[CELLS];

static void simulate(void) {
    uint64_t state = 15;
    for (size_t t = 0; t < N; t++) {
        const uint32_t warmth = (uint32_t)(t % 96 / 8 + t / 96 % 4 * 3);
        const uint32_t pump = random_below(&state, 24) > warmth ? 900 + random_below(&state, 200) : 0;
        const uint32_t fridge = t % 5 < 2 ? 110 : 0;
        celsius[t] = warmth, truth[t * WIDTH] = pump, truth[t * WIDTH + 1] = fridge;
        mains[t] = t >= 300 && t < 310 ? NAN : (double)(80 + pump + fridge + random_below(&state, 150));
    }
}

static uint64_t hash_energies(const gridlens_fhmm_kwh *energies, size_t n) {
    double values[3 * PERIODS * WIDTH];
    for (size_t at = 0; at < n; at++) {
        values[3 * at] = energies[at].kwh;
        values[3 * at + 1] = energies[at].low_kwh;
        values[3 * at + 2] = energies[at].high_kwh;
    }
    return hash_doubles(values, 3 * n);
}

/* A stream that is saved and loaded on the way must end with the batch's very totals. */
static void check_totals(const gridlens_fhmm *model, uint64_t batch_hash) {
    gridlens_fhmm_stream *stream = NULL;
    gridlens_status status = gridlens_fhmm_stream_new(model, NULL, NULL, &stream, &failure);
    if (!status) status = gridlens_fhmm_stream_end_period(stream, SPLIT * (int64_t)PERIOD_MS, &failure);
    for (int t = 0; t < N && !status; t++) {
        status = gridlens_fhmm_stream_push_inputs(stream, t * (int64_t)PERIOD_MS, mains[t], &celsius[t], 1, &failure);
        gridlens_buffer saved = {NULL, 0};
        if (t != 850 || status || (status = gridlens_fhmm_stream_save(stream, &saved, &failure))) continue;
        gridlens_fhmm_stream_free(stream);
        status = gridlens_fhmm_stream_load(model, saved.data, saved.len, &stream, &failure);
        gridlens_buffer_free(&saved);
    }
    gridlens_fhmm_bill bill;
    gridlens_fhmm_kwh energies[PERIODS * WIDTH];
    if (expect_ok(status, "a stream takes inputs") && EXPECT_OK(gridlens_fhmm_stream_flush(stream, &failure)) &&
        EXPECT_OK(gridlens_fhmm_stream_energy(stream, GRIDLENS_FHMM_PERIOD_ENDED, &bill, sizeof bill, energies, WIDTH,
                                              sizeof *energies, &failure)) &&
        EXPECT_OK(gridlens_fhmm_stream_energy(stream, GRIDLENS_FHMM_PERIOD_RUNNING, &bill, sizeof bill, energies + WIDTH,
                                              WIDTH, sizeof *energies, &failure)))
        expect_hash(hash_energies(energies, sizeof energies / sizeof *energies), batch_hash,
                    "a stream's totals are a batch's");
    gridlens_fhmm_stream_free(stream);
}

/* The model is trained here, so the hashes hold the networks' training to the same bits too. */
void check_energy(gridlens_control *control) {
    static const char *const names[WIDTH] = {"heat pump", "fridge"}, *const input_names[] = {"temperature"};
    const int64_t start_ms = 0, split_ms = SPLIT * (int64_t)PERIOD_MS;
    const int64_t periods_ms[] = {0, split_ms, split_ms, N * (int64_t)PERIOD_MS};
    simulate();
    gridlens_fhmm_options options;
    gridlens_fhmm_options_init(&options, sizeof options);
    options.steps = 6;
    gridlens_fhmm *model = NULL;
    gridlens_fhmm_bill bills[PERIODS];
    gridlens_fhmm_kwh energies[PERIODS * WIDTH];
    const size_t n_energies = sizeof energies / sizeof *energies;
    if (EXPECT_OK(gridlens_fhmm_fit_inputs(mains, truth, celsius, N, WIDTH, names, 1, input_names, PERIOD_MS, NULL, 0,
                                           &start_ms, NULL, NULL, &options, &model, control, &failure)) &&
        EXPECT_OK(gridlens_fhmm_decode_inputs(model, mains, celsius, N, 1, start_ms, PERIOD_MS, watts, CELLS, NULL, 0, NULL,
                                              0, NULL, control, &failure)) &&
        EXPECT_OK(gridlens_fhmm_energy(model, mains, celsius, N, 1, start_ms, PERIOD_MS, periods_ms, PERIODS, bills,
                                       PERIODS, sizeof *bills, energies, n_energies, sizeof *energies, control, &failure))) {
        expect_hash(hash_doubles(watts, CELLS), UINT64_C(0x179B63BAC54852A9),
                    "trained networks give the recorded power");
        expect_hash(hash_energies(energies, n_energies), UINT64_C(0xEC3FB040AAF947E0),
                    "they give the recorded energy");
        expect(bills[0].coverage < 1 && bills[1].coverage == 1, "a gap lowers the coverage of its period");
        check_totals(model, hash_energies(energies, n_energies));
    }
    gridlens_fhmm_free(model);
}
