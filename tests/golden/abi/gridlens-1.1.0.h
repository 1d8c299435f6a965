/* gridlens: load disaggregation, alarms on telemetry, site profiling, fault diagnosis and image compression.
 * MIT OR Apache-2.0. Generated from src/ffi by `make header`: edit that, not this.
 *
 * These rules hold for every call.
 *
 * Errors    A call that can fail returns a status and fills `error`, which may be NULL. There is no hidden "last
 *           error". Refused input leaves a handle unchanged, except that a stream learns its meter's clock and unit
 *           from readings that it refuses. After any other failure outputs are unspecified, an encoder or decoder
 *           resumes at a key frame, and a stream needs its _reset. A getter cannot fail: for a NULL handle or an
 *           index past the end it returns 0, NaN or NULL.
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
 *           It matches names whatever their case, width, spaces and punctuation, and with or without a unit in
 *           brackets. An exact match comes first, and another unit is an error.
 *
 * Options   Fill the struct with its _options_init(&options, sizeof options), then set fields. NULL means the
 *           defaults. Fields are only ever appended.
 *
 * Threads   With a NULL `control`, work runs on the calling thread, in under 64 KiB of its stack. With one, workers
 *           are joined before the call returns. The result has the same bits on any number of threads.
 *
 * The host  The library touches no file, signal, locale or standard stream, and works under any floating-point
 *           mode. A fault inside it becomes GRIDLENS_ERROR_INTERNAL.
 *
 * Memory    All memory comes from the host's malloc. When a block of any size is refused, the call frees what it made
 *           and returns GRIDLENS_ERROR_OUT_OF_MEMORY. A panel, footage or reader is then as it was. Freeing a handle
 *           needs no memory. docs/ownership.md has the two cases in which the system's own runtime ends the process.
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

// An output is shorter than its result, or pixels than their frame. The message gives the length needed.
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
#define GRIDLENS_VERSION_MINOR 1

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

// Makes a control that lets up to `threads` threads work at once; 0 means one for each core.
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
    // 1 takes error codes and spikes for real readings. By default they are impossible, and so missing.
    uint32_t keep_readings;
    // The meter's own interval. The default, 0, is the median spacing in a batch and the period in a stream.
    int64_t interval_ms;
    // Readings further apart leave the whole gap missing. The default, 0, is 5 minutes or 1.5 intervals if longer.
    int64_t longest_gap_ms;
    // The power that the channel is known to be able to carry, such as the peak of mains for a sub-meter. Up to 4
    // times this, only an error code can be impossible. The default, 0, is none.
    double rating;
} gridlens_resample_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_resample_options_init(gridlens_resample_options *options, size_t size);

// Puts `n` readings, in any order, on a regular grid by their time-weighted mean.
//
// `power[i]` becomes the mean from `start_ms + i * period_ms` to the next cell, or NaN when less than half of that
// time is covered. Readings outside the grid are left out. Two that share a time and disagree are an error.
// Those that `gridlens_screen` finds impossible are missing.
gridlens_status gridlens_resample(const int64_t *times_ms, const double *values, size_t n, int64_t start_ms,
                                  int64_t period_ms, const gridlens_resample_options *options, double *power,
                                  size_t power_len, gridlens_error *error);

// Finds the readings that `gridlens_resample` takes for missing: error codes such as 65535 or -9999, and spikes far
// beyond all that the channel really does. A large load that lasts for three readings is left alone.
//
// `impossible` may be NULL, or gets 1 for each such reading and 0 for the others. `*count` becomes their number.
gridlens_status gridlens_screen(const int64_t *times_ms, const double *values, size_t n,
                                const gridlens_resample_options *options, uint8_t *impossible, size_t impossible_len,
                                size_t *count, gridlens_error *error);

// =====================================================================================================================
// Disaggregation: storing and sharing a model
// =====================================================================================================================

// A disaggregation model, which splits the power at a mains meter into that of each appliance.
//
// It is immutable: any number of threads may use it at once. End each reference with `gridlens_fhmm_free`.
typedef struct gridlens_fhmm gridlens_fhmm;

// Reads a model that `gridlens_fhmm_save` or the tool wrote.
gridlens_status gridlens_fhmm_load(const uint8_t *bytes, size_t len, gridlens_fhmm **out, gridlens_error *error);

// Writes a model as bytes, which give the same results on every platform. They keep the order of its appliances.
gridlens_status gridlens_fhmm_save(const gridlens_fhmm *model, gridlens_buffer *out, gridlens_error *error);

// Makes a model whose results have a column for each of `names`, in that order. It shares the tables of `model`.
//
// They may be some of its appliances; the others are still inferred, and left out. Or they may be all of them and
// more. The extra columns are then ignored in a table of sub-meters, and are missing (NaN) in every result. A list
// that both lacks an appliance and has an unknown name is an error.
gridlens_status gridlens_fhmm_bind(const gridlens_fhmm *model, const char *const *names, size_t n_appliances,
                                   gridlens_fhmm **out, gridlens_error *error);

// Gives another reference to a model, which lives until the last one is freed.
gridlens_status gridlens_fhmm_retain(const gridlens_fhmm *model, gridlens_fhmm **out, gridlens_error *error);

// Ends one reference to a model.
void gridlens_fhmm_free(gridlens_fhmm *model);

// =====================================================================================================================
// Disaggregation: making a model
// =====================================================================================================================

// Whichever of the refined model and the level model does better on training days that it has not seen.
#define GRIDLENS_FHMM_METHOD_AUTO 0

// Explain the steps of mains. It suits real homes, and is the smallest and quickest choice for them.
#define GRIDLENS_FHMM_METHOD_EDGES 1

// Explain the level of mains. It suits circuits whose appliances are the whole load, or switch together.
#define GRIDLENS_FHMM_METHOD_LEVELS 2

// The edge model, corrected by boosted trees and, given four days of data, by neural networks.
#define GRIDLENS_FHMM_METHOD_REFINED 3

// How to fit a disaggregation model.
typedef struct gridlens_fhmm_options {
    // Set by `gridlens_fhmm_options_init`.
    uint32_t struct_size;
    // A `GRIDLENS_FHMM_METHOD_` constant; auto by default.
    uint32_t method;
    // Seeds the boosted trees and the networks.
    uint64_t seed;
    // 1 learns from error codes and spikes too. By default they are impossible, and so missing.
    uint32_t keep_readings;
    // The training steps of each network. Fitting takes time in proportion. 0 gives 1,200, or 700 from a period of
    // five minutes.
    uint32_t steps;
} gridlens_fhmm_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_fhmm_options_init(gridlens_fhmm_options *options, size_t size);

// Learns appliances from their sub-meters.
//
// `mains` has `n` samples, `period_ms` apart (see `gridlens_resample`); add any generation behind the meter to it.
// `appliances` has `n` rows, and a column for each of `names`. Several homes lie one after another, and `home_lengths`
// gives the rows of each; for one home, pass NULL and 0. An appliance with no sub-meter in a home is NaN there.
//
// `states` and `on_watts` may be NULL, or have for each appliance its number of power levels, off included, and the
// power from which it counts as on. A state count of 0 and a threshold of NaN let the data decide.
//
// Impossible readings are left out, and `gridlens_fhmm_impossible_count` counts them.
gridlens_status gridlens_fhmm_fit(const double *mains, const double *appliances, size_t n, size_t n_appliances,
                                  const char *const *names, int64_t period_ms, const size_t *home_lengths,
                                  size_t n_homes, const uint32_t *states, const double *on_watts,
                                  const gridlens_fhmm_options *options, gridlens_fhmm **out, gridlens_control *control,
                                  gridlens_error *error);

// As `gridlens_fhmm_fit`, with the time and other inputs besides mains. Only the neural networks use them.
//
// `inputs` has `n` rows, and a column for each of `input_names`, such as reactive power or the outdoor temperature.
// NaN is missing. Inputs need the method auto or refined, and four days of data. The model then needs the same inputs
// in every batch and stream. For none, pass NULL, 0 and NULL.
//
// `starts_ms` may be NULL. Otherwise it has the time of each home's first sample, or `INT64_MIN` where that is not
// known. If `n_homes` is 0, it has one element. The model then uses the time of day in calls that give it.
gridlens_status gridlens_fhmm_fit_inputs(const double *mains, const double *appliances, const double *inputs, size_t n,
                                         size_t n_appliances, const char *const *names, size_t n_inputs,
                                         const char *const *input_names, int64_t period_ms, const size_t *home_lengths,
                                         size_t n_homes, const int64_t *starts_ms, const uint32_t *states,
                                         const double *on_watts, const gridlens_fhmm_options *options,
                                         gridlens_fhmm **out, gridlens_control *control, gridlens_error *error);

// Makes a level model from hidden Markov chains that were trained elsewhere, such as by hmmlearn.
//
// `state_counts` has a chain for each of `names`, and may have one more for the load that has no sub-meter. `means`,
// `variances` and `initial` (probabilities) hold the chains' states one after another, `n_states` in all.
// `transitions` holds their square matrices of probabilities one after another, with a row for each state that is
// left.
gridlens_status gridlens_fhmm_from_chains(const char *const *names, size_t n_appliances, int64_t period_ms,
                                          const uint32_t *state_counts, size_t n_chains, const double *means,
                                          const double *variances, const double *initial, size_t n_states,
                                          const double *transitions, size_t transitions_len, gridlens_fhmm **out,
                                          gridlens_error *error);

// =====================================================================================================================
// Disaggregation: what a model holds
// =====================================================================================================================

// Nothing stood in the way of learning the appliance.
#define GRIDLENS_FHMM_FINDING_SOUND 0

// It ran fewer than 30 times.
#define GRIDLENS_FHMM_FINDING_THIN 1

// It is too small to be told from the noise of mains.
#define GRIDLENS_FHMM_FINDING_FAINT 2

// It never switched, so it is a constant load.
#define GRIDLENS_FHMM_FINDING_CONSTANT 3

// The model was not tested in this home. The trial is the test on unseen days that fitting makes.
#define GRIDLENS_FHMM_VISIBILITY_UNTRIED 0

// In the trial, the appliance's error was at most half that of a constant guess, such as zero or its mean.
#define GRIDLENS_FHMM_VISIBILITY_CLEAR 1

// Its error was at most 80 % of that.
#define GRIDLENS_FHMM_VISIBILITY_ROUGH 2

// At this period its power is little better than a guess, and its energy is mostly its usual one.
#define GRIDLENS_FHMM_VISIBILITY_UNSEEN 3

// One appliance of a model, with what its training data showed.
typedef struct gridlens_fhmm_appliance {
    // The power from which it counts as on.
    double on_watts;
    // The share of the training samples that its sub-meter lacked.
    double missing_share;
    // The runs seen in training.
    uint64_t n_runs;
    // Its states, off included; 0 in an extra column of a bound model.
    uint32_t n_states;
    // A `GRIDLENS_FHMM_FINDING_` constant.
    uint32_t finding;
    // The absolute error of its power over its true energy, on training days that the model had not seen. It is NaN if
    // there was no such trial.
    double trial_nmae;
    // The same for the energy of whole days.
    double trial_day_error;
    // A `GRIDLENS_FHMM_VISIBILITY_` constant.
    uint32_t visibility;
    // Always 0.
    uint32_t reserved;
} gridlens_fhmm_appliance;

// The `GRIDLENS_FHMM_METHOD_` constant of the method in use, which is never auto; 0 for NULL.
uint32_t gridlens_fhmm_method(const gridlens_fhmm *model);

// The time from one sample to the next; 0 for NULL.
int64_t gridlens_fhmm_period_ms(const gridlens_fhmm *model);

// The number of appliances, which is the number of columns in every result; 0 for NULL.
size_t gridlens_fhmm_appliance_count(const gridlens_fhmm *model);

// An appliance's name, which lives as long as `model`; NULL past the last.
const char *gridlens_fhmm_appliance_name(const gridlens_fhmm *model, size_t appliance);

// The number of inputs that the model needs beside mains; 0 for NULL.
size_t gridlens_fhmm_input_count(const gridlens_fhmm *model);

// An input's name, which lives as long as `model`; NULL past the last.
const char *gridlens_fhmm_input_name(const gridlens_fhmm *model, size_t input);

// 1 if the model was trained on mains that exports, which is below -50 W in over 1 % of its samples; 0 if not, and for
// NULL. The appliances of such a model may add up to more than mains.
uint32_t gridlens_fhmm_exports(const gridlens_fhmm *model);

// Describes every appliance. Pass `sizeof *appliances` as `appliance_size`.
gridlens_status gridlens_fhmm_appliances(const gridlens_fhmm *model, gridlens_fhmm_appliance *appliances,
                                         size_t appliances_len, size_t appliance_size, gridlens_error *error);

// Gives the power of each of an appliance's `n_states` states. One that pauses within its runs has a state for that,
// after off and of about the same power.
gridlens_status gridlens_fhmm_state_watts(const gridlens_fhmm *model, size_t appliance, double *watts, size_t watts_len,
                                          gridlens_error *error);

// =====================================================================================================================
// Disaggregation: decoding a series
// =====================================================================================================================

// The state of every appliance while mains is missing.
#define GRIDLENS_FHMM_MISSING_STATE 255

// Splits mains into appliances.
//
// `mains` has `n` samples, `period_ms` apart, which must be the model's period (see `gridlens_resample`). `watts` gets
// `n` rows with a column for each appliance, NaN where mains is NaN. Threads share a series of several days or more.
//
// Samples that `gridlens_fhmm_screen` finds impossible are missing too. In no row do the appliances add up to more
// than mains. Mains that is clearly in kW for a model in W, or the reverse, is `GRIDLENS_ERROR_BAD_DATA`. So is
// mains that exports, unless the model does (see `gridlens_fhmm_exports`).
gridlens_status gridlens_fhmm_decode(const gridlens_fhmm *model, const double *mains, size_t n, int64_t period_ms,
                                     double *watts, size_t watts_len, gridlens_control *control, gridlens_error *error);

// As `gridlens_fhmm_decode`, with three more results, each of which may be NULL.
//
// `states` (see `gridlens_fhmm_state_watts`) and `on_probability` have the shape of `watts`. `log_likelihood` says how
// well the model fits: it is the mean for a step of mains, in nats, and higher is better. A fall for one meter means
// that its home has changed. It is NaN for a level model, whose probabilities are all 0 or 1.
gridlens_status gridlens_fhmm_decode_details(const gridlens_fhmm *model, const double *mains, size_t n,
                                             int64_t period_ms, double *watts, size_t watts_len, uint8_t *states,
                                             size_t states_len, double *on_probability, size_t on_probability_len,
                                             double *log_likelihood, gridlens_control *control, gridlens_error *error);

// As `gridlens_fhmm_decode_details`, with the time and the model's other inputs.
//
// `inputs` has `n` rows, and a column for each of the model's inputs (see `gridlens_fhmm_input_name`). NaN is missing.
// `start_ms` is the time of the first sample, or `INT64_MIN` if it is not known.
gridlens_status gridlens_fhmm_decode_inputs(const gridlens_fhmm *model, const double *mains, const double *inputs,
                                            size_t n, size_t n_inputs, int64_t start_ms, int64_t period_ms,
                                            double *watts, size_t watts_len, uint8_t *states, size_t states_len,
                                            double *on_probability, size_t on_probability_len, double *log_likelihood,
                                            gridlens_control *control, gridlens_error *error);

// Decodes many meters side by side, each as `gridlens_fhmm_decode` would alone.
//
// The meters' samples lie one after another in `mains`, `n` in all, and `meter_lengths` gives the number of each.
// `watts` gets their rows in the same order. `log_likelihoods` may be NULL, or gets one value for each meter, as in
// `gridlens_fhmm_decode_details`.
//
// The meters' saved adaptations lie one after another in `adaptations`, and `adaptation_lengths` gives the bytes of
// each: 0 for a meter that has none. If none has, pass NULL, 0 and NULL.
gridlens_status gridlens_fhmm_decode_fleet(const gridlens_fhmm *model, const double *mains, size_t n, int64_t period_ms,
                                           const size_t *meter_lengths, size_t n_meters, const uint8_t *adaptations,
                                           size_t adaptations_len, const size_t *adaptation_lengths, double *watts,
                                           size_t watts_len, double *log_likelihoods, size_t log_likelihoods_len,
                                           gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Disaggregation: runs and scores of a result
// =====================================================================================================================

// One use of an appliance.
typedef struct gridlens_fhmm_run {
    // The appliance's column.
    uint64_t appliance;
    // The first row in which it was on.
    uint64_t start;
    // The row after the last in which it was on.
    uint64_t end;
    // The energy that it took, if power is in watts.
    double kwh;
} gridlens_fhmm_run;

// One appliance's errors, over the rows where truth and estimate are both known. A ratio with nothing to divide by, as
// for an appliance that never ran, is NaN.
typedef struct gridlens_fhmm_scores {
    // The absolute error over the true energy. Always saying zero scores 1.
    double nmae;
    // The same, over the rows in which the appliance was on.
    double on_nmae;
    // The F1 of on against off, row by row.
    double f1;
    // The error of the total energy over the true total; negative when the estimate is too low.
    double energy_error;
    // The energy that the sub-meter measured.
    double true_kwh;
    // The energy of the estimate.
    double estimated_kwh;
    // The absolute error of power, added up over time.
    double error_kwh;
    // The rows in which the appliance was on.
    uint64_t n_on_rows;
} gridlens_fhmm_scores;

// Finds the runs in `n` rows of decoded `watts`, by appliance and then by time. A run is a stretch at or above the
// appliance's `on_watts`, joined across pauses of up to 20 minutes.
//
// `*n_runs` becomes their number, even if `runs` is too small. To ask for that alone, pass NULL and 0 for `runs`. Pass
// `sizeof *runs` as `run_size`.
gridlens_status gridlens_fhmm_runs(const gridlens_fhmm *model, const double *watts, size_t n, gridlens_fhmm_run *runs,
                                   size_t runs_len, size_t run_size, size_t *n_runs, gridlens_error *error);

// Scores `n` rows of decoded `watts` against `truth`, the sub-meters, which have the same shape. `scores` gets one for
// each appliance; pass `sizeof *scores` as `scores_size`.
gridlens_status gridlens_fhmm_evaluate(const gridlens_fhmm *model, const double *truth, const double *watts, size_t n,
                                       gridlens_fhmm_scores *scores, size_t scores_len, size_t scores_size,
                                       gridlens_error *error);

// The plain means of some `gridlens_fhmm_scores`. They are NaN if no appliance counts.
typedef struct gridlens_fhmm_means {
    // The mean of `nmae`.
    double nmae;
    // The mean of `f1`.
    double f1;
    // The number of scores that counted.
    uint64_t n_appliances;
} gridlens_fhmm_means;

// Averages `n` scores from `gridlens_fhmm_evaluate`, of one home or several. An appliance that was on for under 20
// minutes is left out, as its ratios say little. Pass `sizeof *scores` and `sizeof *means` as the sizes.
gridlens_status gridlens_fhmm_mean_scores(const gridlens_fhmm *model, const gridlens_fhmm_scores *scores, size_t n,
                                          size_t scores_size, gridlens_fhmm_means *means, size_t means_size,
                                          gridlens_error *error);

// =====================================================================================================================
// Disaggregation: where the energy of mains went
// =====================================================================================================================

// The energy of mains, if power is in watts.
typedef struct gridlens_fhmm_mains_usage {
    // All of it.
    double kwh;
    // What no appliance accounts for. It is never negative.
    double other_kwh;
    // `other_kwh` over `kwh`.
    double other_share;
    // The rows in which mains was missing or impossible.
    uint64_t n_missing_rows;
} gridlens_fhmm_mains_usage;

// The energy of one appliance, and a histogram of its power while it was on.
typedef struct gridlens_fhmm_usage {
    // Its energy, over the rows in which mains is known.
    double kwh;
    // That energy over the energy of mains.
    double share;
    // The width of a bin of the histogram. The first starts at 0.
    double bin_watts;
    // The rows in each bin. The last also holds those that lie above it.
    uint64_t on_rows[60];
} gridlens_fhmm_usage;

// Adds up `n` rows of `mains` and of `watts`, which may be decoded or come from sub-meters. `appliances` gets a record
// for each appliance. Pass `sizeof *total` and `sizeof *appliances` as the sizes.
gridlens_status gridlens_fhmm_breakdown(const gridlens_fhmm *model, const double *mains, const double *watts, size_t n,
                                        gridlens_fhmm_mains_usage *total, size_t total_size,
                                        gridlens_fhmm_usage *appliances, size_t appliances_len, size_t appliance_size,
                                        gridlens_error *error);

// =====================================================================================================================
// Disaggregation: energy for a bill
// =====================================================================================================================

// One appliance's energy in one period. The truth lies from `low_kwh` to `high_kwh` nine times in ten.
typedef struct gridlens_fhmm_kwh {
    // The estimate; NaN in an extra column of a bound model.
    double kwh;
    // The lower end of the interval. It is never negative.
    double low_kwh;
    // The upper end.
    double high_kwh;
} gridlens_fhmm_kwh;

// One period of a bill. Every energy is for the part of it that has readings, and is not scaled up.
typedef struct gridlens_fhmm_bill {
    // When the period starts, in Unix milliseconds.
    int64_t start_ms;
    // When it ends.
    int64_t end_ms;
    // The share of it that has readings.
    double coverage;
    // The energy of mains.
    double mains_kwh;
    // The energy of mains that no appliance accounts for. It is NaN for a model that exports.
    double other_kwh;
    // The lower end of its 90 % interval.
    double other_low_kwh;
    // The upper end.
    double other_high_kwh;
} gridlens_fhmm_bill;

// Gives each appliance's energy in each of `n_periods` periods, with a 90 % interval.
//
// The series is that of `gridlens_fhmm_decode_inputs`, in watts, and `start_ms` must be known. `periods_ms` has a
// start and an end for each period, in any order; they must not overlap. A sample that lies in two is shared between
// them. `bills` gets one for each period, and `energies` a row for each with a column for each appliance. Pass
// `sizeof *bills` and `sizeof *energies` as the sizes.
//
// This is not the sum of decoded power, which is too low for a load that is mostly off. A model that was fitted to
// under four days is `GRIDLENS_ERROR_BAD_DATA`. One that held no trial in this home gives wide intervals.
gridlens_status gridlens_fhmm_energy(const gridlens_fhmm *model, const double *mains, const double *inputs, size_t n,
                                     size_t n_inputs, int64_t start_ms, int64_t period_ms, const int64_t *periods_ms,
                                     size_t n_periods, gridlens_fhmm_bill *bills, size_t bills_len, size_t bill_size,
                                     gridlens_fhmm_kwh *energies, size_t energies_len, size_t energy_size,
                                     gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Disaggregation: impossible readings
// =====================================================================================================================

// Finds the samples of mains that decoding takes for missing: error codes and spikes far beyond the span of the mains
// that the model was trained on or adapted to. A model without a stored span takes 12 kW for it.
//
// `impossible` may be NULL, or gets 1 for each such sample and 0 for the others. `*count` becomes their number.
gridlens_status gridlens_fhmm_screen(const gridlens_fhmm *model, const double *mains, size_t n, uint8_t *impossible,
                                     size_t impossible_len, size_t *count, gridlens_error *error);

// The impossible readings that `gridlens_fhmm_fit` or `gridlens_fhmm_adapt` left out of this model. It is 0 for a
// model that was loaded, and for NULL.
size_t gridlens_fhmm_impossible_count(const gridlens_fhmm *model);

// Makes a model that takes error codes and spikes for real readings in decoding, streams and adapting, and does not
// doubt the unit of mains. It shares the tables of `model`, and is saved as `model` is.
gridlens_status gridlens_fhmm_keep_readings(const gridlens_fhmm *model, gridlens_fhmm **out, gridlens_error *error);

// =====================================================================================================================
// Disaggregation: decoding readings as they come
// =====================================================================================================================

// The decoding of one meter so far. It gives two answers for each sample.
//
// The live one comes at once, from the readings so far. The settled one comes some 580 samples later at most, and is
// what `gridlens_fhmm_decode_inputs` gives for the resampled readings and their time. (A level model settles after a
// fixed lag, which all but always gives the same.) `delay_ms` in its options brings that answer sooner.
//
// It belongs to one thread at a time, and keeps its model alive. End it with `gridlens_fhmm_stream_free`.
typedef struct gridlens_fhmm_stream gridlens_fhmm_stream;

// What a stream keeps.
typedef struct gridlens_fhmm_stream_options {
    // Set by `gridlens_fhmm_stream_options_init`.
    uint32_t struct_size;
    // 1 keeps no settled values. The stream is then far smaller and quicker, and takes no late readings.
    uint32_t live_only;
    // Settle each sample within this time of its end, by the readings' clock, or within two samples if that is longer.
    // It is then decided on fewer later samples than in a batch, and a reading may be late by a quarter of this at
    // most. 0, the default, waits for all that a batch would see.
    int64_t delay_ms;
} gridlens_fhmm_stream_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_fhmm_stream_options_init(gridlens_fhmm_stream_options *options, size_t size);

// Starts a stream, whose grid will begin at its first reading.
//
// `readings` says what they mean. Finer readings than the model's period are averaged, and coarser ones are refused;
// so state the `interval_ms` of a meter that reports by exception.
gridlens_status gridlens_fhmm_stream_new(const gridlens_fhmm *model, const gridlens_resample_options *readings,
                                         const gridlens_fhmm_stream_options *options, gridlens_fhmm_stream **out,
                                         gridlens_error *error);

// Takes one reading, NaN if the meter gave none. It allocates nothing while settled rows are taken as they come.
//
// A reading may come after up to 64 later ones; it then counts in the settled values alone. One that is later still,
// or behind `gridlens_fhmm_stream_settled_until`, is out of order. An identical repeat within that reach does nothing.
//
// An impossible reading is missing, and one far beyond the model's span waits for up to two more. A reading that jumps
// ahead by over an hour, and over the longest gap, is held until the next one or a flush. If the next goes on from
// before the jump, it is dropped. A refused reading counts in no sample, but tells the stream about the meter's clock:
// see `gridlens_fhmm_stream_restart_count`.
gridlens_status gridlens_fhmm_stream_push(gridlens_fhmm_stream *stream, int64_t time_ms, double value,
                                          gridlens_error *error);

// As `gridlens_fhmm_stream_push`, with a value for each of the model's inputs, NaN if it is missing. A sample gets the
// mean of its readings' inputs.
gridlens_status gridlens_fhmm_stream_push_inputs(gridlens_fhmm_stream *stream, int64_t time_ms, double value,
                                                 const double *inputs, size_t n_inputs, gridlens_error *error);

// Gives the best guess at the sample of the newest reading: one row, as `gridlens_fhmm_decode_details` would write it.
//
// `*time_ms` becomes the start of that sample. While there is no reading to go by, it becomes `INT64_MIN` and the row
// is missing. `time_ms`, `states` and `on_probability` may be NULL.
gridlens_status gridlens_fhmm_stream_live(gridlens_fhmm_stream *stream, int64_t *time_ms, double *watts,
                                          size_t watts_len, uint8_t *states, size_t states_len, double *on_probability,
                                          size_t on_probability_len, gridlens_error *error);

// Takes up to `times_len` settled rows, oldest first, and sets `*n_rows` to their number. A sample in which mains was
// missing has no row.
//
// `times_ms` gets the start of each. `watts` needs room for `times_len` rows, and so do `states` and `on_probability`
// unless they are NULL. Rows wait until they are taken; once a million do, pushes are refused.
gridlens_status gridlens_fhmm_stream_take(gridlens_fhmm_stream *stream, int64_t *times_ms, size_t times_len,
                                          double *watts, size_t watts_len, uint8_t *states, size_t states_len,
                                          double *on_probability, size_t on_probability_len, size_t *n_rows,
                                          gridlens_error *error);

// The number of settled rows that wait to be taken; 0 for NULL.
size_t gridlens_fhmm_stream_waiting_count(const gridlens_fhmm_stream *stream);

// The readings that were dropped for an impossible value, or for a lone time in the future; 0 for NULL.
size_t gridlens_fhmm_stream_impossible_count(const gridlens_fhmm_stream *stream);

// How often the meter's clock was set back; 0 for NULL.
//
// After 32 rising readings in a row that are refused as old or lie over an hour behind, the next one settles all that
// the stream holds and starts a new grid. The waiting rows are kept, so the times of rows then step back.
size_t gridlens_fhmm_stream_restart_count(const gridlens_fhmm_stream *stream);

// Every sample that starts before this time is settled. It is `INT64_MIN` until the stream begins to settle.
int64_t gridlens_fhmm_stream_settled_until(const gridlens_fhmm_stream *stream);

// How well the model fits the samples settled so far, as in `gridlens_fhmm_decode_details`.
double gridlens_fhmm_stream_log_likelihood(const gridlens_fhmm_stream *stream);

// Settles every sample now, as at the end of a batch. Later readings may follow.
gridlens_status gridlens_fhmm_stream_flush(gridlens_fhmm_stream *stream, gridlens_error *error);

// Forgets every reading and every waiting row, and starts its counts and totals again.
gridlens_status gridlens_fhmm_stream_reset(gridlens_fhmm_stream *stream, gridlens_error *error);

// Writes all that a stream needs to go on after a restart: about 25 kB, or 90 kB with networks, and its
// waiting rows.
gridlens_status gridlens_fhmm_stream_save(const gridlens_fhmm_stream *stream, gridlens_buffer *out,
                                          gridlens_error *error);

// Goes on from what `gridlens_fhmm_stream_save` wrote, as if nothing had happened. `model` must be the one that the
// stream had, bound to the same names.
gridlens_status gridlens_fhmm_stream_load(const gridlens_fhmm *model, const uint8_t *bytes, size_t len,
                                          gridlens_fhmm_stream **out, gridlens_error *error);

// Frees a stream.
void gridlens_fhmm_stream_free(gridlens_fhmm_stream *stream);

// =====================================================================================================================
// Disaggregation: a stream's running totals of energy
// =====================================================================================================================

// The samples that have settled since the stream began, or since its last period ended.
#define GRIDLENS_FHMM_PERIOD_RUNNING 0

// The last period that has ended: see `gridlens_fhmm_stream_end_period`.
#define GRIDLENS_FHMM_PERIOD_ENDED 1

// Gives a stream's totals for a `GRIDLENS_FHMM_PERIOD_` constant, as `gridlens_fhmm_energy` gives one period.
//
// While there is no such period, both its times are `INT64_MIN` and every figure is 0. The totals are saved with the
// stream. A stream that is live only has none.
gridlens_status gridlens_fhmm_stream_energy(const gridlens_fhmm_stream *stream, uint32_t period,
                                            gridlens_fhmm_bill *bill, size_t bill_size, gridlens_fhmm_kwh *energies,
                                            size_t energies_len, size_t energy_size, gridlens_error *error);

// Sets when the running period will end, and replaces any earlier setting. Once the sample that reaches `end_ms` has
// settled, that period becomes the ended one, and the running totals start again. A time that the totals have already
// passed is `GRIDLENS_ERROR_OUT_OF_ORDER`.
gridlens_status gridlens_fhmm_stream_end_period(gridlens_fhmm_stream *stream, int64_t end_ms, gridlens_error *error);

// =====================================================================================================================
// Disaggregation: homes that have no sub-meters
// =====================================================================================================================

// Fits a model to another home, or to its own after a change, from mains alone. The result has the same columns.
//
// `mains` is `n` samples, `period_ms` apart, which must be the model's period. It needs two days and 1,000 samples, or
// a week of hourly ones, and two weeks are much better. With less, the status is `GRIDLENS_ERROR_BAD_DATA` and there
// is no model. A model that is already adapted starts again from the one that was trained. Impossible readings are
// left out, and `gridlens_fhmm_impossible_count` counts them.
gridlens_status gridlens_fhmm_adapt(const gridlens_fhmm *model, const double *mains, size_t n, int64_t period_ms,
                                    gridlens_fhmm **out, gridlens_control *control, gridlens_error *error);

// Writes each appliance's power in the home that the model was adapted to, over its trained power.
//
// It is 0 for an appliance that the home seems to lack, which is always decoded as off. It is 1 for every appliance of
// a model that is not adapted.
gridlens_status gridlens_fhmm_scales(const gridlens_fhmm *model, double *scales, size_t scales_len,
                                     gridlens_error *error);

// Writes only the differences between an adapted model and the trained one. They take a few kilobytes, and work only
// with that trained model.
//
// A fleet stores the shared model once, and these bytes for each meter. `gridlens_fhmm_save` writes both as one file.
gridlens_status gridlens_fhmm_save_adaptation(const gridlens_fhmm *model, gridlens_buffer *out, gridlens_error *error);

// Makes a meter's model from the shared one and what `gridlens_fhmm_save_adaptation` wrote.
//
// The result has the columns of `model`, however that is bound. An adaptation of another model is refused.
gridlens_status gridlens_fhmm_load_adaptation(const gridlens_fhmm *model, const uint8_t *bytes, size_t len,
                                              gridlens_fhmm **out, gridlens_error *error);

// =====================================================================================================================
// Isolation forest: storing and sharing a model
// =====================================================================================================================

// An isolation forest, which scores rows of any features by how strange they are.
//
// It is immutable: any number of threads may use it at once. End each reference with `gridlens_iforest_free`.
typedef struct gridlens_iforest gridlens_iforest;

// Reads a forest that `gridlens_iforest_save` or the tool wrote.
gridlens_status gridlens_iforest_load(const uint8_t *bytes, size_t len, gridlens_iforest **out, gridlens_error *error);

// Writes a forest as bytes, which give the same scores on every platform.
gridlens_status gridlens_iforest_save(const gridlens_iforest *model, gridlens_buffer *out, gridlens_error *error);

// Makes a forest for rows whose `n_cols` columns are `names`. It is an error if one of its own is missing.
//
// Any others are ignored, whatever they hold, and their names may repeat or be empty. The new forest counts, numbers
// and names columns as `names` does. An ignored column has no range, and a share of 0 in every explanation.
gridlens_status gridlens_iforest_bind(const gridlens_iforest *model, const char *const *names, size_t n_cols,
                                      gridlens_iforest **out, gridlens_error *error);

// Gives another reference to a forest, which lives until the last one is freed.
gridlens_status gridlens_iforest_retain(const gridlens_iforest *model, gridlens_iforest **out, gridlens_error *error);

// Ends one reference to a forest.
void gridlens_iforest_free(gridlens_iforest *model);

// =====================================================================================================================
// Isolation forest: making a model
// =====================================================================================================================

// How to fit an isolation forest.
typedef struct gridlens_iforest_options {
    // Set by `gridlens_iforest_options_init`.
    uint32_t struct_size;
    // The number of trees; 100 by default.
    uint32_t trees;
    // The rows that each tree is grown on; 256 by default. More than 256 score several times slower.
    uint32_t sample_rows;
    // 1 learns from error codes and far values too. By default they are impossible, and so missing.
    uint32_t keep_readings;
    // The share of the training rows to call anomalies, up to 0.5. With the default, 0, the threshold is the score
    // that 1 % of them exceed, kept within 0.5 to 0.8.
    double contamination;
    // The seed of the random splits; 0 by default.
    uint64_t seed;
} gridlens_iforest_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_iforest_options_init(gridlens_iforest_options *options, size_t size);

// Fits a forest to `n_rows` unlabelled rows. `names` holds `n_cols` column names, or is NULL for `x0`, `x1` and so on.
//
// Impossible values are left out, and `gridlens_iforest_impossible_count` counts them. Scoring leaves nothing out.
gridlens_status gridlens_iforest_fit(const double *rows, size_t n_rows, size_t n_cols, const char *const *names,
                                     const gridlens_iforest_options *options, gridlens_iforest **out,
                                     gridlens_control *control, gridlens_error *error);

// For `gridlens_iforest_from_trees`: values are rounded to single precision to be compared, as in scikit-learn.
#define GRIDLENS_IFOREST_SINGLE_PRECISION 1

// Makes a forest of trees that were grown elsewhere, on `sample_rows` rows each.
//
// The arrays are those of scikit-learn's `tree_` objects, joined end to end. `tree_sizes` holds each tree's number of
// nodes, and the next six hold `n_nodes` elements each. `left` and `right` are positions within a tree, or -1 at a
// leaf. A value of `column` up to `split_at` goes left. `node_rows` counts the training rows that reached a node. When
// `missing_left` is NULL, a missing value follows the larger child.
//
// `flags` is 0 or `GRIDLENS_IFOREST_SINGLE_PRECISION`. A score above `threshold` is an anomaly. The forest has no
// ranges until `gridlens_iforest_calibrate`.
gridlens_status gridlens_iforest_from_trees(const int64_t *tree_sizes, size_t n_trees, const int64_t *left,
                                            const int64_t *right, const int64_t *column, const double *split_at,
                                            const int64_t *node_rows, const uint8_t *missing_left, size_t n_nodes,
                                            const char *const *names, size_t n_cols, uint32_t sample_rows,
                                            double threshold, uint32_t flags, gridlens_iforest **out,
                                            gridlens_error *error);

// Makes a forest with the same trees, and with the threshold and ranges that `gridlens_iforest_fit` would take from
// `rows`. `contamination` is as in the options.
gridlens_status gridlens_iforest_calibrate(const gridlens_iforest *model, const double *rows, size_t n_rows,
                                           size_t n_cols, double contamination, gridlens_iforest **out,
                                           gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Isolation forest: what a model holds
// =====================================================================================================================

// The number of columns; 0 for NULL.
size_t gridlens_iforest_column_count(const gridlens_iforest *model);

// A column's name, which lives as long as the forest; NULL past the last.
const char *gridlens_iforest_column_name(const gridlens_iforest *model, size_t column);

// The score above which a row is an anomaly; NaN for NULL.
double gridlens_iforest_threshold(const gridlens_iforest *model);

// The impossible values that `gridlens_iforest_fit` or `gridlens_iforest_calibrate` left out of this forest. It is 0
// for a forest that was loaded, and for NULL.
size_t gridlens_iforest_impossible_count(const gridlens_iforest *model);

// Writes two numbers for each column: the least and the most that it was in training, a few absurd values aside.
// They are NaN if it had no value.
gridlens_status gridlens_iforest_ranges(const gridlens_iforest *model, double *ranges, size_t ranges_len,
                                        gridlens_error *error);

// =====================================================================================================================
// Isolation forest: scoring rows
// =====================================================================================================================

// Scores `n_rows` rows from 0 to 1. Larger is stranger, and 0.5 or less is ordinary.
//
// One row allocates nothing. A batch is several times faster for each row, and gives the same bits.
gridlens_status gridlens_iforest_score(const gridlens_iforest *model, const double *rows, size_t n_rows, size_t n_cols,
                                       double *scores, size_t scores_len, gridlens_control *control,
                                       gridlens_error *error);

// The row is no anomaly.
#define GRIDLENS_IFOREST_REASON_ORDINARY 0

// Every value is missing, so there is no verdict.
#define GRIDLENS_IFOREST_REASON_EMPTY 1

// The score is above the threshold.
#define GRIDLENS_IFOREST_REASON_ISOLATED 2

// A value lies more than a whole range outside its column's training range, whatever the score.
#define GRIDLENS_IFOREST_REASON_OUT_OF_RANGE 3

// What a forest says of a row.
typedef struct gridlens_iforest_verdict {
    // As from `gridlens_iforest_score`.
    double score;
    // 1 for an anomaly, else 0.
    uint32_t anomaly;
    // A `GRIDLENS_IFOREST_REASON_` constant.
    uint32_t reason;
    // For an anomaly, the column that is most to blame; else -1.
    int64_t column;
} gridlens_iforest_verdict;

// Scores `n_rows` rows, and says which are anomalies and why. Pass `sizeof *verdicts` as `verdict_size`.
//
// Use this, not the score alone, to raise alarms: trees cannot tell an absurd value from the largest that they saw.
// One row allocates nothing.
gridlens_status gridlens_iforest_judge(const gridlens_iforest *model, const double *rows, size_t n_rows, size_t n_cols,
                                       gridlens_iforest_verdict *verdicts, size_t verdicts_len, size_t verdict_size,
                                       gridlens_control *control, gridlens_error *error);

// Writes each column's share in isolating each row: `n_rows` rows of `n_cols` shares.
//
// A row's shares add up to 1, or are all 0 when nothing sets it apart. A value that is out of range takes the whole.
gridlens_status gridlens_iforest_explain(const gridlens_iforest *model, const double *rows, size_t n_rows,
                                         size_t n_cols, double *shares, size_t shares_len, gridlens_control *control,
                                         gridlens_error *error);

// =====================================================================================================================
// Isolation forest: counting verdicts
// =====================================================================================================================

// How many rows got each kind of verdict.
typedef struct gridlens_iforest_total {
    // The rows that are anomalies.
    uint64_t anomalies;
    // The rows that had no value, and so no score.
    uint64_t empty_rows;
    // The ordinary rows in each hundredth of the score.
    uint64_t ordinary_by_score[100];
    // The anomalies in each hundredth of the score.
    uint64_t anomalies_by_score[100];
} gridlens_iforest_total;

// The anomalies for which one column is most to blame.
typedef struct gridlens_iforest_blame {
    // Those with a high score.
    uint64_t isolated;
    // Those in which the column was out of range.
    uint64_t out_of_range;
} gridlens_iforest_blame;

// Counts `n` verdicts from `gridlens_iforest_judge`. `blame` gets a record for each column. Pass `sizeof *verdicts`,
// `sizeof *total` and `sizeof *blame` as the sizes.
gridlens_status gridlens_iforest_totals(const gridlens_iforest *model, const gridlens_iforest_verdict *verdicts,
                                        size_t n, size_t verdict_size, gridlens_iforest_total *total, size_t total_size,
                                        gridlens_iforest_blame *blame, size_t blame_len, size_t blame_size,
                                        gridlens_error *error);

// =====================================================================================================================
// Site profiling: filling a panel
// =====================================================================================================================

// Sites with their calendar, their orders to cut load, their interval load and their weather.
//
// A day is a local day, written as the number YYYYMMDD. A time is a minute on the local wall clock, written as the
// number YYYYMMDDhhmm. Where `site` may be NULL, that means every site, and what is said of one site overrides what
// is said of all. Results number sites and orders from 0, in the order of their adding.
//
// Any number of threads may analyse a panel at once, while none changes it. End it with `gridlens_panel_free`.
typedef struct gridlens_panel gridlens_panel;

// A total for each site: the list for the regulator.
#define GRIDLENS_BY_SITE 0

// A total for each day.
#define GRIDLENS_BY_DAY 1

// A total for each region.
#define GRIDLENS_BY_REGION 2

// A total for each industry.
#define GRIDLENS_BY_INDUSTRY 3

// One total, of all rows.
#define GRIDLENS_BY_ALL 4

// Makes an empty panel, whose weekend is Saturday and Sunday.
gridlens_status gridlens_panel_new(gridlens_panel **out, gridlens_error *error);

// Ends a panel. Results that came from it live on.
void gridlens_panel_free(gridlens_panel *panel);

// Adds a site. `industry` and `region` are labels, or NULL. `capacity_kw` is the contract capacity, or NaN.
gridlens_status gridlens_panel_add_site(gridlens_panel *panel, const char *id, const char *industry, const char *region,
                                        double capacity_kw, gridlens_error *error);

// Says which days of the week are not worked: one bit each, from 1 for Monday to 64 for Sunday. `site` may be NULL.
gridlens_status gridlens_panel_set_weekend(gridlens_panel *panel, const char *site, uint32_t weekdays,
                                           gridlens_error *error);

// A day that is not worked. It is compared with the weekend.
#define GRIDLENS_DAY_HOLIDAY 0

// A day that is worked, although it may fall on the weekend.
#define GRIDLENS_DAY_WORKING 1

// Makes a day a holiday or a working day; `kind` is a `GRIDLENS_DAY_` constant. `site` may be NULL.
gridlens_status gridlens_panel_set_day(gridlens_panel *panel, const char *site, int32_t date, uint32_t kind,
                                       gridlens_error *error);

// Adds an order to give up `required_cut` (above 0, at most 1) of the usual energy on each day. `site` may be NULL.
//
// Where orders overlap, a site's own comes before a general one, and otherwise the stricter holds. Add past orders
// too: their days are no part of any baseline.
gridlens_status gridlens_panel_add_order(gridlens_panel *panel, const char *site, int32_t first_day, int32_t last_day,
                                         double required_cut, gridlens_error *error);

// Adds an order from one time until another, as `gridlens_panel_add_order` does for whole days.
//
// Both must lie on edges of the load's intervals, or grading fails. `notice` is when the site was told, or 0. No later
// load of the site enters the adaptive baseline.
gridlens_status gridlens_panel_add_timed_order(gridlens_panel *panel, const char *site, int64_t from, int64_t to,
                                               int64_t notice, double required_cut, gridlens_error *error);

// Adds `n` reports of the outside temperature, in any order and at most six hours apart. One for a minute that the
// panel holds replaces it, unless it is NaN or an error code.
//
// A new `station` is made, even with no reports. NULL is the station of every site that names none. The times and the
// offsets are as in `gridlens_panel_add_load`. Temperatures that cannot be in degrees Celsius are refused.
gridlens_status gridlens_panel_add_weather(gridlens_panel *panel, const char *station, const int64_t *times_ms,
                                           const int32_t *utc_offsets_s, const double *celsius, size_t n,
                                           gridlens_error *error);

// Says which station's weather a site has. `gridlens_panel_add_weather` must have made the station.
gridlens_status gridlens_panel_set_station(gridlens_panel *panel, const char *site, const char *station,
                                           gridlens_error *error);

// Adds `n` readings of one site, in any order. One for an interval that the panel holds replaces it, unless it is NaN.
//
// `kw[i]` is the mean power over the `interval_ms` from `times_ms[i]`, when the site's clock was `utc_offsets_s[i]`
// seconds ahead of UTC. With NULL offsets, the times are those of the wall clock. The interval is a whole number of
// minutes that divides an hour. `gridlens_resample` makes such readings from energy, registers and irregular stamps.
//
// The analyses take impossible readings for missing ones: error codes and spikes far beyond the site's capacity and
// its load of the 63 days up to then.
gridlens_status gridlens_panel_add_load(gridlens_panel *panel, const char *site, const int64_t *times_ms,
                                        const int32_t *utc_offsets_s, const double *kw, size_t n, int64_t interval_ms,
                                        gridlens_error *error);

// With `keep_readings` 1, the analyses take error codes and spikes for real load. With 0, the default, they do not.
gridlens_status gridlens_panel_keep_readings(gridlens_panel *panel, uint32_t keep_readings, gridlens_error *error);

// The impossible readings of all sites and days that the panel holds; 0 for NULL.
size_t gridlens_panel_impossible_count(const gridlens_panel *panel);

// Drops the load and the weather of days before `date`, so that a panel fed for years stays the same size. Keep at
// least 90 days before the first day of any order that is still to be judged; the adaptive baseline uses up to 130.
gridlens_status gridlens_panel_forget_before(gridlens_panel *panel, int32_t date, gridlens_error *error);

// =====================================================================================================================
// Site profiling: the results of grading
// =====================================================================================================================

// No grade: the meter gave too little to judge by.
#define GRIDLENS_RESPONSE_GRADE_NO_DATA 0

// No grade: the site has no usable history.
#define GRIDLENS_RESPONSE_GRADE_NO_BASELINE 1

// The site cut less than 0.3 of what was required.
#define GRIDLENS_RESPONSE_GRADE_NONE 2

// It cut more than that, but not enough.
#define GRIDLENS_RESPONSE_GRADE_PARTIAL 3

// It cut what was required, or 0.9 of its load.
#define GRIDLENS_RESPONSE_GRADE_FULL 4

// There is a grade, and both ends of the saving's interval give it.
#define GRIDLENS_RESPONSE_NOTE_CONFIDENT 0

// Under 80 % of the ordered hours were measured.
#define GRIDLENS_RESPONSE_NOTE_LOW_COVERAGE 1

// The meter read zero or less.
#define GRIDLENS_RESPONSE_NOTE_NO_LOAD 2

// There are too few reference days.
#define GRIDLENS_RESPONSE_NOTE_FEW_REFERENCE_DAYS 3

// The baseline is under 0.5 % of capacity.
#define GRIDLENS_RESPONSE_NOTE_TINY_BASELINE 4

// The meter was silent, and the options count that as compliance.
#define GRIDLENS_RESPONSE_NOTE_SILENT 5

// The history is too short to test the baseline.
#define GRIDLENS_RESPONSE_NOTE_UNTESTED 6

// The required cut is too small to tell from the site's ordinary variation.
#define GRIDLENS_RESPONSE_NOTE_CUT_TOO_SMALL 7

// Ordinary variation could change the grade.
#define GRIDLENS_RESPONSE_NOTE_NEAR_BOUNDARY 8

// The meter read zero or less for hours, or stood still all day, which is not its habit.
#define GRIDLENS_RESPONSE_NOTE_SUSPECT_METER 9

// The site's own cut would give another grade than its cluster's.
#define GRIDLENS_RESPONSE_NOTE_UNLIKE_CLUSTER 10

// A lone high reading under the order was taken for a fault, though it could have been real.
#define GRIDLENS_RESPONSE_NOTE_LONE_SPIKE 11

// Every day was judged, and graded full.
#define GRIDLENS_RESPONSE_COMPLIANCE_COMPLIED 0

// No day failed, but some could not be judged.
#define GRIDLENS_RESPONSE_COMPLIANCE_NOT_JUDGED 1

// Some day was graded none or partial.
#define GRIDLENS_RESPONSE_COMPLIANCE_FAILED 2

// One site under one order on one day. A number that could not be found is NaN. Its texts are static.
typedef struct gridlens_response_row {
    // The site's number.
    uint32_t site;
    // The day, as YYYYMMDD.
    int32_t date;
    // A `GRIDLENS_RESPONSE_GRADE_` constant.
    uint32_t grade;
    // A `GRIDLENS_RESPONSE_NOTE_` constant: that the grade is confident, or why not.
    uint32_t note;
    // The grade as the tool writes it, such as "no_data".
    const char *grade_name;
    // The note in words; empty when the grade is confident.
    const char *note_words;
    // 1 - load / baseline. It is negative when the site drew more than usual, and above 1 when it exported.
    double cut;
    // What the order required.
    double required_cut;
    // Mean power over the measured part of the ordered hours.
    double load_kw;
    // What it would have drawn over the same hours without the order.
    double baseline_kw;
    // The baseline's RMS error on past days, as a share of it.
    double baseline_error;
    // The share of the ordered hours that was measured.
    double coverage;
    // The hours for which the order holds that day: a whole day has 23 or 25 when the clocks change.
    double hours;
    // The number of the order that bound the site.
    uint32_t order;
    // How many days the baseline rests on.
    uint32_t reference_days;
    // Its position in the list of clusters, or -1.
    int64_t cluster;
    // How far the mean load was above what the order allowed; negative when it was below.
    double excess_kw;
    // The readings under the order that were impossible or faults, and count as not measured.
    uint64_t impossible_readings;
    // 1 if the adaptive baseline had to do without weather, else 0.
    uint64_t lacks_weather;
    // The start of the first interval of that day in which the order holds, as YYYYMMDDhhmm.
    int64_t from;
    // The end of the last. A whole day ends at the next midnight.
    int64_t to;
    // (`baseline_kw` - `load_kw`) x `hours`, if the row has a cut. It may be negative.
    double saved_kwh;
    // The low end of its 90 % interval.
    double saved_low_kwh;
    // The high end.
    double saved_high_kwh;
} gridlens_response_row;

// The sums of one site, day, region or industry, or of all. Counts are of rows, unless they say otherwise.
typedef struct gridlens_response_total {
    // The site of the group's first row, whose region or industry is the group's.
    uint32_t site;
    // The day of the group's first row.
    int32_t date;
    // Those graded full.
    uint32_t full;
    // Those graded partial.
    uint32_t partial;
    // Those graded none.
    uint32_t none;
    // Those with too little data.
    uint32_t no_data;
    // Those with no baseline.
    uint32_t no_baseline;
    // Those graded none or partial with confidence.
    uint32_t confident_failures;
    // The energy drawn on the days that have a cut.
    double load_kwh;
    // The energy of their baselines.
    double baseline_kwh;
    // 1 - load / baseline; NaN when no day has a cut.
    double cut;
    // `baseline_kwh` less `load_kwh`.
    double saved_kwh;
    // A `GRIDLENS_RESPONSE_COMPLIANCE_` constant. By site, it says whether the site complied.
    uint32_t compliance;
    // The sites that complied on the group's days.
    uint32_t sites_complied;
    // The sites that did not fail on those days, but could not be judged on some.
    uint32_t sites_not_judged;
    // The sites that failed on any of them.
    uint32_t sites_failed;
    // The position in the list of rows of the worst day: the failure with the largest `excess_kw`; without one, a day
    // that was not judged; without one, the narrowest success.
    uint64_t worst_row;
    // The sum of the low ends of the savings' intervals.
    double saved_low_kwh;
    // The sum of their high ends. Errors at different sites partly cancel, so these two err on the wide side.
    double saved_high_kwh;
    // The rows whose adaptive baseline had to do without weather.
    uint64_t without_weather;
} gridlens_response_total;

// A kind of response on one day.
typedef struct gridlens_response_cluster {
    // The day, as YYYYMMDD.
    int32_t date;
    // A `GRIDLENS_RESPONSE_GRADE_` constant, from its members' median cut.
    uint32_t grade;
    // How many sites it holds.
    uint64_t sites;
    // Its members' median cut.
    double cut;
    // Its mean ratios, NaN for one that was screened out: the day's energy over that of the days before the order, of
    // last week, of last month and of the same day last month; the month's mean over last month's peak day; the day's
    // mean power over that of the week before the order, and of last week.
    double centre[7];
} gridlens_response_cluster;

// How well one number of clusters fits one day.
typedef struct gridlens_response_trial {
    // The day, as YYYYMMDD.
    int32_t date;
    // The number of clusters.
    uint32_t k;
    // The mean silhouette.
    double silhouette;
    // The sum of squared distances to the centres, in standard deviations.
    double sse;
    // 1 for the number that was chosen, else 0.
    uint64_t chosen;
} gridlens_response_trial;

// =====================================================================================================================
// Site profiling: how to grade
// =====================================================================================================================

// A site is graded by its own cut.
#define GRIDLENS_RESPONSE_METHOD_BASELINE 0

// Each day's sites are clustered by seven ratios, and a site is graded by its cluster's median cut.
#define GRIDLENS_RESPONSE_METHOD_CLUSTERS 1

// The usual load, corrected for the weather and for the load before the order. It is the most accurate.
#define GRIDLENS_RESPONSE_BASELINE_ADAPTIVE 0

// The weighted median of the site's recent days of the same class.
#define GRIDLENS_RESPONSE_BASELINE_MEDIAN 1

// After the rule of CAISO: the mean of the last 10 working days, scaled by up to 20 %. It is no settlement.
#define GRIDLENS_RESPONSE_BASELINE_CAISO_10_IN_10 2

// After the rule of PJM: the mean of the highest 4 of the last 5 working days, plus a difference.
#define GRIDLENS_RESPONSE_BASELINE_PJM_4_OF_5 3

// After the rule of NYISO: the mean of the highest 5 of the last 10 working days.
#define GRIDLENS_RESPONSE_BASELINE_NYISO_5_OF_10 4

// How to grade. The fields after `controls` change a market's rule; by default each keeps the rule's own.
typedef struct gridlens_response_options {
    // Set by `gridlens_response_options_init`.
    uint32_t struct_size;
    // A `GRIDLENS_RESPONSE_METHOD_` constant; the baseline by default.
    uint32_t method;
    // 1 grades a site that is silent, but had load in the last 30 days, as full. By default it has no grade.
    uint32_t silent_is_full;
    // For clusters: the days before the order that the first ratio compares with; 3 by default.
    uint32_t days_before;
    // For clusters: the seed of k-means; 0 by default.
    uint64_t seed;
    // A `GRIDLENS_RESPONSE_BASELINE_` constant; adaptive by default.
    uint32_t baseline;
    // For the adaptive baseline: 1 lets the sites that have no order on a day show what the day was like.
    uint32_t controls;
    // For a working day: how many of the last days are looked at, or 0.
    uint32_t working_days;
    // How many of those, with the most load, are averaged, or 0.
    uint32_t working_kept;
    // For any other day: how many of the last days are looked at, or 0.
    uint32_t other_days;
    // How many of those are averaged, or 0.
    uint32_t other_kept;
    // How old a reference day may be, up to 180, or 0.
    uint32_t look_back_days;
    // The adjustment compares the load from this many hours before the order, up to 24, or -1.
    int32_t adjust_from_hours;
    // It does so until this many hours before the order, or -1.
    int32_t adjust_to_hours;
    // Must be 0.
    uint32_t reserved;
    // The most that it may change a baseline, as a share, or NaN. 0 turns it off, and infinity lifts the cap.
    double adjust_cap;
} gridlens_response_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_response_options_init(gridlens_response_options *options, size_t size);

// =====================================================================================================================
// Site profiling: grading the response to orders
// =====================================================================================================================

// The grades of a period. It is immutable, for any number of threads. End it with `gridlens_response_free`.
//
// Each of its lists is read alike. Pass `sizeof` an element as the size. `*n` becomes the length of the list; with
// NULL and a length of 0, nothing else is done.
typedef struct gridlens_response gridlens_response;

// Grades each site on each day from `first_day` to `last_day` on which it is under an order.
//
// Judging a day uses no later day. It is an error when no order is in force then, or one lies outside the data or
// off the edges of its intervals.
gridlens_status gridlens_panel_response(const gridlens_panel *panel, int32_t first_day, int32_t last_day,
                                        const gridlens_response_options *options, gridlens_response **out,
                                        gridlens_control *control, gridlens_error *error);

// Writes two rows of 24 hourly means in kW: a site's load on an ordered day, then its baseline under the default
// options, which is NaN outside the ordered hours. `gridlens_response_curve` has each interval, for any options.
gridlens_status gridlens_panel_response_curves(const gridlens_panel *panel, uint32_t site, int32_t date, double *kw,
                                               size_t kw_len, gridlens_error *error);

// Lists a row for each site, order and day, by day, then by site, and then by start. None is left out.
gridlens_status gridlens_response_rows(const gridlens_response *response, gridlens_response_row *rows, size_t rows_len,
                                       size_t row_size, size_t *n, gridlens_error *error);

// Lists the rows summed up; `by` is a `GRIDLENS_BY_` constant. Regions and industries come in the order of their
// names.
gridlens_status gridlens_response_totals(const gridlens_response *response, uint32_t by,
                                         gridlens_response_total *totals, size_t totals_len, size_t total_size,
                                         size_t *n, gridlens_error *error);

// Lists each day's clusters, from the deepest cut to the shallowest. The baseline method has none.
gridlens_status gridlens_response_clusters(const gridlens_response *response, gridlens_response_cluster *clusters,
                                           size_t clusters_len, size_t cluster_size, size_t *n, gridlens_error *error);

// Lists each day's silhouette and SSE for every number of clusters that was tried. The baseline method has none.
gridlens_status gridlens_response_trials(const gridlens_response *response, gridlens_response_trial *trials,
                                         size_t trials_len, size_t trial_size, size_t *n, gridlens_error *error);

// Ends the grades of a period.
void gridlens_response_free(gridlens_response *response);

// =====================================================================================================================
// Site profiling: the audit trail of a row
// =====================================================================================================================

// One interval under an order. `baseline_kw` is the sum of all that follows it. A number that is not known is NaN.
typedef struct gridlens_response_point {
    // Its start, as YYYYMMDDhhmm. Where the clocks go back, two points have the same.
    int64_t time;
    // What the site drew. It is NaN too where the reading is taken for the meter's doing.
    double load_kw;
    // What it would have drawn without the order.
    double baseline_kw;
    // The weighted mean of the reference days that have a reading at this time of day. For the median baseline, their
    // weighted median.
    double usual_kw;
    // The correction for weather unlike that of the reference days.
    double weather_kw;
    // That for unusual load in the 2 hours before the cut-off.
    double last_hours_kw;
    // That for unusual load in the 22 hours before those.
    double last_day_kw;
    // That towards the newest reference day.
    double newest_day_kw;
    // That towards the median of the reference days.
    double median_kw;
    // That for what the control sites did.
    double controls_kw;
    // A market rule's adjustment.
    double adjustment_kw;
} gridlens_response_point;

// A day that a baseline rests on.
typedef struct gridlens_response_reference_day {
    // The day, as YYYYMMDD.
    int64_t date;
    // Its share of the usual load. The shares of a row's days add up to 1.
    double weight;
} gridlens_response_reference_day;

// Lists the intervals of the row at position `row`, in order of time. Over those that have a load, the means are the
// row's load and baseline.
//
// They are worked out from `panel`, so it is an error if that no longer gives the row its load and baseline.
gridlens_status gridlens_response_curve(const gridlens_response *response, const gridlens_panel *panel, size_t row,
                                        gridlens_response_point *points, size_t points_len, size_t point_size,
                                        size_t *n, gridlens_error *error);

// Lists the days that the baseline of the row at position `row` rests on, oldest first. `panel` is as in
// `gridlens_response_curve`.
gridlens_status gridlens_response_reference_days(const gridlens_response *response, const gridlens_panel *panel,
                                                 size_t row, gridlens_response_reference_day *days, size_t days_len,
                                                 size_t day_size, size_t *n, gridlens_error *error);

// =====================================================================================================================
// Site profiling: the results of finding abnormal production
// =====================================================================================================================

// Nothing stands out.
#define GRIDLENS_ABNORMAL_REASON_ORDINARY 0

// No verdict: under 80 % of the day was measured.
#define GRIDLENS_ABNORMAL_REASON_LOW_COVERAGE 1

// No verdict: the meter read zero or less.
#define GRIDLENS_ABNORMAL_REASON_NO_LOAD 2

// No verdict: the site has no history yet, and too few peers.
#define GRIDLENS_ABNORMAL_REASON_NO_HISTORY 3

// No verdict: the meter has only ever given one reading, so the load is constant or the meter stuck.
#define GRIDLENS_ABNORMAL_REASON_NEVER_MOVED 4

// Flagged: it drew more than usual.
#define GRIDLENS_ABNORMAL_REASON_MORE_LOAD 5

// Flagged: it drew more than usual from 00:00 to 06:00.
#define GRIDLENS_ABNORMAL_REASON_NIGHT_LOAD 6

// Flagged: its curve has another shape.
#define GRIDLENS_ABNORMAL_REASON_OTHER_SHAPE 7

// Flagged: its curve is flatter than usual.
#define GRIDLENS_ABNORMAL_REASON_FLAT_CURVE 8

// Flagged: its reading stood still all day, which is not its habit.
#define GRIDLENS_ABNORMAL_REASON_STUCK_METER 9

// Flagged: it has no history yet, and is unlike its peers.
#define GRIDLENS_ABNORMAL_REASON_UNLIKE_PEERS 10

// The day has too little load to say when the site worked.
#define GRIDLENS_ABNORMAL_PRODUCTION_UNKNOWN 0

// It drew under 2 % of its capacity.
#define GRIDLENS_ABNORMAL_PRODUCTION_STOPPED 1

// From 08:00 to 20:00 it drew 1.2 times as much as in the other hours.
#define GRIDLENS_ABNORMAL_PRODUCTION_DAY 2

// The other way round.
#define GRIDLENS_ABNORMAL_PRODUCTION_NIGHT 3

// Day and night were alike.
#define GRIDLENS_ABNORMAL_PRODUCTION_CONTINUOUS 4

// One site on one day. A number that could not be found is NaN.
typedef struct gridlens_abnormal_row {
    // The site's number.
    uint32_t site;
    // The day, as YYYYMMDD.
    int32_t date;
    // 1 when it is flagged, else 0.
    uint32_t abnormal;
    // A `GRIDLENS_ABNORMAL_REASON_` constant.
    uint32_t reason;
    // From 0 to 1; larger is stranger.
    double score;
    // The day's mean power.
    double load_kw;
    // The mean of its usual curve.
    double usual_kw;
    // How far its level, night level, shape and flatness are from its own history, in its own spreads.
    double own[4];
    // The same, after the median of its peers is taken off.
    double adjusted[4];
    // Its activity, which is mean power over capacity, over its industry's mean.
    double activity_vs_industry;
    // Its activity over the mean of its capacity class.
    double activity_vs_class;
    // The correlation of its curve with its peers' mean curve.
    double peer_correlation;
    // The share of its industry with the same kind of production.
    double same_production_share;
    // A `GRIDLENS_ABNORMAL_PRODUCTION_` constant.
    uint32_t production;
    // The readings of the day that were impossible, and count as not measured.
    uint32_t impossible_readings;
    // The reason in words, as static text; empty when nothing stands out.
    const char *reason_words;
} gridlens_abnormal_row;

// The sums of one site, day, region or industry, or of all. Counts are of site-days, unless they say otherwise.
typedef struct gridlens_abnormal_total {
    // The site of the group's first row, whose region or industry is the group's.
    uint32_t site;
    // The day of the group's first row.
    int32_t date;
    // Those that were flagged.
    uint64_t abnormal;
    // Those that were judged and not flagged.
    uint64_t ordinary;
    // Those that could not be judged.
    uint64_t unjudged;
    // The highest score; NaN when none was judged.
    double top_score;
    // The sites in the group.
    uint32_t sites;
    // The sites that were flagged on any of the group's days.
    uint32_t sites_flagged;
    // The position in the list of rows of the flagged day with the highest score, or -1.
    int64_t strangest_row;
} gridlens_abnormal_total;

// =====================================================================================================================
// Site profiling: finding abnormal production
// =====================================================================================================================

// The scores and flags of a period. It is immutable, for any number of threads. End it with `gridlens_abnormal_free`.
//
// Its lists are read like those of a `gridlens_response`.
typedef struct gridlens_abnormal gridlens_abnormal;

// How to find abnormal production.
typedef struct gridlens_abnormal_options {
    // Set by `gridlens_abnormal_options_init`.
    uint32_t struct_size;
    // Must be 0.
    uint32_t reserved;
    // The seed of each day's forest; 0 by default.
    uint64_t seed;
} gridlens_abnormal_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_abnormal_options_init(gridlens_abnormal_options *options, size_t size);

// Scores each site on each day from `first_day` to `last_day`, against its own history and its peers.
//
// Judging a day uses no later day. It looks back to 26 weeks before 1 January or 1 July, whichever came last, and
// further by any days under an order.
gridlens_status gridlens_panel_abnormal(const gridlens_panel *panel, int32_t first_day, int32_t last_day,
                                        const gridlens_abnormal_options *options, gridlens_abnormal **out,
                                        gridlens_control *control, gridlens_error *error);

// Lists a row for each site and day, by day and then by site. None is left out.
gridlens_status gridlens_abnormal_rows(const gridlens_abnormal *abnormal, gridlens_abnormal_row *rows, size_t rows_len,
                                       size_t row_size, size_t *n, gridlens_error *error);

// Lists the rows summed up; `by` is a `GRIDLENS_BY_` constant. Regions and industries come in the order of their
// names.
gridlens_status gridlens_abnormal_totals(const gridlens_abnormal *abnormal, uint32_t by,
                                         gridlens_abnormal_total *totals, size_t totals_len, size_t total_size,
                                         size_t *n, gridlens_error *error);

// Writes three rows of 24 hourly means in kW for the flagged row at position `row`: the site's load, its usual load,
// and its peers' load scaled to its capacity.
gridlens_status gridlens_abnormal_curves(const gridlens_abnormal *abnormal, size_t row, double *kw, size_t kw_len,
                                         gridlens_error *error);

// Ends the scores of a period.
void gridlens_abnormal_free(gridlens_abnormal *abnormal);

// =====================================================================================================================
// Monitor: storing and sharing a model
// =====================================================================================================================

// What healthy operation of one plant looks like, with the thresholds of its alarms. A tag is one measured signal.
//
// It is immutable: any number of threads may use it at once. End each reference with `gridlens_monitor_free`.
typedef struct gridlens_monitor gridlens_monitor;

// Reads a monitor that `gridlens_monitor_save` or the tool wrote.
gridlens_status gridlens_monitor_load(const uint8_t *bytes, size_t len, gridlens_monitor **out, gridlens_error *error);

// Writes a monitor as bytes, which give the same verdicts on every platform.
gridlens_status gridlens_monitor_save(const gridlens_monitor *model, gridlens_buffer *out, gridlens_error *error);

// Makes a monitor for rows whose `n_cols` columns are `names`. It is an error if one of its tags is missing.
//
// Any other columns are ignored, whatever they hold, and their names may repeat or be empty. The new monitor counts,
// numbers and names columns as `names` does.
gridlens_status gridlens_monitor_bind(const gridlens_monitor *model, const char *const *names, size_t n_cols,
                                      gridlens_monitor **out, gridlens_error *error);

// Gives another reference to a monitor, which lives until the last one is freed.
gridlens_status gridlens_monitor_retain(const gridlens_monitor *model, gridlens_monitor **out, gridlens_error *error);

// Ends one reference to a monitor.
void gridlens_monitor_free(gridlens_monitor *model);

// =====================================================================================================================
// Monitor: learning from a healthy history
// =====================================================================================================================

// How to fit a monitor.
typedef struct gridlens_monitor_options {
    // Set by `gridlens_monitor_options_init`.
    uint32_t struct_size;
    // An alarm starts when the score has been over 1 for this many rows, or at once over 3. It is 3 by default.
    uint32_t on_delay_rows;
    // An alarm ends when the score has been under 0.8 for this many rows; 6 by default.
    uint32_t off_delay_rows;
    // 1 takes error codes and far values for real readings. By default those in the history are missing, and a code
    // raises an alarm by itself.
    uint32_t keep_readings;
    // 1 keeps every relation linear. By default a tag gets a curve where that predicts it clearly better.
    uint32_t linear;
    // Leave it 0.
    uint32_t reserved;
    // The budget: the false alarms that 1,000 healthy rows may raise, up to 200. It is 1 by default.
    double false_alarms;
    // Unless it is 0, the budget is this many in a day instead.
    double false_alarms_per_day;
    // Unless it is 0, this takes the place of `on_delay_rows`, as the rows that it holds at the history's usual step.
    int64_t on_delay_ms;
    // Likewise for `off_delay_rows`.
    int64_t off_delay_ms;
    // The seed of the forest, the clusters and the curves; 0 by default.
    uint64_t seed;
} gridlens_monitor_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_monitor_options_init(gridlens_monitor_options *options, size_t size);

// Learns from `n_rows` rows of healthy history. `names` holds `n_cols` tag names, or is NULL for `x0`, `x1` and so on.
//
// With `times_ms`, which holds a time for each row in order, the rows are a series. With NULL they are independent, and
// have no delays. The history needs 50 rows and a tag that varies. Impossible readings are left out, and a column with
// no reading is ignored. The rows are read where they lie, and are not copied.
gridlens_status gridlens_monitor_fit(const int64_t *times_ms, const double *rows, size_t n_rows, size_t n_cols,
                                     const char *const *names, const gridlens_monitor_options *options,
                                     gridlens_monitor **out, gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Monitor: what a model has learned
// =====================================================================================================================

// The number of columns in a row, with any that the monitor ignores; 0 for NULL.
size_t gridlens_monitor_column_count(const gridlens_monitor *model);

// A column's name, which lives as long as the monitor; NULL past the last.
const char *gridlens_monitor_column_name(const gridlens_monitor *model, size_t column);

// A monitor as a whole.
typedef struct gridlens_monitor_description {
    // The rows that it learned from.
    uint64_t history_rows;
    // The rows that a history needs to vouch for the budget. With fewer, the thresholds are raised by a guess.
    uint64_t vouching_rows;
    // The impossible readings that `gridlens_monitor_fit` left out; 0 for a monitor that was loaded.
    uint64_t impossible_readings;
    // The usual time between rows; 0 for independent rows.
    int64_t step_ms;
    // The budget, as false alarms in 1,000 rows.
    double false_alarms;
    // The same in a day; NaN for independent rows.
    double false_alarms_per_day;
    // The rows for which the score must be over 1 before an alarm starts.
    uint32_t on_delay_rows;
    // The rows for which it must be low again before the alarm ends.
    uint32_t off_delay_rows;
} gridlens_monitor_description;

// Describes a monitor's history, budget and delays. Pass `sizeof *description` as `description_size`.
gridlens_status gridlens_monitor_describe(const gridlens_monitor *model, gridlens_monitor_description *description,
                                          size_t description_size, gridlens_error *error);

// The most tags that a curve reads.
#define GRIDLENS_MONITOR_CURVE_INPUTS 4

// What the history showed of one column, in its own unit. The numbers of an ignored column are NaN.
typedef struct gridlens_monitor_tag {
    // Its mean.
    double mean;
    // Its standard deviation. That of a constant tag is a thousandth of its value, or of 1 if that is more.
    double deviation;
    // Its least reading.
    double least;
    // Its greatest reading.
    double most;
    // The columns from which its curve predicts it, and then -1. All are -1 if its relation is linear.
    int64_t curve_inputs[GRIDLENS_MONITOR_CURVE_INPUTS];
    // 1 unless the monitor ignores the column.
    uint32_t watched;
    // 1 if it never changed, so that any change raises an alarm.
    uint32_t constant;
    // 1 if it moved too slowly for the history to show its range, so that it is held more loosely.
    uint32_t drifting;
    // It is 0.
    uint32_t reserved;
} gridlens_monitor_tag;

// Describes each column. Pass `sizeof *tags` as `tag_size`.
gridlens_status gridlens_monitor_tags(const gridlens_monitor *model, gridlens_monitor_tag *tags, size_t tags_len,
                                      size_t tag_size, gridlens_error *error);

// =====================================================================================================================
// Monitor: what it says of a row
// =====================================================================================================================

// No alarm is on.
#define GRIDLENS_MONITOR_REASON_ORDINARY 0

// No alarm is on, and the row has no reading to judge.
#define GRIDLENS_MONITOR_REASON_EMPTY 1

// The tag sent an error code.
#define GRIDLENS_MONITOR_REASON_ERROR_CODE 2

// The tag has repeated its reading for far longer than it ever did in the history.
#define GRIDLENS_MONITOR_REASON_FROZEN 3

// The tag drifts, and has gone further than drift explains.
#define GRIDLENS_MONITOR_REASON_STRAYED 4

// The tag is higher than usual.
#define GRIDLENS_MONITOR_REASON_TOO_HIGH 5

// The tag is lower than usual.
#define GRIDLENS_MONITOR_REASON_TOO_LOW 6

// The tag does not agree with the others.
#define GRIDLENS_MONITOR_REASON_OUT_OF_LINE 7

// The tag changed more suddenly than its forecast allows.
#define GRIDLENS_MONITOR_REASON_JUMPED 8

// The tag keeps missing its forecast, in both directions.
#define GRIDLENS_MONITOR_REASON_RESTLESS 9

// No one tag is far out, but together they are unusual. The blamed tag is the furthest out.
#define GRIDLENS_MONITOR_REASON_UNUSUAL 10

// The alarm is as it was.
#define GRIDLENS_MONITOR_CHANGE_NONE 0

// This is the first row of an alarm.
#define GRIDLENS_MONITOR_CHANGE_STARTED 1

// This is the first row after an alarm.
#define GRIDLENS_MONITOR_CHANGE_ENDED 2

// What a monitor says of a row.
typedef struct gridlens_monitor_verdict {
    // Larger is stranger, and 1 is the threshold. It is NaN for a row with no reading.
    double score;
    // What the other tags suggest that the blamed one should read; NaN with no alarm or no reading.
    double expected;
    // During an alarm, the column that is most to blame. Between the alarms of a series, the one that is furthest from
    // what the others suggest. Otherwise -1.
    int64_t tag;
    // 1 while an alarm is on, else 0.
    uint32_t alarm;
    // A `GRIDLENS_MONITOR_CHANGE_` constant.
    uint32_t change;
    // A `GRIDLENS_MONITOR_REASON_` constant.
    uint32_t reason;
    // It is 0.
    uint32_t reserved;
} gridlens_monitor_verdict;

// A reason in a few words of English, such as "frozen", which follow the tag's name well. The text lives for ever. It
// is empty for `GRIDLENS_MONITOR_REASON_ORDINARY`, and NULL for a number that is no reason.
const char *gridlens_monitor_reason_text(uint32_t reason);

// =====================================================================================================================
// Monitor: judging whole tables
// =====================================================================================================================

// Judges `n_rows` rows, to the same bits as a new stream would. Pass `sizeof *verdicts` as `verdict_size`.
//
// `times_ms` holds a time for each row, in order. For a monitor of independent rows it may be NULL.
gridlens_status gridlens_monitor_run(const gridlens_monitor *model, const int64_t *times_ms, const double *rows,
                                     size_t n_rows, size_t n_cols, gridlens_monitor_verdict *verdicts,
                                     size_t verdicts_len, size_t verdict_size, gridlens_control *control,
                                     gridlens_error *error);

// Judges `n_plants` plants side by side on the control's threads, each as `gridlens_monitor_run` would alone.
//
// `models` holds each plant's monitor, and the same one may serve several. The plants' rows lie one after another,
// `n_rows` in all, and `plant_lengths` gives the number of each. A row has its own monitor's columns, so `values` holds
// `n_values` numbers in all. `times_ms` and `verdicts` have an element for each row. If no monitor is of a series,
// `times_ms` may be NULL.
gridlens_status gridlens_monitor_run_fleet(const gridlens_monitor *const *models, const size_t *plant_lengths,
                                           size_t n_plants, const int64_t *times_ms, size_t n_rows,
                                           const double *values, size_t n_values, gridlens_monitor_verdict *verdicts,
                                           size_t verdicts_len, size_t verdict_size, gridlens_control *control,
                                           gridlens_error *error);

// =====================================================================================================================
// Monitor: judging rows as they come
// =====================================================================================================================

// The watch on one plant so far: its averages, its alarm and its shelved tags.
//
// It belongs to one thread at a time, and keeps its model alive. End it with `gridlens_monitor_stream_free`.
typedef struct gridlens_monitor_stream gridlens_monitor_stream;

// Starts a stream that has seen nothing.
gridlens_status gridlens_monitor_stream_new(const gridlens_monitor *model, gridlens_monitor_stream **out,
                                            gridlens_error *error);

// Judges the next row, with NaN for a missing reading. It allocates nothing. Pass `sizeof *verdict` as `verdict_size`.
//
// A monitor of independent rows ignores the time. In a series, a row that is sent again with the same time changes
// nothing. A row from before the last is `GRIDLENS_ERROR_OUT_OF_ORDER`, but tells the stream about its clock: see
// `gridlens_monitor_stream_restart_count` and `gridlens_monitor_stream_wrong_time_count`. If the first 16 rows all come
// at another rate than the history's, rows are `GRIDLENS_ERROR_BAD_DATA` until one fits.
gridlens_status gridlens_monitor_stream_push(gridlens_monitor_stream *stream, int64_t time_ms, const double *row,
                                             size_t n_cols, gridlens_monitor_verdict *verdict, size_t verdict_size,
                                             gridlens_error *error);

// Writes what the other tags suggest that each column should have read in the last row, also for a missing or a shelved
// tag. It is NaN for an ignored column, and for all before the handle's first push or after a row with no reading.
gridlens_status gridlens_monitor_stream_expected(const gridlens_monitor_stream *stream, double *expected,
                                                 size_t expected_len, gridlens_error *error);

// Takes a column's tag out of a running stream, so that its known fault does not hide the next one.
//
// The other tags are judged without it. An alarm that blames it ends with the next row. Shelving twice does no harm.
gridlens_status gridlens_monitor_stream_shelve(gridlens_monitor_stream *stream, size_t column, gridlens_error *error);

// Puts a shelved tag back. If its fault is still there, a new alarm starts.
gridlens_status gridlens_monitor_stream_unshelve(gridlens_monitor_stream *stream, size_t column, gridlens_error *error);

// 1 if a column's tag is shelved, else 0.
uint32_t gridlens_monitor_stream_is_shelved(const gridlens_monitor_stream *stream, size_t column);

// How often the plant's clock was set back; 0 for NULL.
//
// After 32 rising rows in a row that are refused as out of order, the next one is taken, and the averages start again.
size_t gridlens_monitor_stream_restart_count(const gridlens_monitor_stream *stream);

// The rows whose time lay in the future; 0 for NULL.
//
// A row that jumps ahead by over 32 steps is judged. If within 32 rows the times go on from before the jump, the
// averages are put back as they were, and the rows since the jump are counted here.
size_t gridlens_monitor_stream_wrong_time_count(const gridlens_monitor_stream *stream);

// Forgets every row and any alarm, unshelves every tag, and starts the counts again.
gridlens_status gridlens_monitor_stream_reset(gridlens_monitor_stream *stream, gridlens_error *error);

// Writes all that a stream needs to go on after a restart, its shelved tags included: about 70 bytes for each tag.
gridlens_status gridlens_monitor_stream_save(const gridlens_monitor_stream *stream, gridlens_buffer *out,
                                             gridlens_error *error);

// Goes on from what `gridlens_monitor_stream_save` wrote, to the same bits as an unbroken stream. `model` must be the
// one that the stream had, though it may be bound to other columns.
gridlens_status gridlens_monitor_stream_load(const gridlens_monitor *model, const uint8_t *bytes, size_t len,
                                             gridlens_monitor_stream **out, gridlens_error *error);

// Frees a stream.
void gridlens_monitor_stream_free(gridlens_monitor_stream *stream);

// =====================================================================================================================
// Monitor: verdicts as alarms, and against known incidents
// =====================================================================================================================

// The tags that an alarm names.
#define GRIDLENS_MONITOR_NAMED_TAGS 3

// An unbroken stretch of rows with the alarm on. Rows are numbered from 0.
typedef struct gridlens_monitor_alarm {
    // Its first row.
    uint64_t first_row;
    // Its last row.
    uint64_t last_row;
    // Its highest score.
    double peak;
    // The columns that its rows blame, the most often blamed first, and then -1.
    int64_t tags[GRIDLENS_MONITOR_NAMED_TAGS];
    // The reason that was most often given for the first of them.
    uint32_t reason;
    // 1 if it was still on at the last row.
    uint32_t open;
} gridlens_monitor_alarm;

// Groups the verdicts on `n_rows` rows into alarms, and sets `*n` to their number. Pass the `sizeof` of each struct.
//
// To learn the number alone, pass NULL and 0 for `alarms`. There are never more than half of the rows, rounded up.
gridlens_status gridlens_monitor_alarms(const gridlens_monitor_verdict *verdicts, size_t n_rows, size_t verdict_size,
                                        gridlens_monitor_alarm *alarms, size_t alarms_len, size_t alarm_size, size_t *n,
                                        gridlens_control *control, gridlens_error *error);

// How well a monitor did on one run. Rows outside every incident are healthy. A share of no rows is NaN.
typedef struct gridlens_monitor_evaluation {
    // The chance that a row in an incident scores higher than a healthy one: the ROC-AUC. No score counts as 0.
    double auc;
    // The incidents in which an alarm starts.
    uint64_t caught;
    // The alarms that start on a healthy row.
    uint64_t false_alarms;
    // The same for each 1,000 healthy rows, to compare with the budget.
    double false_alarm_rate;
    // The healthy rows.
    uint64_t healthy_rows;
    // The share of the rows in incidents that are in alarm.
    double covered;
    // The share of the healthy rows that are in alarm, those after an incident included.
    double standing;
} gridlens_monitor_evaluation;

// What the monitor made of one incident.
typedef struct gridlens_monitor_outcome {
    // The rows in its span.
    uint64_t rows;
    // Those of them that are in alarm.
    uint64_t alarm_rows;
    // The time from its start to the first alarm that starts in it; -1 if it is not caught.
    int64_t delay_ms;
    // The highest score of its rows; NaN with none.
    double peak;
    // The columns that its rows blame, the most often blamed first, and then -1.
    int64_t tags[GRIDLENS_MONITOR_NAMED_TAGS];
    // The reason that was most often given for the first of them.
    uint32_t reason;
    // 1 if an alarm starts in it. One that was already on does not count.
    uint32_t caught;
} gridlens_monitor_outcome;

// Holds the verdicts on `n_rows` rows against `n_incidents` known incidents. Pass the `sizeof` of each struct.
//
// `times_ms` holds a time for each row, in order; number the rows if they have none. An incident runs from its element
// of `from_ms` to that of `to_ms`, with both ends. `outcomes` may be NULL, or gets an element for each incident.
gridlens_status gridlens_monitor_evaluate(const int64_t *times_ms, const gridlens_monitor_verdict *verdicts,
                                          size_t n_rows, size_t verdict_size, const int64_t *from_ms,
                                          const int64_t *to_ms, size_t n_incidents,
                                          gridlens_monitor_evaluation *evaluation, size_t evaluation_size,
                                          gridlens_monitor_outcome *outcomes, size_t outcomes_len, size_t outcome_size,
                                          gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Diagnosis: storing and sharing a model
// =====================================================================================================================

// A diagnoser, which turns a machine's signals into a fault class with probabilities.
//
// It is immutable: any number of threads may use it at once. End each reference with `gridlens_diagnoser_free`.
typedef struct gridlens_diagnoser gridlens_diagnoser;

// In place of a class's position: no class.
#define GRIDLENS_NO_CLASS -1

// Reads a diagnoser that `gridlens_diagnoser_save` or the tool wrote.
gridlens_status gridlens_diagnoser_load(const uint8_t *bytes, size_t len, gridlens_diagnoser **out,
                                        gridlens_error *error);

// Writes a diagnoser as bytes, which give the same probabilities on every platform. They keep the order of its columns
// and classes, and its threshold.
gridlens_status gridlens_diagnoser_save(const gridlens_diagnoser *model, gridlens_buffer *out, gridlens_error *error);

// Makes a diagnoser for rows whose `n_cols` columns are `names`, which gives its classes in the order of
// `class_names`. Either list may be NULL, to keep that order. A class that only one side has is an error.
//
// It is an error if one of the diagnoser's columns is missing. Any others are ignored, whatever they hold, and their
// names may repeat or be empty. The new diagnoser counts and numbers columns as `names` does. An ignored column has an
// importance and an effect of 0.
gridlens_status gridlens_diagnoser_bind(const gridlens_diagnoser *model, const char *const *names, size_t n_cols,
                                        const char *const *class_names, size_t n_classes, gridlens_diagnoser **out,
                                        gridlens_error *error);

// Makes a diagnoser with the same trees and another `threshold`, which is as in `gridlens_diagnoser_options`.
gridlens_status gridlens_diagnoser_with_threshold(const gridlens_diagnoser *model, double threshold,
                                                  gridlens_diagnoser **out, gridlens_error *error);

// Gives another reference to a diagnoser, which lives until the last one is freed.
gridlens_status gridlens_diagnoser_retain(const gridlens_diagnoser *model, gridlens_diagnoser **out,
                                          gridlens_error *error);

// Ends one reference to a diagnoser.
void gridlens_diagnoser_free(gridlens_diagnoser *model);

// =====================================================================================================================
// Diagnosis: making a model
// =====================================================================================================================

// Three stages, each stopped early and fitted to held-out scores. The default, and the most accurate.
#define GRIDLENS_DIAGNOSER_PRESET_STACK 0

// One boosted model, for small devices.
#define GRIDLENS_DIAGNOSER_PRESET_SINGLE 1

// The published stack for charging piles, with its fixed sizes.
#define GRIDLENS_DIAGNOSER_PRESET_PUBLISHED 2

// In the options: hold out by group if there are groups, or else by time, or else by order if the rows are in runs, or
// else at random. In a diagnoser's description: it does not know, as it was imported or comes from gridlens 1.0.
#define GRIDLENS_FOLDS_AUTO 0

// Hold out single rows, drawn at random. This is right only for independent rows.
#define GRIDLENS_FOLDS_RANDOM 1

// Hold out whole runs of rows, found from their order.
#define GRIDLENS_FOLDS_ORDER 2

// Hold out whole runs of rows, found from their times.
#define GRIDLENS_FOLDS_TIME 3

// Hold out whole groups.
#define GRIDLENS_FOLDS_GROUP 4

// How to fit a diagnoser.
typedef struct gridlens_diagnoser_options {
    // Set by `gridlens_diagnoser_options_init`.
    uint32_t struct_size;
    // A `GRIDLENS_DIAGNOSER_PRESET_` constant.
    uint32_t preset;
    // The class that means healthy. With the default, `GRIDLENS_NO_CLASS`, it is the one with a name such as
    // "healthy", "normal", "ok" or "0", if there is just one.
    int32_t healthy_class;
    // Must be 0.
    uint32_t reserved;
    // The probability of all faults together from which the verdict is the most probable fault. It needs a healthy
    // class. With the default, 0, the verdict is the most probable class.
    double threshold;
    // The seed of every random draw; 0 by default.
    uint64_t seed;
    // For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: exactly this many rounds. With the default, 0, cross-validation
    // chooses.
    uint32_t rounds;
    // For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: the depth of a tree, up to 16. With the default, 0, a tree has 31
    // leaves.
    uint32_t max_depth;
    // For `GRIDLENS_DIAGNOSER_PRESET_SINGLE` alone: the learning rate, up to 1. The default, 0, means 0.1.
    double rate;
    // The share of rows of known classes that get the unknown flag, up to 0.5; 0.02 by default, and 0 for none.
    double false_flags;
    // What is held out together: a `GRIDLENS_FOLDS_` constant.
    uint32_t folds;
    // If not 0, learn even from a category that gives the label away, or whose common values cover few of its rows.
    uint32_t keep_categories;
} gridlens_diagnoser_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_diagnoser_options_init(gridlens_diagnoser_options *options, size_t size);

// Fits a diagnoser to `n_rows` labelled rows of two or more classes.
//
// `names` holds `n_cols` column names, or is NULL for `x0`, `x1` and so on. `labels` holds each row's class, as a
// position in `class_names`. `weights` holds how much each row counts, or is NULL; to weigh a class, weigh its rows. A
// row of weight 0, or with nothing in it, is left out.
//
// Pass the rows of a log in their order: fitting notices that they are in runs, and holds out whole runs. For rows with
// groups, times or categories, use `gridlens_diagnoser_fit_table`.
gridlens_status gridlens_diagnoser_fit(const double *rows, size_t n_rows, size_t n_cols, const char *const *names,
                                       const int32_t *labels, const double *weights, const char *const *class_names,
                                       size_t n_classes, const gridlens_diagnoser_options *options,
                                       gridlens_diagnoser **out, gridlens_control *control, gridlens_error *error);

// As `gridlens_diagnoser_fit`, with what else a table may tell. Each of the four further lists may be NULL.
//
// `groups` holds each row's group, such as its machine or its day, as any number. `times_ms` holds each row's time.
// They decide what is held out together (see `GRIDLENS_FOLDS_AUTO`), and are not learned from.
//
// `category_sizes` holds 0 for each column of measurements, and for a category the number of its values. A row then
// holds a code there, from 0 to below that number, or NaN. `category_values` names the values of the first category in
// the order of their codes, then those of the next, and so on. Without it each value is named by its code. A category
// that is left out (see `gridlens_diagnoser_signals`) keeps its place in a row, and is never read.
gridlens_status gridlens_diagnoser_fit_table(const double *rows, size_t n_rows, size_t n_cols, const char *const *names,
                                             const int32_t *labels, const double *weights, const int64_t *groups,
                                             const int64_t *times_ms, const uint32_t *category_sizes,
                                             const char *const *category_values, const char *const *class_names,
                                             size_t n_classes, const gridlens_diagnoser_options *options,
                                             gridlens_diagnoser **out, gridlens_control *control,
                                             gridlens_error *error);

// Makes a diagnoser from the bytes of LightGBM's text or XGBoost's JSON, as their `save_model` writes it. Its
// probabilities are within 0.00001 of that library's. A model that cannot be scored so gives
// `GRIDLENS_ERROR_UNSUPPORTED`, and a damaged file `GRIDLENS_ERROR_CORRUPT`.
//
// `names` names the `n_cols` columns in the order of training, or is NULL for the file's own names. `class_names` names
// the `n_classes` classes in the order of that library's probabilities, or is NULL for "0", "1" and so on.
// `healthy_class` is as in `gridlens_diagnoser_options`. Save the diagnoser once, and load it from then on.
gridlens_status gridlens_diagnoser_import(const uint8_t *bytes, size_t len, const char *const *names, size_t n_cols,
                                          const char *const *class_names, size_t n_classes, int32_t healthy_class,
                                          gridlens_diagnoser **out, gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Diagnosis: what a model holds, and how well it does
// =====================================================================================================================

// The number of columns; 0 for NULL.
size_t gridlens_diagnoser_column_count(const gridlens_diagnoser *model);

// A column's name, which lives as long as the diagnoser; NULL past the last.
const char *gridlens_diagnoser_column_name(const gridlens_diagnoser *model, size_t column);

// The number of classes; 0 for NULL.
size_t gridlens_diagnoser_class_count(const gridlens_diagnoser *model);

// A class's name, which lives as long as the diagnoser; NULL past the last.
const char *gridlens_diagnoser_class_name(const gridlens_diagnoser *model, size_t class_index);

// The class that means healthy; `GRIDLENS_NO_CLASS` if none does, and for NULL.
int32_t gridlens_diagnoser_healthy_class(const gridlens_diagnoser *model);

// The diagnoser was fitted by gridlens.
#define GRIDLENS_TRAINED_BY_GRIDLENS 0

// It was imported from LightGBM.
#define GRIDLENS_TRAINED_BY_LIGHTGBM 1

// It was imported from XGBoost.
#define GRIDLENS_TRAINED_BY_XGBOOST 2

// What a diagnoser is made of.
typedef struct gridlens_diagnoser_info {
    // A `GRIDLENS_DIAGNOSER_PRESET_` constant. An imported diagnoser is a single model.
    uint32_t preset;
    // How many stages it scores: 1, 3 or 4. In order they are its best boosted model alone, the blend of the first
    // stage, the stacked trees of the second, and the network of the third. The last gives its answers.
    uint32_t stages;
    // As in `gridlens_diagnoser_options`.
    double threshold;
    // The number of trees in all stages.
    uint64_t trees;
    // The number of leaves in all trees.
    uint64_t leaves;
    // As in `gridlens_diagnoser_options`. It is 0 for a diagnoser without the unknown flag, such as an imported one or
    // one from gridlens 1.0.
    double false_flags;
    // What fitting held out together: a `GRIDLENS_FOLDS_` constant.
    uint32_t folds;
    // The number of folds.
    uint32_t fold_count;
    // The groups, runs, blocks or rows that were dealt into them.
    uint64_t fold_units;
    // A `GRIDLENS_TRAINED_BY_` constant.
    uint32_t trained_by;
    // The trees past XGBoost's `best_iteration`, which its classifier does not use and importing left out.
    uint32_t unused_trees;
} gridlens_diagnoser_info;

// Describes a diagnoser. Pass `sizeof *info` as `info_size`. `class_rows` gets the number of training rows of each
// class, or is NULL.
gridlens_status gridlens_diagnoser_describe(const gridlens_diagnoser *model, gridlens_diagnoser_info *info,
                                            size_t info_size, uint64_t *class_rows, size_t class_rows_len,
                                            gridlens_error *error);

// What a class's held-out scores rest on.
typedef struct gridlens_diagnoser_runs {
    // The runs or groups that hold its rows. With random folds, its rows.
    uint64_t runs;
    // 1 if over two thirds of its rows lie in one of them, else 0. It was then cut into blocks, which are alike, so its
    // scores may be better than those of another run.
    uint32_t rests_on_one_run;
    // Always 0.
    uint32_t reserved;
} gridlens_diagnoser_runs;

// Writes a record for each class, of zeros if the diagnoser does not know its folds. Pass `sizeof *runs` as
// `runs_size`.
gridlens_status gridlens_diagnoser_class_runs(const gridlens_diagnoser *model, gridlens_diagnoser_runs *runs,
                                              size_t runs_len, size_t runs_size, gridlens_error *error);

// How well one stage does. With a healthy class and one fault, precision, recall and F1 are the fault's; otherwise
// they are the means over the classes that occur. All are NaN when there are no rows to judge by.
typedef struct gridlens_diagnoser_scores {
    // The share of rows given their true class.
    double accuracy;
    // The share of alarms that were right.
    double precision;
    // The share of true cases that were found.
    double recall;
    // The harmonic mean of precision and recall.
    double f1;
    // The mean of -ln(the probability of the true class), with probabilities cut off at 1e-7.
    double log_loss;
    // The standard error of the accuracy on held-out rows. It is 0 on other rows, of which gridlens cannot tell which
    // belong together, and for a diagnoser from gridlens 1.0.
    double accuracy_error;
} gridlens_diagnoser_scores;

// Writes each stage's scores on the training rows that fitting held out; NaN if the number of rounds was given. Pass
// `sizeof *scores` as `scores_size`.
gridlens_status gridlens_diagnoser_held_out_scores(const gridlens_diagnoser *model, gridlens_diagnoser_scores *scores,
                                                   size_t scores_len, size_t scores_size, gridlens_error *error);

// Writes each stage's scores on `n_rows` labelled rows. Pass `sizeof *scores` as `scores_size`.
//
// `labels` holds each row's true class. `confusion` is NULL, or gets the counts of the last stage: a row for each true
// class, a column for each verdict. A row with nothing in it counts nowhere. For each class's figures and for
// curves, use `gridlens_diagnoser_evaluate_details`.
gridlens_status gridlens_diagnoser_evaluate(const gridlens_diagnoser *model, const double *rows, size_t n_rows,
                                            size_t n_cols, const int32_t *labels, gridlens_diagnoser_scores *scores,
                                            size_t scores_len, size_t scores_size, uint64_t *confusion,
                                            size_t confusion_len, gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Diagnosis: what a model makes of each column
// =====================================================================================================================

// The column holds numbers.
#define GRIDLENS_COLUMN_MEASUREMENT 0

// It holds codes, which `gridlens_diagnoser_category_code` gives.
#define GRIDLENS_COLUMN_CATEGORY 1

// It is not the diagnoser's, and is never read.
#define GRIDLENS_COLUMN_IGNORED 2

// It is ignored because its common values cover under half of its rows, as with a serial number. Only a diagnoser
// straight from fitting gives this reason or the next.
#define GRIDLENS_COLUMN_RARE_VALUES 3

// It is ignored because it alone gives the label, as a repair note does.
#define GRIDLENS_COLUMN_GIVES_LABEL 4

// What fitting found out about a column.
typedef struct gridlens_diagnoser_signal {
    // Its share of the gain of the first stage's splits.
    double importance;
    // Its median in the healthy training rows, or in all if no class is healthy; NaN if it was always missing. For a
    // category it is the commonest code. If imported, it is the value that goes the way of most training rows.
    double typical;
    // A `GRIDLENS_COLUMN_` constant.
    uint32_t role;
    // Always 0.
    uint32_t reserved;
} gridlens_diagnoser_signal;

// Writes a record for each column. Pass `sizeof *signals` as `signal_size`.
gridlens_status gridlens_diagnoser_signals(const gridlens_diagnoser *model, gridlens_diagnoser_signal *signals,
                                           size_t signals_len, size_t signal_size, gridlens_error *error);

// One of the values that a category knows, which lives as long as the diagnoser. NULL past the last, and for a column
// that is no category.
const char *gridlens_diagnoser_category_value(const gridlens_diagnoser *model, size_t column, size_t index);

// Gives what a row holds in a category's `column` for the text `value`: its code, or NaN if the diagnoser did not
// learn it. Values are matched as the names of classes are. It is an error if the column is no category.
gridlens_status gridlens_diagnoser_category_code(const gridlens_diagnoser *model, size_t column, const char *value,
                                                 double *code, gridlens_error *error);

// =====================================================================================================================
// Diagnosis: each class's figures, and the curves of a report
// =====================================================================================================================

// A diagnoser's record on some labelled rows. It is immutable, for any number of threads. End it with
// `gridlens_diagnoser_evaluation_free`.
//
// Each of its lists is read alike. Pass `sizeof` an element as the size. `*n` becomes the length of the list; with
// NULL and a length of 0, nothing else is done.
typedef struct gridlens_diagnoser_evaluation gridlens_diagnoser_evaluation;

// As `gridlens_diagnoser_evaluate`, but keeps the whole record.
gridlens_status gridlens_diagnoser_evaluate_details(const gridlens_diagnoser *model, const double *rows, size_t n_rows,
                                                    size_t n_cols, const int32_t *labels,
                                                    gridlens_diagnoser_evaluation **out, gridlens_control *control,
                                                    gridlens_error *error);

// Gives the whole record on the training rows that fitting held out. It counts no rows if the number of rounds was
// given. Only a diagnoser straight from `gridlens_diagnoser_fit`, or retained from one, has it.
gridlens_status gridlens_diagnoser_held_out_details(const gridlens_diagnoser *model,
                                                    gridlens_diagnoser_evaluation **out, gridlens_error *error);

// Lists each stage's scores.
gridlens_status gridlens_diagnoser_evaluation_stages(const gridlens_diagnoser_evaluation *evaluation,
                                                     gridlens_diagnoser_scores *scores, size_t scores_len,
                                                     size_t scores_size, size_t *n, gridlens_error *error);

// Writes the counts of the last stage: a row for each true class, a column for each verdict.
gridlens_status gridlens_diagnoser_evaluation_confusion(const gridlens_diagnoser_evaluation *evaluation,
                                                        uint64_t *confusion, size_t confusion_len,
                                                        gridlens_error *error);

// The figures of one class against the rest. A share of no rows is 0.
typedef struct gridlens_diagnoser_class_scores {
    // The rows that are of the class.
    uint64_t rows;
    // The rows that were given the class.
    uint64_t verdicts;
    // The share of those verdicts that were right.
    double precision;
    // The share of the class's rows that were found.
    double recall;
    // The harmonic mean of precision and recall.
    double f1;
} gridlens_diagnoser_class_scores;

// Lists the figures of each class.
gridlens_status gridlens_diagnoser_evaluation_classes(const gridlens_diagnoser_evaluation *evaluation,
                                                      gridlens_diagnoser_class_scores *classes, size_t classes_len,
                                                      size_t class_size, size_t *n, gridlens_error *error);

// What raising an alarm from some probability on would bring.
typedef struct gridlens_diagnoser_operating_point {
    // The least probability that raises an alarm, to a half of one percent.
    double threshold;
    // The share of alarms that are right.
    double precision;
    // The share of true cases that are found.
    double recall;
} gridlens_diagnoser_operating_point;

// In place of a class's position: all classes but the healthy one, together.
#define GRIDLENS_ANY_FAULT -2

// Lists precision against recall for one class, from the highest threshold down. The list is empty if no row is of
// that class.
//
// With `GRIDLENS_ANY_FAULT` it says what each `threshold` of `gridlens_diagnoser_options` would bring. That list is
// empty if no class is healthy.
gridlens_status gridlens_diagnoser_evaluation_curve(const gridlens_diagnoser_evaluation *evaluation,
                                                    int32_t class_index, gridlens_diagnoser_operating_point *points,
                                                    size_t points_len, size_t point_size, size_t *n,
                                                    gridlens_error *error);

// The forecasts of a fault that lie in one tenth of probability. A calibrated model's `observed` is near its `stated`.
typedef struct gridlens_diagnoser_calibration_band {
    // The number of forecasts. Each row gives one for each class but the healthy one.
    uint64_t rows;
    // Their mean probability.
    double stated;
    // The share of them that came true.
    double observed;
    // How far from `stated` chance alone may put `observed`: two standard errors.
    double margin;
} gridlens_diagnoser_calibration_band;

// Lists the tenths of probability that hold any forecasts, rising.
gridlens_status gridlens_diagnoser_evaluation_calibration(const gridlens_diagnoser_evaluation *evaluation,
                                                          gridlens_diagnoser_calibration_band *bands, size_t bands_len,
                                                          size_t band_size, size_t *n, gridlens_error *error);

// Ends a diagnoser's record.
void gridlens_diagnoser_evaluation_free(gridlens_diagnoser_evaluation *evaluation);

// =====================================================================================================================
// Diagnosis: scoring rows
// =====================================================================================================================

// Writes the probability of each class: `n_rows` rows, one column for each class. A row with nothing in it gets NaN.
//
// One row allocates nothing if the model uses at most 256 columns and 32 classes; each value that it learned of a
// category counts as a column. A batch is faster for each row, and gives the same bits.
gridlens_status gridlens_diagnoser_predict(const gridlens_diagnoser *model, const double *rows, size_t n_rows,
                                           size_t n_cols, double *probabilities, size_t probabilities_len,
                                           gridlens_control *control, gridlens_error *error);

// Turns the probabilities from `gridlens_diagnoser_predict` into a verdict for each row, by the model's threshold. A
// row that had nothing in it gets `GRIDLENS_NO_CLASS`. It allocates nothing.
gridlens_status gridlens_diagnoser_decide(const gridlens_diagnoser *model, const double *probabilities, size_t n_rows,
                                          size_t n_classes, int32_t *classes, size_t classes_len,
                                          gridlens_error *error);

// Says which rows may show a fault that training never had, given their `probabilities` from
// `gridlens_diagnoser_predict`. For one row, or on one thread, it allocates nothing.
//
// `strangeness` gets each row's distance from its most probable class, over that class's limit. `unknown` is NULL, or
// gets 1 where that is above 1, and 0 elsewhere. Most new faults look like a known class, so 0 promises nothing. A row
// without measurements gets NaN and -1, as does every row if the diagnoser has no flag (see `gridlens_diagnoser_info`).
gridlens_status gridlens_diagnoser_unknown(const gridlens_diagnoser *model, const double *rows, size_t n_rows,
                                           size_t n_cols, const double *probabilities, size_t n_classes,
                                           double *strangeness, size_t strangeness_len, int32_t *unknown,
                                           size_t unknown_len, gridlens_control *control, gridlens_error *error);

// Writes how much each column raised the probability of a class: `n_rows` rows of `n_cols` effects.
//
// `classes` holds the class to explain for each row, usually its verdict. A row's effects add up to its probability of
// that class less the typical row's (see `gridlens_diagnoser_signals`). A row costs as much as 250 to 1,000 rows of a
// batch; one whose class is `GRIDLENS_NO_CLASS` costs nothing, and gets NaN.
gridlens_status gridlens_diagnoser_explain(const gridlens_diagnoser *model, const double *rows, size_t n_rows,
                                           size_t n_cols, const int32_t *classes, double *effects, size_t effects_len,
                                           gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Image compression: frames
// =====================================================================================================================

// One byte a pixel.
#define GRIDLENS_PIXELS_GREY8 1

// One `uint16_t` a pixel, in this machine's byte order.
#define GRIDLENS_PIXELS_GREY16 2

// Three bytes a pixel: red, green, blue.
#define GRIDLENS_PIXELS_RGB8 3

// =====================================================================================================================
// Image compression: storing and sharing a model
// =====================================================================================================================

// The image codec's model, which an encoder and its decoder must share. It is immutable, and any threads may use it.
typedef struct gridlens_codec gridlens_codec;

// Gives the general model that every gridlens has.
gridlens_status gridlens_codec_builtin(gridlens_codec **out, gridlens_error *error);

// Opens a model from `gridlens_codec_save` or `gridlens codec fit`.
gridlens_status gridlens_codec_load(const uint8_t *bytes, size_t len, gridlens_codec **out, gridlens_error *error);

// Gives the model as a file.
gridlens_status gridlens_codec_save(const gridlens_codec *model, gridlens_buffer *out, gridlens_error *error);

// Gives another handle to the same model.
gridlens_status gridlens_codec_retain(const gridlens_codec *model, gridlens_codec **out, gridlens_error *error);

// The hash by which key packets name this model.
uint64_t gridlens_codec_id(const gridlens_codec *model);

// The `GRIDLENS_CODEC_PRESET_` that the model was fitted for. It is -1 if it has no starting weights of its own: the
// built-in model, one that has only a gate, and one of release 1.0.
int32_t gridlens_codec_preset(const gridlens_codec *model);

// The share of held-out blocks that the model's own gate judged rightly; NaN if it uses the built-in gate.
double gridlens_codec_gate_accuracy(const gridlens_codec *model);

// Gives the bytes that start an archive; the rest of it is packets, end to end.
//
// The header of a site's model carries that model, in about 12 kB for grey frames and the fast preset, so a lost model
// file loses no footage. To leave it out, use the built-in model's header.
gridlens_status gridlens_codec_archive_header(const gridlens_codec *model, gridlens_buffer *out, gridlens_error *error);

// Ends this handle. Encoders and decoders that use the model keep it alive.
void gridlens_codec_free(gridlens_codec *model);

// =====================================================================================================================
// Image compression: encoding
// =====================================================================================================================

// For live cameras.
#define GRIDLENS_CODEC_PRESET_FAST 0

// For archives: a few per cent smaller, and about six times as slow to encode and to decode.
#define GRIDLENS_CODEC_PRESET_BEST 1

// One camera's stream of packets. It belongs to one thread at a time. Its first frame settles the size and format.
typedef struct gridlens_encoder gridlens_encoder;

// How a stream is coded.
typedef struct gridlens_encoder_options {
    // Set by `gridlens_encoder_options_init`.
    uint32_t struct_size;
    // No decoded sample is further than this from the original; at most 4095. The default, 0, is lossless; in the
    // lossy mode it stands for no bound.
    uint32_t max_error;
    // The most frames from one key frame to the next, and so the most that a damaged packet loses; 300 by default.
    uint32_t key_interval;
    // 1 turns on the gate: blocks that look like sensor noise may be `max_error` off, and all others only
    // `kept_error`. The default, 0, leaves it off.
    uint32_t gate;
    // With the gate, the bound for real changes. It must be less than `max_error`; 0 by default.
    uint32_t kept_error;
    // A `GRIDLENS_CODEC_PRESET_` constant; `GRIDLENS_CODEC_PRESET_FAST` by default.
    uint32_t preset;
    // With the gate, from 0 to 1: the higher, the more blocks are kept. 0.6 by default.
    double gate_threshold;
    // The first frame's number: 0 by default, or one more than the last in an archive that is being continued.
    uint64_t first_sequence;
    // Above 0, turns on the lossy mode: the fewest bytes whose root mean square error in counts, from a key frame up to
    // any later frame, is at most this. One frame alone may have twice that. It cannot be used with the gate.
    double max_rmse;
    // The same in decibels, for 8-bit frames: `20 log10(255 / RMSE)`. Set one of the two at most.
    double min_psnr_db;
} gridlens_encoder_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_encoder_options_init(gridlens_encoder_options *options, size_t size);

// Makes an encoder, whose first frame will be a key frame.
gridlens_status gridlens_encoder_new(const gridlens_codec *model, const gridlens_encoder_options *options,
                                     gridlens_encoder **out, gridlens_error *error);

// Turns a frame into one packet, to send or to append to an archive.
//
// `pixels` holds `pixels_len` bytes: `height` rows from the top that start `stride` bytes apart (0 for rows without
// padding), in a `GRIDLENS_PIXELS_` format. The packet carries `time_ms`, which may step backwards, and up to 256
// bytes of `tag`, such as a file name or a calibration. It is never longer than the plain samples and the tag, plus 64
// bytes and 3 for each 512x128 pixels or part of them; an attachment adds its length and 8. The control's
// threads share the strips that a large frame is cut into.
gridlens_status gridlens_encoder_encode(gridlens_encoder *encoder, const void *pixels, size_t pixels_len,
                                        uint32_t width, uint32_t height, uint32_t format, size_t stride,
                                        int64_t time_ms, const uint8_t *tag, size_t tag_len, gridlens_buffer *packet,
                                        gridlens_control *control, gridlens_error *error);

// Sets the bytes that go with every frame from now on, such as a calibration, a mask or EXIF data; a `len` of 0 ends
// that. They are copied, and come back exactly from `gridlens_decoder_attachment`. Only key frames store them, and
// frames at which they change.
gridlens_status gridlens_encoder_attach(gridlens_encoder *encoder, const uint8_t *bytes, size_t len,
                                        gridlens_error *error);

// Makes the next frame a key frame, as when a receiver joins or has lost a packet.
gridlens_status gridlens_encoder_request_key(gridlens_encoder *encoder, gridlens_error *error);

// Ends an encoder. It holds no frame back, so there is nothing to flush.
void gridlens_encoder_free(gridlens_encoder *encoder);

// =====================================================================================================================
// Image compression: packets
// =====================================================================================================================

// The longest tag of a frame.
#define GRIDLENS_TAG_BYTES 256

// What a packet says of its frame. The model, size, format, bounds and preset come from key packets: for other
// packets they are 0 from `gridlens_packet_inspect`, and their key's from `gridlens_decoder_decode`.
typedef struct gridlens_frame_info {
    // The frame's number in its stream.
    uint64_t sequence;
    // The time that the encoder was given.
    int64_t time_ms;
    // The `gridlens_codec_id` of the model that decodes it.
    uint64_t model_id;
    // 1 if decoding can start at this packet.
    uint32_t is_key;
    // The pixels in a row.
    uint32_t width;
    // The rows.
    uint32_t height;
    // A `GRIDLENS_PIXELS_` constant.
    uint32_t format;
    // No decoded sample is further than this from the original. With no bound, it is the format's largest sample.
    uint32_t max_error;
    // The bound within the blocks that were kept: `max_error`, or less with the gate.
    uint32_t kept_error;
    // The bytes of the decoded frame, in rows without padding.
    uint32_t frame_bytes;
    // The bytes of `tag` that are used.
    uint32_t tag_len;
    // The bytes that the encoder was given, then zeros. Do not trust them as a file name.
    uint8_t tag[GRIDLENS_TAG_BYTES];
    // In the lossy mode, the most root mean square error from the key frame up to this one; otherwise 0.
    double max_rmse;
    // 1 if the stream is lossy and keeps no bound.
    uint32_t is_unbounded;
    // A `GRIDLENS_CODEC_PRESET_` constant, or -1 for a stream of release 1.0.
    int32_t preset;
} gridlens_frame_info;

// Checks one packet and describes it, without decoding it. Pass `sizeof *info` as `info_size`.
gridlens_status gridlens_packet_inspect(const uint8_t *packet, size_t packet_len, gridlens_frame_info *info,
                                        size_t info_size, gridlens_error *error);

// =====================================================================================================================
// Image compression: decoding
// =====================================================================================================================

// Follows one stream of packets, from any key packet on. It belongs to one thread at a time.
typedef struct gridlens_decoder gridlens_decoder;

// What a decoder accepts.
typedef struct gridlens_decoder_options {
    // Set by `gridlens_decoder_options_init`.
    uint32_t struct_size;
    // Larger frames are refused. A decoder holds up to about 60 bytes a sample, and a few bytes can describe a large
    // flat frame, so lower this for packets from elsewhere. The default is the library's limit, 33,554,432.
    uint32_t max_pixels;
} gridlens_decoder_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_decoder_options_init(gridlens_decoder_options *options, size_t size);

// Makes a decoder for packets that were made with `model`.
gridlens_status gridlens_decoder_new(const gridlens_codec *model, const gridlens_decoder_options *options,
                                     gridlens_decoder **out, gridlens_error *error);

// Decodes one packet and describes its frame, which `gridlens_decoder_pixels` then gives. Pass `sizeof *info` as
// `info_size`.
//
// The packet must be a key, or the one after the last decoded. Any other gives `GRIDLENS_ERROR_OUT_OF_ORDER`, a
// damaged one `GRIDLENS_ERROR_CORRUPT`, and one for another model `GRIDLENS_ERROR_INVALID_ARGUMENT`: never a wrong
// picture.
gridlens_status gridlens_decoder_decode(gridlens_decoder *decoder, const uint8_t *packet, size_t packet_len,
                                        gridlens_frame_info *info, size_t info_size, gridlens_control *control,
                                        gridlens_error *error);

// Copies the last decoded frame into `pixels_len` bytes, in rows that start `stride` bytes apart (0 for rows without
// padding). Padding is left as it is.
gridlens_status gridlens_decoder_pixels(const gridlens_decoder *decoder, void *pixels, size_t pixels_len, size_t stride,
                                        gridlens_error *error);

// Writes a byte for each pixel of the last decoded frame, row by row: 1 where its block was dropped, and so copied
// from the frame before, and 0 elsewhere.
gridlens_status gridlens_decoder_dropped(const gridlens_decoder *decoder, uint8_t *mask, size_t mask_len,
                                         gridlens_error *error);

// Copies the bytes that `gridlens_encoder_attach` gave the last decoded frame. The buffer is empty if it has none.
gridlens_status gridlens_decoder_attachment(const gridlens_decoder *decoder, gridlens_buffer *attachment,
                                            gridlens_error *error);

// Ends a decoder.
void gridlens_decoder_free(gridlens_decoder *decoder);

// =====================================================================================================================
// Image compression: reading archives and links
// =====================================================================================================================

// Finds the whole packets in an archive or in the bytes from a link, and steps over damage. It may be fed from any
// point, in pieces of any size, and holds only what it has not given out. It belongs to one thread at a time.
//
// To seek, note each entry's `key_offset` in one pass, which decodes nothing; then feed a new reader from there.
typedef struct gridlens_reader gridlens_reader;

// Where a packet stands among the bytes fed to a reader.
typedef struct gridlens_reader_entry {
    // Where the packet starts.
    uint64_t offset;
    // Where decoding must start to reach it; -1 if it cannot be decoded, as a packet since its key is lost.
    int64_t key_offset;
    // The damaged bytes between it and the frame before.
    uint64_t skipped_bytes;
    // The frames that its number shows to be missing just before it.
    uint64_t missing_frames;
} gridlens_reader_entry;

// Makes a reader.
gridlens_status gridlens_reader_new(gridlens_reader **out, gridlens_error *error);

// Copies the next bytes into the reader.
gridlens_status gridlens_reader_feed(gridlens_reader *reader, const uint8_t *bytes, size_t len, gridlens_error *error);

// Says that no more bytes will come, so that a packet that was cut short is stepped over and not waited for. Call
// `gridlens_reader_next` again after it.
gridlens_status gridlens_reader_finish(gridlens_reader *reader, gridlens_error *error);

// Gives the next frame's packet, or an empty buffer when the bytes fed so far hold no more. Pass `sizeof *entry` as
// `entry_size`. Damage is no error: `entry` tells of it.
gridlens_status gridlens_reader_next(gridlens_reader *reader, gridlens_buffer *packet, gridlens_reader_entry *entry,
                                     size_t entry_size, gridlens_error *error);

// Gives the model that the archive carries, or the built-in one if it carries none. Call it once
// `gridlens_reader_next` has given the first packet.
gridlens_status gridlens_reader_model(const gridlens_reader *reader, gridlens_codec **out, gridlens_error *error);

// Where the last whole packet so far ends. To go on after a power cut, read the archive to its end, cut it to this
// length, and append the packets of a new encoder whose `first_sequence` follows the last packet's.
uint64_t gridlens_reader_whole_bytes(const gridlens_reader *reader);

// Ends a reader.
void gridlens_reader_free(gridlens_reader *reader);

// =====================================================================================================================
// Image compression: fitting a model to a site
// =====================================================================================================================

// Clips of consecutive frames, from one camera or many, to fit or evaluate a model on: up to 1 GiB of pixels.
typedef struct gridlens_footage gridlens_footage;

// Makes empty footage.
gridlens_status gridlens_footage_new(gridlens_footage **out, gridlens_error *error);

// Copies a frame, given as to `gridlens_encoder_encode`, to the end of the last clip, or into a new clip if
// `starts_clip` is not 0. A clip's frames must all have one size and format.
gridlens_status gridlens_footage_add(gridlens_footage *footage, const void *pixels, size_t pixels_len, uint32_t width,
                                     uint32_t height, uint32_t format, size_t stride, uint32_t starts_clip,
                                     gridlens_error *error);

// Ends footage. Models fitted to it do not need it.
void gridlens_footage_free(gridlens_footage *footage);

// How a codec model is fitted.
typedef struct gridlens_codec_options {
    // Set by `gridlens_codec_options_init`.
    uint32_t struct_size;
    // The predictor's training steps, of about 0.1 ms each with the fast preset; 40,000 by default, and at most one
    // for every 8 pixels of footage. 0 keeps the built-in predictor.
    uint32_t steps;
    // The gate's training steps, of about 10 ms each. The default, 0, keeps the built-in gate.
    uint32_t gate_steps;
    // The bound to do best at. The default, -1, fits the model to all bounds; it works at any either way.
    int32_t max_error;
    // 1 makes a general model from random weights; the default, 0, starts from the built-in model.
    uint32_t from_scratch;
    // The `GRIDLENS_CODEC_PRESET_` to do best with; the fast one by default. The model works with either.
    uint32_t preset;
    // Seeds the choice of clips; 0 by default.
    uint64_t seed;
} gridlens_codec_options;

// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
gridlens_status gridlens_codec_options_init(gridlens_codec_options *options, size_t size);

// Fits a model to a site's cameras. It takes some seconds of one thread, and about 100 MB.
gridlens_status gridlens_codec_fit(const gridlens_footage *footage, const gridlens_codec_options *options,
                                   gridlens_codec **out, gridlens_control *control, gridlens_error *error);

// =====================================================================================================================
// Image compression: measuring
// =====================================================================================================================

// What some options make of some footage. Each clip is one stream, without times or tags.
typedef struct gridlens_codec_evaluation {
    // The size of all packets.
    uint64_t bytes;
    // The size of the plain samples.
    uint64_t plain_bytes;
    // The furthest that any decoded sample is from its original.
    uint64_t largest_error;
    // The packets' bits over the pixels; a colour pixel counts once.
    double bits_per_pixel;
    // Infinite when nothing is lost. The peak is 255 for 8-bit frames, and the samples' range for 16-bit ones.
    double psnr_db;
    // The share of pixels that were copied from the frame before.
    double dropped_share;
    // The correlation of a sample with the one to its right; NaN if there is none, or samples never vary.
    double correlation_across;
    // The same with the one below it.
    double correlation_down;
    // The same with the one in the next frame.
    double correlation_between_frames;
    // The root mean square error over all samples, in counts.
    double rmse;
} gridlens_codec_evaluation;

// Encodes and decodes all of `footage`, and measures the result. Pass `sizeof *result` as `result_size`.
gridlens_status gridlens_codec_evaluate(const gridlens_codec *model, const gridlens_footage *footage,
                                        const gridlens_encoder_options *options, gridlens_codec_evaluation *result,
                                        size_t result_size, gridlens_control *control, gridlens_error *error);

// What the gate does with faint warm patches planted in still blocks, beside plain thresholds that drop as many
// blocks.
typedef struct gridlens_gate_trial {
    // The share of still blocks that is dropped.
    double dropped_share;
    // The share of planted patches that the gate keeps.
    double kept_by_gate;
    // The same for a threshold on a block's largest difference.
    double kept_by_largest;
    // The same for a threshold on its mean difference, or on the mean absolute one if that does better.
    double kept_by_mean;
} gridlens_gate_trial;

// Tries the model's gate at `n` thresholds, and writes `n` trials, each `trial_size` bytes. `footage` needs a clip of
// 15 frames or more.
gridlens_status gridlens_codec_try_gate(const gridlens_codec *model, const gridlens_footage *footage,
                                        const double *thresholds, size_t n, gridlens_gate_trial *trials,
                                        size_t trials_len, size_t trial_size, gridlens_control *control,
                                        gridlens_error *error);

#ifdef __cplusplus
}
#endif

#endif
