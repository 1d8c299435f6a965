/* The library under dlopen: it is loaded, used and unloaded more often than a process has pthread keys, and it starts
 * workers with any amount of memory to spare. Usage: reload LIBRARY */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gridlens.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CYCLES = 1200, WARM_CYCLES = 10, ROWS = 64, SLACK_BYTES = 4096 };

#define CALL(name) (__extension__(__typeof__(&gridlens_##name)) dlsym(library, "gridlens_" #name))

/* Fits on two threads, so that Rust's runtime sets up all that it keeps for a thread. */
static gridlens_status use(void *library) {
    double rows[ROWS];
    for (int i = 0; i < ROWS; i++) rows[i] = i * i;
    gridlens_control *control;
    gridlens_iforest *forest = NULL;
    gridlens_status status = CALL(control_new)(2, &control, NULL);
    if (status == GRIDLENS_OK) status = CALL(iforest_fit)(rows, ROWS, 1, NULL, NULL, &forest, control, NULL);
    CALL(iforest_free)(forest);
    CALL(control_free)(control);
    return status;
}

/* glibc allocates a worker's thread-local storage late under dlopen, and aborts if it cannot. That takes a cap which falls
 * within a few pages of a thread's stack, so every third page is tried, up to the room for two stacks and more. */
static int survives_every_cap(void *library) {
    const size_t page = (size_t)getpagesize(), step = 3 * page, most_spare = 6 << 20;
    size_t pages = 0, n_done = 0, n_refused = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm) return 0;
    const int is_known = fscanf(statm, "%zu", &pages) == 1;
    fclose(statm);
    for (size_t spare = 0; is_known && spare < most_spare; spare += step) {
        const pid_t child = fork();
        const struct rlimit cap = {pages * page + spare, pages * page + spare};
        if (child == 0) _exit(setrlimit(RLIMIT_AS, &cap) ? -1 : use(library));
        int status = -1;
        waitpid(child, &status, 0);
        n_done += status == 0;
        n_refused += WIFEXITED(status) && WEXITSTATUS(status) == GRIDLENS_ERROR_OUT_OF_MEMORY;
    }
    printf("under %zu caps on memory, %zu fits finished and %zu were refused\n", most_spare / step, n_done, n_refused);
    return n_done > 0 && n_refused > 0 && n_done + n_refused == most_spare / step;
}

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: reload LIBRARY\n"), 2;
    /* First, while glibc has no stacks of earlier threads to reuse. */
    void *first = dlopen(argv[1], RTLD_NOW);
    if (!first || !survives_every_cap(first) || dlclose(first)) return puts("FAILED: a host died under a cap"), 1;
    size_t warm_bytes = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        if (cycle == WARM_CYCLES) warm_bytes = mallinfo2().uordblks;
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library || use(library) != GRIDLENS_OK || dlclose(library)) return printf("FAILED in cycle %d\n", cycle), 1;
    }
    pthread_key_t key;
    if (pthread_key_create(&key, NULL)) return puts("FAILED: the pthread keys are used up"), 1;
    if (mallinfo2().uordblks > warm_bytes + SLACK_BYTES) return puts("FAILED: memory grows with each load"), 1;
    printf("%d loads and unloads leave nothing behind\n", CYCLES);
    return 0;
}
