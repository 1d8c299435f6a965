/* Refuses each allocation of each life in turn: that one alone, and then all from that one on. The call must return
 * GRIDLENS_ERROR_OUT_OF_MEMORY, and freeing the life's handles must leave nothing. Usage: memory sample|all [LIFE]
 *
 * Each refusal is made in a child process, so that the life's earlier work is done once and an abort can be reported.
 * On one thread the child is forked at the allocation itself. Threads do not survive a fork, so on two it is forked at
 * the start of the call.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "heap.h"
#include "life.h"

enum {
    /* What one call may take of the reserve: a thirty-second of it. Past this, the child gets SIGSEGV. */
    RESERVE_SHARE_BYTES = 256 << 10,
    /* A sample on one thread takes the first turn of each call stack at each power of four in size. */
    STACK_FRAMES = 10,
    STACK_SLOTS = 1 << 20,
    /* A sample on two takes the first turn of a call, where its pool starts, and some that are spread over the rest. */
    FIRST_TURNS = 48,
    SPREAD_TURNS = 8,
    /* rayon frees a few blocks of one pool while a later one runs, and glibc keeps one with each cached stack. */
    POOL_BLOCKS = 16,
    MOST_LIVES = 256,
    MOST_OWNED = 32,
    HANG_SECONDS = 120
};

typedef enum { NOTHING, ONCE, ONWARD } refusal;

gridlens_error failure;
gridlens_control *control;

static struct life {
    const char *name;
    void (*run)(void);
    int is_threaded;
} lives[MOST_LIVES];
static size_t n_lives;
static int takes_every_turn;
static long n_trials, n_failed;

/* The running life. */
static struct {
    const char *name, *call;
    int is_tried, is_in_call;
    long blocks_before;
    uint64_t results, right_results;
    struct {
        void *place;
        void (*free_handle)(void); /* NULL for a buffer */
    } owned[MOST_OWNED];
    size_t n_owned;
} life;

/* The allocations of the running call so far. A child that only counts them leaves the total in shared memory. */
static long n_turns, *shared_turns;

/* What a child refuses, and whether it has. */
static int is_child, has_refused;
static refusal kind;
static long refused_turn;

void add_life(const char *name, void (*run)(void), int is_threaded) {
    if (n_lives == MOST_LIVES) abort();
    lives[n_lives++] = (struct life){name, run, is_threaded};
}

void own_handle(void *place, void (*free_handle)(void)) {
    if (life.n_owned == MOST_OWNED) abort();
    life.owned[life.n_owned].place = place;
    life.owned[life.n_owned++].free_handle = free_handle;
}

void own_buffer(gridlens_buffer *buffer) { own_handle(buffer, NULL); }

static uint64_t mix(uint64_t hash, uint64_t value) { return (hash ^ value) * UINT64_C(0x100000001B3); }

void result(const void *bytes, size_t len) {
    for (size_t at = 0; at < len; at++) life.results = mix(life.results, ((const uint8_t *)bytes)[at] + 1U);
}

static void report(refusal how, long turn, const char *fault) {
    const char *const hows[] = {"refusing nothing before", "refusing only", "refusing all from"};
    printf("FAILED: %s, on %d thread(s), %s allocation %ld of %.60s: %s\n", life.name, control ? 2 : 1, hows[how], turn,
           life.call, fault);
    n_failed++;
}

static void fail(const char *fault) {
    life.is_in_call = 0;
    report(kind, refused_turn, fault);
    _exit(1);
}

/* Prints where a child crashed, as a command that names the functions. The child then dies of the signal. */
static void show_stack(int signal_number) {
    void *frames[2 * STACK_FRAMES];
    life.is_in_call = 0;
    printf("addr2line -Cfpe UNSTRIPPED/libgridlens.so");
    for (int at = 0, n = backtrace(frames, 2 * STACK_FRAMES); at < n; at++) {
        Dl_info in;
        if (dladdr(frames[at], &in) && strstr(in.dli_fname, "libgridlens"))
            printf(" %tx", (char *)frames[at] - (char *)in.dli_fbase);
    }
    putchar('\n');
    signal(signal_number, SIG_DFL);
}

/* Frees all that the life owns. If memory is still being refused, so it is here: freeing must need none. */
static void end_life(void) {
    life.is_in_call = kind == ONWARD;
    while (life.n_owned > 0) {
        void **place = life.owned[--life.n_owned].place;
        void (*free_handle)(void) = life.owned[life.n_owned].free_handle;
        if (free_handle) ((void (*)(void *))free_handle)(*place), *place = NULL;
        else gridlens_buffer_free((gridlens_buffer *)place);
    }
    life.is_in_call = 0;
    if (life.is_tried && live_blocks() > life.blocks_before + (control ? POOL_BLOCKS : 0)) fail("memory leaked");
}

/* Returns 1 in a child that refuses this turn. The parent waits for it, and gets 0. */
static int fork_trial(refusal how, long turn) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        is_child = 1, kind = how, refused_turn = turn;
        return 1;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) perror("fork"), exit(1);
    if (WIFSIGNALED(status))
        report(how, turn, WTERMSIG(status) == SIGSEGV ? "a crash, or too much outside base::memory" : "an abort or a hang");
    else n_failed += status != 0;
    n_trials += how != NOTHING;
    return 0;
}

static int fork_both_trials(long turn) { return fork_trial(ONCE, turn) || fork_trial(ONWARD, turn); }

static uint8_t is_visited[STACK_SLOTS];

static int is_in_sample(size_t bytes) {
    void *frames[STACK_FRAMES];
    uint64_t hash = (uint64_t)__builtin_clzll(bytes | 1) / 2;
    for (int at = backtrace(frames, STACK_FRAMES); at-- > 0;) hash = mix(hash, (uintptr_t)frames[at]);
    const size_t slot = (hash ^ hash >> 32) % STACK_SLOTS;
    if (is_visited[slot]) return 0;
    return is_visited[slot] = 1;
}

int is_refused(size_t bytes) {
    if (!life.is_in_call) return 0;
    const long turn = __atomic_fetch_add(&n_turns, 1, __ATOMIC_RELAXED);
    if (!is_child && !control) {
        life.is_in_call = 0;
        if (takes_every_turn || is_in_sample(bytes)) fork_both_trials(turn);
        life.is_in_call = 1;
    }
    if (kind == NOTHING || turn < refused_turn || (kind == ONCE && turn > refused_turn)) return 0;
    __atomic_store_n(&has_refused, 1, __ATOMIC_RELAXED);
    return 1;
}

void begin_call(const char *text) {
    life.call = text;
    *shared_turns = 0;
    if (!is_child && control && strstr(text, "control") && !fork_trial(NOTHING, -1)) {
        const long total = *shared_turns, stride = takes_every_turn ? 1 : 1 + total / SPREAD_TURNS;
        for (long turn = 0; turn < total && !fork_both_trials(turn);) turn += turn < FIRST_TURNS ? 1 : stride;
    }
    n_turns = 0;
    life.is_in_call = life.is_tried;
}

int end_call(gridlens_status status, int can_repeat) {
    life.is_in_call = 0;
    if (is_child && refused_turn < 0) *shared_turns = n_turns, _exit(0);
    if (has_refused && status == GRIDLENS_ERROR_OUT_OF_MEMORY) {
        if (failure.code != status || !strstr(failure.message, "memory")) fail("the error does not say why");
        if (!can_repeat) end_life(), _exit(0);
    } else if (status != GRIDLENS_OK) {
        fail(failure.message);
    } else if (has_refused && !control) {
        /* On two threads a call may do without: the caller does the work of a thread that could not start. */
        fail("it succeeded, so its handle may be holding the reserve");
    }
    kind = NOTHING, has_refused = 0;
    return status != GRIDLENS_OK;
}

static void live(const struct life *which, gridlens_control *threads, int is_tried) {
    control = threads, life.name = which->name, life.is_tried = is_tried;
    life.results = 0, life.blocks_before = live_blocks();
    which->run();
    end_life();
    if (!is_tried) life.right_results = life.results;
    if (life.results != life.right_results) fail("the results differ");
    if (is_child) _exit(0);
}

static int try_life(const struct life *which, gridlens_control *two_threads) {
    live(which, NULL, 0);
    live(which, NULL, 1);
    if (which->is_threaded) live(which, two_threads, 1);
    printf("%7ld refusals: %s\n", n_trials, which->name);
    return n_failed != 0 || n_trials == 0;
}

int main(int argc, char **argv) {
    if (argc < 2) return fprintf(stderr, "usage: memory sample|all [LIFE]\n"), 2;
    takes_every_turn = !strcmp(argv[1], "all");
    setvbuf(stdout, NULL, _IONBF, 0);
    shared_turns = mmap(NULL, sizeof *shared_turns, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    /* Its first use loads a library. */
    is_in_sample(0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = show_stack}, NULL);
    gridlens_control *two_threads;
    if (shared_turns == MAP_FAILED || !fence_reserve(RESERVE_SHARE_BYTES) || gridlens_control_new(2, &two_threads, NULL))
        return puts("FAILED: the library has no reserve, or the test could not start"), 1;

    int n_lived = 0, n_failed_lives = 0;
    for (const struct life *which = lives; which < lives + n_lives; which++) {
        if (argc > 2 && !strstr(which->name, argv[2])) continue;
        /* A process for each life keeps the heap small, and so the forks quick. */
        const pid_t child = fork();
        if (child == 0) _exit(try_life(which, two_threads));
        int status = -1;
        if (waitpid(child, &status, 0) != child || status != 0) printf("FAILED: %s\n", which->name), n_failed_lives++;
        n_lived++;
    }
    gridlens_control_free(two_threads);
    printf("memory: %d lives, %d failed\n", n_lived, n_failed_lives);
    return n_failed_lives != 0 || n_lived == 0;
}
