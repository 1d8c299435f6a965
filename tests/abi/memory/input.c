/* The simulated input that lives share. */
#include <stdio.h>

#include "life.h"

double numbers[N_NUMBERS], output[N_NUMBERS];
uint8_t pixels[N_NUMBERS];
const char *names[N_NAMES];

__attribute__((constructor)) static void simulate(void) {
    static char texts[N_NAMES][100];
    uint64_t state = 1;
    for (size_t at = 0; at < N_NUMBERS; at++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        numbers[at] = 100 + (double)(state >> 40) / (1 << 18);
        pixels[at] = (uint8_t)(state >> 60);
    }
    for (size_t at = 0; at < N_NAMES; at++) {
        snprintf(texts[at], sizeof texts[at], "Signal %090zu", at);
        names[at] = texts[at];
    }
}
