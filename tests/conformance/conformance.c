#include "conformance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FNV_START UINT64_C(0xCBF29CE484222325)
#define FNV_PRIME UINT64_C(0x100000001B3)

const char *golden_folder;
int n_passed, n_failed;
gridlens_error failure;

void check_every_job(gridlens_control *control) {
    check_resample(control);
    check_fhmm(control);
    check_adaptation(control);
    check_energy(control);

    check_monitor(control);

    check_iforest(control);
    check_profile(control);
    check_orders(control);

    check_diagnosis(control);

    check_codec(control);
}

golden_file golden_read(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", golden_folder, name);
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) perror(path), exit(1);
    golden_file read = {NULL, (size_t)ftell(file)};
    rewind(file);
    read.data = malloc(read.len);
    if (!read.data || fread(read.data, 1, read.len, file) != read.len) perror(path), exit(1);
    fclose(file);
    return read;
}

int expect(int holds, const char *what) {
    if (holds) n_passed++;
    else n_failed++, printf("FAILED: %s\n", what);
    return holds;
}

int expect_ok(gridlens_status status, const char *call) {
    if (expect(status == GRIDLENS_OK, call)) return 1;
    printf("  status %d: %s\n", (int)status, failure.message);
    return 0;
}

int expect_hash(uint64_t found, uint64_t recorded, const char *what) {
    if (expect(found == recorded, what)) return 1;
    printf("  the hash is 0x%08lX%08lX\n", (unsigned long)(found >> 32), (unsigned long)(found & UINT32_MAX));
    return 0;
}

uint64_t hash_bytes(const void *bytes, size_t len) {
    uint64_t hash = FNV_START;
    for (size_t i = 0; i < len; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return hash;
}

uint64_t hash_doubles(const double *values, size_t n) {
    const uint64_t infinity = UINT64_C(0x7FF0000000000000), quiet_nan = UINT64_C(0x7FF8000000000000);
    uint64_t hash = FNV_START;
    for (size_t i = 0; i < n; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        if ((bits & INT64_MAX) > infinity) bits = quiet_nan;
        for (int shift = 0; shift < 64; shift += 8) hash = (hash ^ (bits >> shift & 0xFF)) * FNV_PRIME;
    }
    return hash;
}

uint32_t random_below(uint64_t *state, uint32_t n) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * n >> 32);
}
