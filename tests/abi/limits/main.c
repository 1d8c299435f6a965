/* Tries each limit in the manual under a cap on memory and time. Usage: limits docs/limits.md [at]
 *
 * One past the limit must be refused in the manual's words, at little cost. With `at`, the limit itself is tried too:
 * the call must succeed, be refused memory, or still answer when it is cancelled.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trials.h"

enum { PAST_MEGABYTES = 16, PAST_SECONDS = 1, AT_MEGABYTES = 4000, AT_SECONDS = 15 };

size_t stated;
gridlens_control *control;
gridlens_error error;
static int is_past;

/* The timer's second signal finds no handler, and kills. */
static void cancel_once(int signal_number) {
    signal(signal_number, SIG_DFL);
    gridlens_control_cancel(control);
}

void cap(void) {
    size_t pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || fscanf(statm, "%zu", &pages) != 1) abort();
    const rlim_t most = pages * (size_t)getpagesize() + ((size_t)(is_past ? PAST_MEGABYTES : AT_MEGABYTES) << 20);
    const struct itimerval timer = {.it_value.tv_sec = is_past ? PAST_SECONDS : AT_SECONDS, .it_interval.tv_sec = 1};
    if (!is_past) signal(SIGPROF, cancel_once);
    if (setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) || setitimer(ITIMER_PROF, &timer, NULL)) abort();
}

static int holds(const trial *trial, size_t n) {
    is_past = n > stated;
    if (fork() == 0) {
        if (gridlens_control_new(1, &control, NULL)) abort();
        const gridlens_status status = trial->run(n);
        const int returned = !status || status == GRIDLENS_ERROR_OUT_OF_MEMORY || status == GRIDLENS_ERROR_CANCELLED;
        const int refused = status == GRIDLENS_ERROR_LIMIT_EXCEEDED && strstr(error.message, trial->words);
        if (status && !(is_past && refused)) printf("  status %d: %s\n", (int)status, error.message);
        _exit(!(is_past ? refused : returned));
    }
    int status = -1;
    struct rusage used;
    wait4(-1, &status, 0, &used);
    const double seconds = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    if (status) printf("FAILED with wait status %d: ", status);
    if (status || !is_past) printf("%zu %s: %.1f s, %ld MB\n", n, trial->words, seconds, used.ru_maxrss / 1000);
    return status == 0;
}

int main(int argc, char **argv) {
    FILE *manual = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!manual) return fprintf(stderr, "usage: limits docs/limits.md [at]\n"), 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    int n_tried = 0, n_failed = 0;
    for (char line[256], figure[32], words[128]; fgets(line, sizeof line, manual);) {
        if (sscanf(line, "|%*[^|]| %31[0-9,] | %127[^|]", figure, words) != 2) continue;
        words[strlen(words) - 1] = 0;
        stated = 0;
        for (const char *digit = figure; *digit; digit++)
            if (*digit != ',') stated = 10 * stated + (size_t)(*digit - '0');

        const trial *trial = trials;
        while (trial->words && strcmp(trial->words, words)) trial++;
        if (!trial->words) printf("FAILED: no trial for %s\n", words);
        n_failed += !trial->words || !holds(trial, stated + 1) || (argc > 2 && !holds(trial, stated));
        n_tried++;
    }
    printf("limits: %d tried, %d failed\n", n_tried, n_failed);
    return n_failed || trials[n_tried].words;
}
