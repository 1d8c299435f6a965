/* Every job gives its recorded bits whatever the host has done to its thread, and leaves that as it was. */
#define _GNU_SOURCE
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>

#include "jobs.h"

#ifdef __x86_64__
#include <xmmintrin.h>
/* Flush to zero, and take subnormal inputs as zero. */
#define FLUSH_BITS 0x8040u
#define FLUSH_TO_ZERO() _mm_setcsr(_mm_getcsr() | FLUSH_BITS)
#define FLUSHES_TO_ZERO() ((_mm_getcsr() & FLUSH_BITS) == FLUSH_BITS)
#else
#define FLUSH_BITS (1u << 24)
#define FLUSH_TO_ZERO() __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | FLUSH_BITS)
#define FLUSHES_TO_ZERO() ((__builtin_aarch64_get_fpcr() & FLUSH_BITS) != 0)
#endif

static void *check_with_other_float_modes(void *control) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
    fesetround(FE_UPWARD);
    FLUSH_TO_ZERO();
    const int traps = fegetexcept();
    check_every_job(NULL);
    check_every_job(control);
    expect(fegetexcept() == traps && fegetround() == FE_UPWARD && FLUSHES_TO_ZERO(), "the host's float modes are kept");
    return NULL;
}

void hostile_state_is_harmless(void) {
    expect(setlocale(LC_ALL, "de_DE.UTF-8") && *localeconv()->decimal_point == ',', "a decimal-comma locale is installed");
    gridlens_control *control;
    EXPECT_OK(gridlens_control_new(2, &control, &failure));
    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 64 << 10);
    expect(!pthread_create(&thread, &small_stack, check_with_other_float_modes, control) && !pthread_join(thread, NULL),
           "a thread with a 64 KiB stack runs");
    gridlens_control_free(control);

    const int64_t times[] = {0, 0};
    const double values[] = {1.5, 2.5};
    gridlens_resample(times, values, 2, 0, 1000, NULL, NULL, 0, &failure);
    expect(strstr(failure.message, "1.5 and 2.5") != NULL, "messages keep their decimal point");
    setlocale(LC_ALL, "C");
}
