/* A simulated home, for the lives of disaggregation models and their streams. */
#ifndef HOME_H
#define HOME_H

#include "life.h"

enum { HOME_SAMPLES = 1 << 17 };
extern double mains[HOME_SAMPLES];

/* Fills `mains`, and fits a model to its first `n` minutes. */
void fit_home(size_t n, size_t n_appliances, uint32_t method, gridlens_fhmm **out);

#endif
