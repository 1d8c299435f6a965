#include <stdio.h>
#include <stdlib.h>

#include "conformance.h"

enum { N = 9000, CELLS = N * 3, PERIOD_MS = 60000 };
static double mains[N], watts[CELLS];

/* The same series as in tests/fhmm/adaptation.rs. */
static void simulate(void) {
    for (int t = 0; t < N; t++) {
        int small = (t % 61 < 18 ? 190 : 0) + (t % 419 > 330 ? 260 : 0);
        mains[t] = 240 + t * t % 23 + small + (t % 173 > 169 ? 2400 : 0) + (t % 331 > 312 ? 2100 : 0);
    }
}

static golden_file read_adapted(const char *method, const char *extension) {
    char name[64];
    snprintf(name, sizeof name, "fhmm/adapted-%s.%s", method, extension);
    return golden_read(name);
}

static void check_power(const gridlens_fhmm *model, uint64_t hash, gridlens_control *control) {
    if (EXPECT_OK(gridlens_fhmm_decode(model, mains, N, PERIOD_MS, watts, CELLS, control, &failure)))
        expect_hash(hash_doubles(watts, CELLS), hash, "an adapted model gives the recorded power");
}

static void check_method(const char *method, uint64_t hash, gridlens_control *control) {
    golden_file whole = read_adapted(method, "model"), difference = read_adapted(method, "adaptation");
    gridlens_fhmm *model = NULL, *meter = NULL;
    if (EXPECT_OK(gridlens_fhmm_load(whole.data, whole.len, &model, &failure))) check_power(model, hash, control);
    if (EXPECT_OK(gridlens_fhmm_load_adaptation(model, difference.data, difference.len, &meter, &failure)))
        check_power(meter, hash, control);
    gridlens_fhmm_free(meter);
    gridlens_fhmm_free(model);
    free(difference.data);
    free(whole.data);
}

void check_adaptation(gridlens_control *control) {
    simulate();
    check_method("edges", UINT64_C(0x6C8324ECC283CF65), control);
    check_method("levels", UINT64_C(0x920506AAAFE72BEC), control);
}
