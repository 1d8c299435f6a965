/* Threads: none is left behind, many may share a model, and one can stop another. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jobs.h"

/* A joined thread has stopped, but the kernel may list it for a moment longer. */
static int is_alone(void) {
    for (int tries = 0; tries < 1000; tries++, usleep(1000)) {
        int n_threads = 0;
        DIR *tasks = opendir("/proc/self/task");
        for (struct dirent *entry; (entry = readdir(tasks));) n_threads += entry->d_name[0] != '.';
        closedir(tasks);
        if (n_threads == 1) return 1;
    }
    return 0;
}

void no_thread_is_hidden(void) {
    gridlens_control *control;
    EXPECT_OK(gridlens_control_new(4, &control, &failure));
    EXPECT_OK(long_calls[1].run(control));
    expect(gridlens_control_progress(control) == 1, "progress ends at 1");
    expect(is_alone(), "no thread outlives a call");

    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        alarm(300);
        _exit(long_calls[1].run(control));
    }
    expect(waitpid(child, &status, 0) == child && status == 0, "threaded calls work after fork");
    gridlens_control_free(control);
}

/* This stands in for glibc's, in the library too. It grants so many more threads, or any number if that is negative. */
static int threads_granted = -1, threads_refused;
int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *), void *arg) {
    if (threads_granted == 0) return threads_refused++, EAGAIN;
    if (threads_granted > 0) threads_granted--;
    return (__extension__(__typeof__(&pthread_create)) dlsym(RTLD_NEXT, "pthread_create"))(thread, attr, start_routine, arg);
}

static gridlens_buffer saved_forest(gridlens_control *control) {
    enum { ROWS = 500 };
    double rows[ROWS];
    for (int i = 0; i < ROWS; i++) rows[i] = i * i % 101;
    gridlens_iforest *forest = NULL;
    gridlens_buffer saved = {0};
    EXPECT_OK(gridlens_iforest_fit(rows, ROWS, 1, NULL, NULL, &forest, control, &failure));
    EXPECT_OK(gridlens_iforest_save(forest, &saved, &failure));
    gridlens_iforest_free(forest);
    return saved;
}

void refused_threads_change_nothing(void) {
    gridlens_control *control;
    EXPECT_OK(gridlens_control_new(4, &control, &failure));
    gridlens_buffer expected = saved_forest(NULL);
    for (int granted = 0; granted < 4; granted++) {
        threads_granted = granted, threads_refused = 0;
        gridlens_buffer found = saved_forest(control);
        threads_granted = -1;
        expect(threads_refused > 0, "a thread was refused");
        expect(found.len == expected.len && !memcmp(found.data, expected.data, found.len), "the result is the same");
        expect(is_alone(), "the threads that were granted are gone");
        gridlens_buffer_free(&found);
    }
    gridlens_buffer_free(&expected);
    gridlens_control_free(control);
}

static void *use_repeatedly(void *expected) {
    for (int turn = 0; turn < 20; turn++)
        if (use_shared_models() != *(const uint64_t *)expected) return NULL;
    return expected;
}

void threads_share_models(void) {
    pthread_t threads[16];
    uint64_t alone = use_shared_models();
    expect(alone != 0, "the shared models work");
    for (size_t i = 0; i < 16; i++) pthread_create(&threads[i], NULL, use_repeatedly, &alone);
    for (size_t i = 0; i < 16; i++) {
        void *same = NULL;
        expect(!pthread_join(threads[i], &same) && same, "a thread among many gets what one alone gets");
    }
}

/* Work is counted in the caller's CPU time, so a busy machine does not change it. */
typedef struct canceller {
    gridlens_control *control;
    clockid_t work;
    double due_ms, cancelled_ms;
    int returned;
} canceller;

static double ms_of(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *cancel_when_due(void *argument) {
    canceller *c = argument;
    while (ms_of(c->work) < c->due_ms && !__atomic_load_n(&c->returned, __ATOMIC_RELAXED)) usleep(500);
    gridlens_control_cancel(c->control);
    c->cancelled_ms = ms_of(c->work);
    return NULL;
}

void cancel_is_prompt(void) {
    const double delays_ms[] = {5, 120, 400};
    canceller c;
    pthread_getcpuclockid(pthread_self(), &c.work);
    EXPECT_OK(gridlens_control_new(1, &c.control, &failure));
    for (size_t call = 0; call < N_LONG_CALLS; call++) {
        for (size_t delay = 0; delay < 3; delay++) {
            pthread_t thread;
            gridlens_control_reset(c.control);
            c.due_ms = ms_of(c.work) + delays_ms[delay];
            c.returned = 0;
            if (pthread_create(&thread, NULL, cancel_when_due, &c)) abort();
            gridlens_status status = long_calls[call].run(c.control);
            double returned_ms = ms_of(c.work);
            __atomic_store_n(&c.returned, 1, __ATOMIC_RELAXED);
            pthread_join(thread, NULL);
            /* A call that was all but done may still succeed. */
            double late_ms = returned_ms - c.cancelled_ms;
            if (!expect((status == GRIDLENS_ERROR_CANCELLED || status == GRIDLENS_OK) && late_ms < 100, "cancel is prompt"))
                printf("  %s, cancelled after %.0f ms, gave %d %.0f ms later\n", long_calls[call].name, delays_ms[delay],
                       (int)status, late_ms);
        }
        expect(long_calls[call].run(c.control) == GRIDLENS_ERROR_CANCELLED, "cancel stays set");
    }
    gridlens_control_free(c.control);
}
