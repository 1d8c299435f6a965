/* Memory: hot calls take none, nothing builds up, and running out is an error and not a crash. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <signal.h>
#include <unistd.h>

#include "jobs.h"

/* These four stand in for glibc's, in the library too, so as to count their calls. */
static __thread size_t n_allocations;
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void *malloc(size_t size) { return n_allocations++, __libc_malloc(size); }
void *calloc(size_t n, size_t size) { return n_allocations++, __libc_calloc(n, size); }
void *realloc(void *old, size_t size) { return n_allocations++, __libc_realloc(old, size); }
int posix_memalign(void **out, size_t align, size_t size) {
    n_allocations++;
    return (*out = __libc_memalign(align, size)) ? 0 : ENOMEM;
}

static size_t bytes_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

void memory_is_flat(size_t turns) {
    enum { WARM_TURNS = 5000, BATCHES = 200, CACHED_BYTES = 16 << 10 };
    for (const hot_call *call = hot_calls; call < hot_calls + N_HOT_CALLS; call++) {
        size_t n_done = 0, turn = 0;
        for (; turn < WARM_TURNS; turn++) n_done += (size_t)call->run(turn);
        size_t allocations = n_allocations, bytes = bytes_in_use();
        for (; turn < WARM_TURNS + turns; turn++) n_done += (size_t)call->run(turn);
        allocations = n_allocations - allocations;
        expect(n_done == turn && allocations == 0 && bytes == bytes_in_use(), "a hot call allocates nothing");
        printf("%zu calls of %s made %zu allocations\n", turns, call->name, allocations);
    }

    size_t bytes = 0, allocations = n_allocations;
    for (int batch = -20; batch < BATCHES; batch++) {
        if (batch == 0) bytes = bytes_in_use();
        use_shared_models();
        for (const stored_kind *kind = stored_kinds; kind < stored_kinds + N_STORED_KINDS; kind++)
            kind->load(kind->file.data, kind->file.len);
    }
    expect(n_allocations > allocations, "the library's allocations are counted");
    expect(bytes_in_use() <= bytes + CACHED_BYTES, "loading, using and freeing models leaves nothing behind");
}

static gridlens_control *capped_control;

static void stop_capped_call(int signal_number) {
    (void)signal_number;
    gridlens_control_cancel(capped_control);
}

/* Runs a call for up to half a CPU second, with only `spare` more bytes of address space. */
static gridlens_status run_capped(const long_call *call, size_t spare) {
    size_t pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (!statm || fscanf(statm, "%zu", &pages) != 1 || gridlens_control_new(1, &capped_control, NULL)) return -1;
    const rlim_t most = pages * (size_t)getpagesize() + spare;
    signal(SIGPROF, stop_capped_call);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 500000}, NULL);
    return setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) ? -1 : call->run(capped_control);
}

void a_memory_cap_is_survived(void) {
    int n_refused = 0;
    for (const long_call *call = long_calls; call < long_calls + N_LONG_CALLS; call++) {
        for (size_t megabytes = 3; megabytes < 100; megabytes *= 3) {
            int status = -1;
            pid_t child = fork();
            if (child == 0) _exit(run_capped(call, megabytes << 20));
            int code = waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            n_refused += code == GRIDLENS_ERROR_OUT_OF_MEMORY;
            if (!expect(code == GRIDLENS_OK || code == GRIDLENS_ERROR_CANCELLED || code == GRIDLENS_ERROR_OUT_OF_MEMORY,
                        "a call under a memory cap returns"))
                printf("  %s with %zu MB to spare: wait status %d\n", call->name, megabytes, status);
        }
    }
    expect(n_refused > 0, "the cap is low enough to be met");
}
