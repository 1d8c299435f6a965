/* Loads, uses and unloads the library more often than a process has pthread keys. Usage: reload LIBRARY */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gridlens.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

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

int main(int argc, char **argv) {
    if (argc != 2) return fprintf(stderr, "usage: reload LIBRARY\n"), 2;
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
