/* Runs the bad-argument table. Usage: table HEADER [GROUP] */
#define _GNU_SOURCE
#include "table.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PLACES = 24, MOST_GROUPS = 16, MOST_ROWS = 512, STACK_BYTES = 64 << 10, VALID = -1 };

static struct {
    const char *name;
    void (*rows)(void);
} groups[MOST_GROUPS];
static size_t n_groups, n_rows, n_calls, n_failures;
static const char *rows[MOST_ROWS], *only_group;

/* The row being swept. Its valid call lists the places that can be spoiled, and in how many ways. */
static struct {
    struct {
        int id, ways;
    } places[MOST_PLACES];
    int n_places, started, place, way, must_fail, error_given;
    void *copy;
    gridlens_error error;
} sweep;

void table_add(const char *name, void (*run)(void)) {
    groups[n_groups].name = name;
    groups[n_groups++].rows = run;
}

void table_must(gridlens_status status, const char *call) {
    if (status == GRIDLENS_OK) return;
    printf("FAILED with status %d: %s\n", (int)status, call);
    exit(1);
}

static void complain(const char *problem) {
    /* __COUNTER__ rises from left to right, whatever order the arguments are evaluated in. */
    int position = 1;
    for (int i = 0; sweep.place != VALID && i < sweep.n_places; i++)
        position += sweep.places[i].id < sweep.places[sweep.place].id;
    printf("FAILED: %.*s, ", (int)strcspn(rows[n_rows - 1], "("), rows[n_rows - 1]);
    if (sweep.place == VALID) printf("the valid call");
    else printf("wrapped argument %d spoiled in way %d", position, sweep.way);
    printf(": %s (%s)\n", problem, sweep.error_given ? sweep.error.message : "");
    fflush(stdout);
    n_failures++;
}

void sweep_begin(const char *call) {
    if (n_rows == MOST_ROWS) abort();
    rows[n_rows++] = call;
    memset(&sweep, 0, sizeof sweep);
    sweep.place = VALID;
}

int sweep_next(void) {
    free(sweep.copy);
    sweep.copy = NULL;
    sweep.must_fail = sweep.error_given = 0;
    if (sweep.started++ && (sweep.place == VALID || ++sweep.way == sweep.places[sweep.place].ways)) {
        sweep.way = 0;
        if (++sweep.place == sweep.n_places) return sweep.place = VALID, 0;
    }
    return n_calls++, 1;
}

void sweep_judge(gridlens_status status) {
    if (sweep.place == VALID && status != GRIDLENS_OK) complain("it failed");
    else if (status == GRIDLENS_ERROR_INTERNAL) complain("an internal fault");
    else if (sweep.must_fail && status == GRIDLENS_OK) complain("it was accepted");
    else if (sweep.error_given && sweep.error.code != status) complain("the error does not hold the status");
    else if (sweep.error_given && !sweep.error.message[0] != !status) complain("the message does not fit the status");
}

/* The way to spoil this place in this call, or VALID. The first `refused` of its ways must fail. */
static int way(int id, int ways, int refused) {
    if (sweep.place == VALID) {
        sweep.places[sweep.n_places].id = id;
        sweep.places[sweep.n_places++].ways = ways;
        return VALID;
    }
    if (sweep.places[sweep.place].id != id) return VALID;
    sweep.must_fail = sweep.way < refused;
    return sweep.way;
}

static void *misaligned(const void *pointer) { return (void *)((uintptr_t)pointer + 1); }

static void *copy_of(const void *from, size_t bytes, size_t spare) {
    sweep.copy = calloc(1, bytes + spare);
    return memcpy(sweep.copy, from, bytes);
}

void *vary_pointer(int place, const void *pointer, int required, int aligned) {
    int chosen = way(place, 1 + aligned, required + aligned);
    return chosen == VALID ? (void *)(uintptr_t)pointer : chosen < aligned ? misaligned(pointer) : NULL;
}

size_t vary_length(int place, size_t length) {
    const size_t spoiled[] = {SIZE_MAX, SIZE_MAX / 2 + 1, 0, length - (length > 0)};
    int chosen = way(place, 4, 2);
    return chosen == VALID ? length : spoiled[chosen];
}

int64_t vary_number(int place, int64_t number) {
    const int64_t spoiled[] = {0, -1, INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX};
    int chosen = way(place, 6, 0);
    return chosen == VALID ? number : spoiled[chosen];
}

uint32_t vary_constant(int place, uint32_t constant) { return way(place, 1, 1) == VALID ? constant : 0x7EADu; }

double vary_real(int place, double real) {
    const double spoiled[] = {INFINITY, -INFINITY, NAN, 0, -1, 1e308};
    int chosen = way(place, 6, 2);
    return chosen == VALID ? real : spoiled[chosen];
}

void *vary_doubles(int place, const double *values, size_t n) {
    const double one[] = {INFINITY, -INFINITY, NAN, 1e308, -1e308}, all[] = {NAN, 0, 1e308, 5e-324};
    int chosen = way(place, 11, 4);
    if (chosen < 2) return chosen == VALID ? (void *)(uintptr_t)values : chosen ? misaligned(values) : NULL;
    double *copy = copy_of(values, n * sizeof *values, 0);
    if (chosen < 7) copy[n / 2] = one[chosen - 2];
    for (size_t i = 0; chosen >= 7 && i < n; i++) copy[i] = all[chosen - 7];
    return copy;
}

void *vary_times(int place, const int64_t *times, size_t n) {
    int chosen = way(place, 5, 2);
    if (chosen < 2) return chosen == VALID ? (void *)(uintptr_t)times : chosen ? misaligned(times) : NULL;
    int64_t *copy = copy_of(times, n * sizeof *times, 0);
    if (chosen == 2) copy[0] = INT64_MIN;
    if (chosen == 3) copy[n - 1] = INT64_MAX;
    if (chosen == 4) memset(copy, 0, n * sizeof *copy);
    return copy;
}

void *vary_names(int place, const char *const *names, size_t n, int required) {
    int chosen = way(place, 5, 3 + required);
    if (chosen == VALID) return (void *)(uintptr_t)names;
    if (chosen == 0 || chosen == 3) return chosen ? NULL : misaligned(names);
    const char **copy = copy_of(names, n * sizeof *names, 0);
    copy[n - 1] = chosen == 1 ? NULL : chosen == 2 ? "\xFF\xFE" : "";
    return copy;
}

void *vary_options(int place, const void *options) {
    /* All ones is the largest unsigned integer, -1, or the top half of a NaN; 0x7FF00000 is that of infinity. */
    const uint32_t words[] = {UINT32_MAX, 0x7FF00000u, 0}, size = *(const uint32_t *)options;
    int chosen = way(place, 4 + 3 * (int)(size / 4 - 1), 3);
    if (chosen == VALID) return (void *)(uintptr_t)options;
    if (chosen == 0 || chosen == 3) return chosen ? NULL : misaligned(options);
    uint32_t *copy = copy_of(options, size, 8);
    if (chosen == 1) copy[0] = 0;
    if (chosen == 2) copy[0] = size + 8, copy[size / 4] = 1;
    if (chosen >= 4) copy[1 + (chosen - 4) / 3] = words[(chosen - 4) % 3];
    return copy;
}

gridlens_error *vary_error(int place) {
    if (way(place, 1, 0) != VALID) return NULL;
    sweep.error_given = 1;
    sweep.error.code = -1;
    strcpy(sweep.error.message, "left as it was");
    return &sweep.error;
}

/* In the header, a declaration starts in the first column and no comment does. */
static void require_a_row_for_each_export(const char *header) {
    FILE *file = fopen(header, "r");
    if (!file) perror(header), exit(1);
    for (char line[512]; fgets(line, sizeof line, file);) {
        char *end = strchr(line, '('), *name = end;
        if (!end || strchr(" /#", line[0])) continue;
        while (name > line && !strchr(" *", name[-1])) name--;
        size_t len = (size_t)(end - name), found = 0;
        for (size_t i = 0; i < n_rows; i++) found += !strncmp(rows[i], name, len) && strchr("(", rows[i][len]);
        if (!found) n_failures++, printf("FAILED: %.*s has no row in tests/abi\n", (int)len, name);
    }
    fclose(file);
}

static void on_crash(int signal_number) {
    complain(strsignal(signal_number));
    _exit(1);
}

static void *run_groups(void *unused) {
    static char spare_stack[1 << 16];
    const stack_t spare = {.ss_sp = spare_stack, .ss_size = sizeof spare_stack};
    sigaltstack(&spare, NULL);
    for (size_t i = 0; i < n_groups; i++)
        if (!only_group || !strcmp(only_group, groups[i].name)) groups[i].rows();
    return unused;
}

int main(int argc, char **argv) {
    if (argc < 2) return fprintf(stderr, "usage: table HEADER [GROUP]\n"), 2;
    only_group = argv[2];
    const struct sigaction crash = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &crash, NULL);

    pthread_attr_t small_stack;
    pthread_t thread;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, STACK_BYTES);
    if (pthread_create(&thread, &small_stack, run_groups, NULL) || pthread_join(thread, NULL)) return 1;
    if (!only_group) require_a_row_for_each_export(argv[1]);
    printf("bad arguments: %zu calls in %zu rows, %zu failed\n", n_calls, n_rows, n_failures);
    return n_failures || !n_rows;
}
