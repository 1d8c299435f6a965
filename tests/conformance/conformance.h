/* What the conformance checks share. They are plain C99 and use the public header alone.
 *
 * A check loads golden files, runs them on input that it builds with integer arithmetic, and compares the bits of the
 * result with a recorded hash. Checks are also run with floating-point traps on and with other rounding modes, so they
 * do no inexact arithmetic of their own, and never order-compare a NaN.
 */
#ifndef CONFORMANCE_H
#define CONFORMANCE_H

#include <gridlens.h>

/* The folder of golden files, and the count of expectations so far. */
extern const char *golden_folder;
extern int n_passed, n_failed;
/* The error to pass to every call. */
extern gridlens_error failure;

/* A whole golden file, such as "iforest/forest.model". Free `data` with free(). */
typedef struct golden_file {
    uint8_t *data;
    size_t len;
} golden_file;
golden_file golden_read(const char *name);

/* Each counts one expectation, says so if it does not hold, and returns whether it does. */
int expect(int holds, const char *what);
#define EXPECT_OK(call) expect_ok((call), #call)
int expect_ok(gridlens_status status, const char *call);
int expect_hash(uint64_t found, uint64_t recorded, const char *what);

/* FNV-1a. Doubles are hashed as little-endian bits, and every NaN alike. */
uint64_t hash_bytes(const void *bytes, size_t len);
uint64_t hash_doubles(const double *values, size_t n);

/* A whole number below `n`, from a generator whose state the check keeps. */
uint32_t random_below(uint64_t *state, uint32_t n);

/* One for each job. `control` is NULL, or asks for several threads: the results must not differ. */
void check_resample(gridlens_control *control);
void check_fhmm(gridlens_control *control);
void check_adaptation(gridlens_control *control);
void check_monitor(gridlens_control *control);
void check_energy(gridlens_control *control);
void check_iforest(gridlens_control *control);
void check_profile(gridlens_control *control);
void check_orders(gridlens_control *control);
void check_diagnosis(gridlens_control *control);
void check_codec(gridlens_control *control);
void check_codec_streams(gridlens_control *control);
void check_every_job(gridlens_control *control);

#endif
