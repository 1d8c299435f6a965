/* The bad-argument table: each export is called once as it should be, then once for every way of spoiling one argument.
 *
 * A row is a valid call whose arguments are wrapped in the macros below:
 *
 *     ROW(gridlens_x_load(BYTES(file.data), LEN(file.len), PTR(&model), ERR), (gridlens_x_free(model), model = NULL));
 *
 * The valid call must succeed. A spoiled call must not crash or report an internal fault, and must fail where the macro
 * says so. The second argument runs after every call: it frees what the call made, or puts a handle back as it was.
 * The table runs on a 64 KiB stack, so keep large arrays static. It fails when the header has an export without a row.
 */
#ifndef TABLE_H
#define TABLE_H

#include <gridlens.h>

/* Defines a group of rows, which the table then runs. */
#define ROWS(name) \
    static void name##_rows(void); \
    __attribute__((constructor)) static void add_##name##_rows(void) { table_add(#name, name##_rows); } \
    static void name##_rows(void)

/* An export that returns a status. */
#define ROW(call, afterwards) \
    for (sweep_begin(#call); sweep_next();) { \
        sweep_judge(call); \
        afterwards; \
    }
/* An export that returns a value or nothing. */
#define GETTER(call) \
    for (sweep_begin(#call); sweep_next();) (void)(call)
/* A _free, given NULL and a misaligned pointer. */
#define FREE(function) (sweep_begin(#function), function(NULL), function((void *)1))
/* An _options_init, which leaves `options` filled with the defaults. */
#define OPTIONS_INIT(function, options) \
    ROW(function(PTR(&(options)), LEN(sizeof(options))), function(&(options), sizeof(options)))
/* A call that prepares a row, and must succeed. */
#define MUST(call) table_must((call), #call)

/* A required pointer: NULL and misaligned must fail. */
#define PTR(p) vary_pointer(__COUNTER__, (p), 1, 1)
/* A pointer that may be NULL: misaligned must fail. */
#define OPT(p) vary_pointer(__COUNTER__, (p), 0, 1)
/* Required bytes or text, and bytes or text that may be NULL. */
#define BYTES(p) vary_pointer(__COUNTER__, (p), 1, 0)
#define OPT_BYTES(p) vary_pointer(__COUNTER__, (p), 0, 0)
/* A length: 0 and one less are tried, and sizes near SIZE_MAX must fail. */
#define LEN(n) vary_length(__COUNTER__, (n))
/* Any other integer, such as an index, a time or a period: 0, -1 and the extremes are tried. */
#define NUM(n) vary_number(__COUNTER__, (n))
/* One of the header's constants: an unknown one must fail. */
#define CONSTANT(n) vary_constant(__COUNTER__, (n))
/* A double: NaN, 0, a negative and a huge one are tried, and infinity must fail. */
#define REAL(x) vary_real(__COUNTER__, (x))
/* n doubles to read: as PTR; NaN, zeros and huge values are tried, and infinity must fail. */
#define DOUBLES(p, n) vary_doubles(__COUNTER__, (p), (n))
/* n int64_t to read: as PTR, and the extremes are tried. */
#define TIMES(p, n) vary_times(__COUNTER__, (p), (n))
/* n names: as PTR; a NULL name and one that is not UTF-8 must fail. OPT_NAMES may itself be NULL. */
#define NAMES(p, n) vary_names(__COUNTER__, (p), (n), 1)
#define OPT_NAMES(p, n) vary_names(__COUNTER__, (p), (n), 0)
/* An options struct: each field is spoiled; a struct_size of 0 and an unknown field that is set must fail. */
#define OPTIONS(p) vary_options(__COUNTER__, (p))
/* The error: NULL is tried, and after a failure it must hold the status and a message. */
#define ERR vary_error(__COUNTER__)

void table_add(const char *name, void (*rows)(void));
void table_must(gridlens_status status, const char *call);
void sweep_begin(const char *call);
int sweep_next(void);
void sweep_judge(gridlens_status status);
void *vary_pointer(int place, const void *pointer, int required, int aligned);
size_t vary_length(int place, size_t length);
int64_t vary_number(int place, int64_t number);
uint32_t vary_constant(int place, uint32_t constant);
double vary_real(int place, double real);
void *vary_doubles(int place, const double *values, size_t n);
void *vary_times(int place, const int64_t *times, size_t n);
void *vary_names(int place, const char *const *names, size_t n, int required);
void *vary_options(int place, const void *options);
gridlens_error *vary_error(int place);

#endif
