/* The life of a handle, written so that each of its allocations can be refused in turn.
 *
 * A new file in this folder needs no other change:
 *
 *     THREADED_LIFE(a_forest_is_fitted_and_saved) {
 *         HANDLE(iforest, forest);
 *         BUFFER(saved);
 *         CALL(gridlens_iforest_fit(numbers, 300, 3, NULL, NULL, &forest, control, &failure));
 *         CALL(gridlens_iforest_save(forest, &saved, &failure));
 *         result(saved.data, saved.len);
 *     }
 *
 * Give each handle a small life that makes every call, and one that is large in each size that input controls. The large
 * ones find the blocks that should have come from base::memory.
 */
#ifndef LIFE_H
#define LIFE_H

#include <gridlens.h>

/* Each defines a life. A threaded one is lived twice: with a NULL `control`, and with one of two threads. */
#define LIFE(name) DEFINE_LIFE(name, 0)
#define THREADED_LIFE(name) DEFINE_LIFE(name, 1)
extern gridlens_control *control;

/* Each declares something that is freed for you, however the life ends. */
#define HANDLE(type, name) \
    static gridlens_##type *name; \
    own_handle(&name, (void (*)(void))gridlens_##type##_free)
#define BUFFER(name) \
    static gridlens_buffer name; \
    own_buffer(&name)

/* A call that ends the life when it is refused memory. Pass it `&failure`. */
#define CALL(call) (begin_call(#call), end_call(call, 0))
/* A call that must leave its handle fit for use when it is refused. It is then made again, and the life goes on. */
#define CHANGE(call) \
    do begin_call(#call); \
    while (end_call(call, 1))

/* Adds bytes to the life's results, which must be those of a life that was refused nothing. */
void result(const void *bytes, size_t len);

extern gridlens_error failure;

/* Simulated input, and room for output. `numbers` and `pixels` are noise, and `names` are distinct and long. */
enum { N_NUMBERS = 1 << 20, N_NAMES = 4096, MINUTE_MS = 60000 };
extern double numbers[N_NUMBERS], output[N_NUMBERS];
extern uint8_t pixels[N_NUMBERS];
extern const char *names[N_NAMES];

/* For the macros above. */
#define DEFINE_LIFE(name, is_threaded) \
    static void name(void); \
    __attribute__((constructor)) static void add_##name(void) { add_life(#name, name, is_threaded); } \
    static void name(void)
void add_life(const char *name, void (*run)(void), int is_threaded);
void own_handle(void *place, void (*free_handle)(void));
void own_buffer(gridlens_buffer *buffer);
void begin_call(const char *text);
int end_call(gridlens_status status, int can_repeat);

#endif
