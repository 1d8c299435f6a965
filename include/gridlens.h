/* gridlens: load disaggregation, site profiling, fault diagnosis and image compression.
 * MIT OR Apache-2.0. Generated from src/ffi by `make header`: edit that, not this.
 *
 * These rules hold for every call.
 *
 * Errors    A call that can fail returns a status and fills `error`, which may be NULL. There is no hidden "last
 *           error". Refused input leaves a handle unchanged. After any other failure outputs are unspecified, an
 *           encoder or decoder resumes at a key frame, and a stream needs its _reset. A getter cannot fail: for a
 *           NULL handle or an index past the end it returns 0, NaN or NULL.
 *
 * Handles   A constructor sets *out to NULL first. The caller ends each handle with its _free; freeing NULL does
 *           nothing. A const handle is never changed, so any threads may share it without a lock: models are always
 *           const. A handle that a call changes belongs to one thread at a time. A handle keeps what it needs alive,
 *           so handles may be freed in any order. _retain gives another handle to the same model, so that a host can
 *           swap in a new one while other threads finish with the old. Text from a getter lives as long as its handle.
 *
 * Buffers   Every pointer must lead to as many live elements as its length says; NULL with length 0 is valid. An
 *           output may not overlap another argument. No pointer is kept after the call. Arrays of result structs take
 *           their element's sizeof, so that a later release can append fields.
 *
 * Types     Times are Unix milliseconds. Text is UTF-8, ended by a NUL. Matrices are row-major. NaN means missing,
 *           and infinity is an error. Scoring calls take columns by position: use _bind to give them by name.
 *
 * Options   Fill the struct with its _options_init(&options, sizeof options), then set fields. NULL means the
 *           defaults. Fields are only ever appended.
 *
 * Threads   With a NULL `control`, work runs on the calling thread, in under 64 KiB of its stack. With one, workers
 *           are joined before the call returns. The result has the same bits on any number of threads.
 *
 * The host  The library touches no file, signal, locale or standard stream, and works under any floating-point
 *           mode. A fault inside it becomes GRIDLENS_ERROR_INTERNAL. Memory whose size comes from input is refused
 *           with GRIDLENS_ERROR_OUT_OF_MEMORY; if a small allocation fails, the process still aborts.
 */

#ifndef GRIDLENS_H
#define GRIDLENS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// =====================================================================================================================
// Statuses and errors
// =====================================================================================================================

// The result of a call: `GRIDLENS_OK`, or one of the `GRIDLENS_ERROR_` codes.
typedef int32_t gridlens_status;

// The call succeeded.
#define GRIDLENS_OK 0

// The call is wrong: a NULL, misaligned or overlapping pointer, or a bad option, size or name.
#define GRIDLENS_ERROR_INVALID_ARGUMENT 1

// The call is right, but its data cannot be used: infinity, no usable rows, one class alone.
#define GRIDLENS_ERROR_BAD_DATA 2

// An output is shorter than its result. The message gives the length needed.
#define GRIDLENS_ERROR_BUFFER_TOO_SMALL 3

// Stored bytes are cut, damaged or not ours.
#define GRIDLENS_ERROR_CORRUPT 4

// A file or an option needs a later release.
#define GRIDLENS_ERROR_UNSUPPORTED 5

// The input is past a stated limit, which the message names.
#define GRIDLENS_ERROR_LIMIT_EXCEEDED 6

// The system refused memory.
#define GRIDLENS_ERROR_OUT_OF_MEMORY 7

// The call's control was cancelled.
#define GRIDLENS_ERROR_CANCELLED 8

// A fault in gridlens itself, which was contained. Please report its message.
#define GRIDLENS_ERROR_INTERNAL 9

// A reading or packet came after its turn.
#define GRIDLENS_ERROR_OUT_OF_ORDER 10

// Why a call failed. The caller owns it, usually on the stack; a call that succeeds clears it.
typedef struct gridlens_error {
    // The status that the call returned.
    gridlens_status code;
    // The cause in UTF-8, ended by a NUL. Rows and columns count from 0.
    char message[252];
} gridlens_error;

// =====================================================================================================================
// The release's number
// =====================================================================================================================

// Changes, with the soname, only when the ABI breaks.
#define GRIDLENS_VERSION_MAJOR 1

// Changes when something is added.
#define GRIDLENS_VERSION_MINOR 0

// Changes when something is mended.
#define GRIDLENS_VERSION_PATCH 0

// The version of the library that is linked, such as "1.0.0". The text lives for ever.
const char *gridlens_version(void);

// =====================================================================================================================
// Bytes whose size the caller cannot know beforehand
// =====================================================================================================================

// Bytes that the library allocated and the caller owns. Leave its fields as they are, and end it with
// `gridlens_buffer_free`, never with `free`. A call that fails leaves it empty.
typedef struct gridlens_buffer {
    // The bytes; NULL when there are none.
    uint8_t *data;
    // How many there are.
    size_t len;
} gridlens_buffer;

// Frees a buffer's bytes and empties it, so freeing it again does nothing.
void gridlens_buffer_free(gridlens_buffer *buffer);

// =====================================================================================================================
// Threads, cancelling and progress
// =====================================================================================================================

// How long calls run: a thread count, a cancel flag and their progress. The caller owns it, and keeps it alive until
// the calls that were given it return. Any threads may use it at once.
typedef struct gridlens_control gridlens_control;

// Makes a control for up to `threads` threads, the caller's among them; 0 means one for each core.
gridlens_status gridlens_control_new(size_t threads, gridlens_control **out, gridlens_error *error);

// Makes running and later calls with this control return `GRIDLENS_ERROR_CANCELLED`, within about 100 ms of work.
void gridlens_control_cancel(gridlens_control *control);

// Clears the cancel flag and the progress.
void gridlens_control_reset(gridlens_control *control);

// How far the latest call with this control has come, from 0 to 1.
double gridlens_control_progress(const gridlens_control *control);

// Frees a control.
void gridlens_control_free(gridlens_control *control);

// =====================================================================================================================
// Meter readings to a regular grid
// =====================================================================================================================

// Readings are power, which holds until the next reading.
#define GRIDLENS_QUANTITY_POWER 0

// Readings are the energy of one interval. Wh gives W, and kWh gives kW.
#define GRIDLENS_QUANTITY_ENERGY 1

// Readings are a running total of energy, which may be reset or roll over.
#define GRIDLENS_QUANTITY_REGISTER 2

// A reading covers the time after its stamp.
#define GRIDLENS_STAMP_START 0

// A reading covers the time before its stamp.
#define GRIDLENS_STAMP_END 1

// What a meter's readings mean.
typedef struct gridlens_resample_options {
    // Set by `gridlens_resample_options_init`.
    uint32_t struct_size;
    // A `GRIDLENS_QUANTITY_` constant; power by default.
    uint32_t quantity;
    // A `GRIDLENS_STAMP_` constant; the start by default.
    uint32_t stamp;
    // Must be 0.
    uint32_t reserved;
    // The meter's own interval. The default, 0, is the median spacing in a batch and the period in a stream.
    int64_t interval_ms;
    // Readings further apart leave the whole gap missing. The default, 0, is 5 minutes or 1.5 intervals if longer.
    int64_t longest_gap_ms;
} gridlens_resample_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_resample_options_init(gridlens_resample_options *options, size_t size);

// Puts `n` readings, in any order, on a regular grid by their time-weighted mean.
//
// `power[i]` becomes the mean from `start_ms + i * period_ms` to the next cell, or NaN when less than half of that
// time is covered. Readings outside the grid are left out. Two that share a time and disagree are an error.
gridlens_status gridlens_resample(const int64_t *times_ms, const double *values, size_t n, int64_t start_ms,
                                  int64_t period_ms, const gridlens_resample_options *options, double *power,
                                  size_t power_len, gridlens_error *error);

#ifdef __cplusplus
}
#endif

#endif
