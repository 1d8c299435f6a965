/* A trial asks the library for `n` of something that docs/limits.md limits. */
#ifndef TRIALS_H
#define TRIALS_H

#include <gridlens.h>

typedef struct trial {
    const char *words;
    /* Runs in a process of its own, so it frees nothing. */
    gridlens_status (*run)(size_t n);
} trial;

/* Ended by an entry of NULLs. */
extern const trial trials[];

/* The size that the manual states, and what to pass to the call that is tried. */
extern size_t stated;
extern gridlens_control *control;
extern gridlens_error error;

/* Caps memory and time from here on. A trial does this just before the call that meets its limit. */
void cap(void);

#endif
