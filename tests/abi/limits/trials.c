/* A call for each limit, on simulated input. */
#define _GNU_SOURCE
#include "trials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../peer_text.h"

enum { MINUTE_MS = 60000, SAMPLES = 4000, DAY = 20210104 };

#define MUST(call) ((call) == GRIDLENS_OK ? (void)0 : (printf("  %s\n", error.message), abort()))
#define TRY(call) (cap(), (call))
#define OPTIONS(noun) \
    gridlens_##noun##_options options; \
    MUST(gridlens_##noun##_options_init(&options, sizeof options))
#define ZEROS(type, n) ((type *)calloc(n, sizeof(type)))

static double *noise(size_t n) {
    double *values = ZEROS(double, n);
    for (size_t i = 0; i < n; i++) values[i] = rand() % 1000;
    return values;
}

static const char **names(size_t n) {
    const char **list = ZEROS(const char *, n);
    for (size_t i = 0; i < n; i++) snprintf((char *)(list[i] = ZEROS(char, 24)), 24, "n%zu", i);
    return list;
}

/* Isolation forest, and what all jobs share */

static gridlens_iforest *forest;

static gridlens_status fit_forest(size_t n_rows, size_t n_cols, size_t trees, size_t sample_rows) {
    OPTIONS(iforest);
    options.trees = (uint32_t)trees, options.sample_rows = (uint32_t)sample_rows;
    const double *rows = noise(n_rows * n_cols);
    return TRY(gridlens_iforest_fit(rows, n_rows, n_cols, NULL, &options, &forest, control, &error));
}
static gridlens_status columns(size_t n) { return fit_forest(1000, n, 100, 256); }
static gridlens_status forest_trees(size_t n) { return fit_forest(1000, 4, n, 256); }
static gridlens_status sampled_rows(size_t n) { return fit_forest(n, 4, 1, n); }

static gridlens_status threads(size_t n) {
    enum { ROWS = 1 << 20 };
    const double *rows = noise(ROWS);
    double *scores = ZEROS(double, ROWS);
    MUST(gridlens_iforest_fit(rows, 1000, 1, NULL, NULL, &forest, NULL, &error));
    return TRY(gridlens_control_new(n, &control, &error))
               ? error.code
               : gridlens_iforest_score(forest, rows, ROWS, 1, scores, ROWS, control, &error);
}

static uint32_t crc32(const uint8_t *bytes, size_t len) {
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xEDB88320u;
    }
    while (len--) crc = table[(crc ^ *bytes++) & 255] ^ crc >> 8;
    return ~crc;
}

static void put_u32(uint8_t *place, size_t value) {
    for (int byte = 0; byte < 4; byte++) place[byte] = (uint8_t)(value >> 8 * byte);
}

/* A forest, padded by a section that a reader may skip. */
static gridlens_status file_bytes(size_t n) {
    gridlens_buffer small;
    MUST(gridlens_iforest_fit(noise(100), 100, 1, NULL, NULL, &forest, NULL, &error));
    MUST(gridlens_iforest_save(forest, &small, &error));
    uint8_t *file = memcpy(ZEROS(uint8_t, n), small.data, small.len), *section = file + small.len - 4;
    memcpy(section, "PADS", 5);
    put_u32(section + 5, n - small.len - 9);
    put_u32(file + 12, n - 20);
    if (n == stated) put_u32(file + n - 4, crc32(file, n - 4));
    return TRY(gridlens_iforest_load(file, n, &forest, &error));
}

/* Trees of the given sizes. Each is balanced, or else has a leaf to the left of every split. */
static gridlens_status import_trees(const int64_t *sizes, size_t n_trees, size_t n_nodes, int is_balanced) {
    int64_t *left = ZEROS(int64_t, n_nodes), *right = ZEROS(int64_t, n_nodes), *rows = ZEROS(int64_t, n_nodes);
    const int64_t *column = ZEROS(int64_t, n_nodes);
    const double *split_at = noise(n_nodes);
    for (size_t tree = 0, first = 0; tree < n_trees; first += (size_t)sizes[tree++])
        for (int64_t node = sizes[tree] - 1; node >= 0; node--) {
            const int64_t child = is_balanced ? 2 * node + 1 : node % 2 ? sizes[tree] : node + 1;
            const size_t at = first + (size_t)node, below = first + (size_t)child;
            const int is_leaf = child >= sizes[tree];
            left[at] = is_leaf ? -1 : child, right[at] = is_leaf ? -1 : child + 1;
            rows[at] = is_leaf ? 1 : rows[below] + rows[below + 1];
        }
    return TRY(gridlens_iforest_from_trees(sizes, n_trees, left, right, column, split_at, rows, NULL, n_nodes, NULL, 1,
                                           (uint32_t)rows[0], 0.6, 0, &forest, &error));
}

static gridlens_status forest_nodes(size_t n) {
    /* A tree has an odd number of nodes, so an odd count takes one more tree than an even one. */
    const int64_t half = (int64_t)n / 2 - 1, sizes[] = {half, half, 1, 1, 1};
    return import_trees(sizes, 4 + n % 2, n, 1);
}

static gridlens_status forest_levels(size_t n) { return import_trees(&(int64_t){2 * (int64_t)n + 1}, 1, 2 * n + 1, 0); }

/* Disaggregation */

static gridlens_fhmm *fhmm;
static gridlens_fhmm_stream *stream;

static gridlens_status fit_and_decode(size_t n_appliances, size_t n_states) {
    double *mains = ZEROS(double, SAMPLES), *watts = ZEROS(double, SAMPLES * n_appliances);
    uint32_t *states = ZEROS(uint32_t, n_appliances);
    for (size_t at = 0; at < SAMPLES * n_appliances; at++) {
        states[at % n_appliances] = (uint32_t)n_states;
        const int switches = at < n_appliances || rand() % 30 == 0;
        watts[at] = switches ? rand() % 2 * (1 + rand() % 10) * (50.0 + at % n_appliances) : watts[at - n_appliances];
        mains[at / n_appliances] += watts[at];
    }
    const char **list = names(n_appliances);
    return TRY(gridlens_fhmm_fit(mains, watts, SAMPLES, n_appliances, list, MINUTE_MS, NULL, 0, states, NULL, NULL,
                                 &fhmm, control, &error))
               ? error.code
               : gridlens_fhmm_decode(fhmm, mains, SAMPLES, MINUTE_MS, watts, SAMPLES * n_appliances, control, &error);
}
static gridlens_status appliances(size_t n) { return fit_and_decode(n, 0); }
static gridlens_status states_asked(size_t n) { return fit_and_decode(2, n); }

static gridlens_status fit_networks(size_t n_inputs, size_t steps) {
    enum { HOURS = 200 };
    OPTIONS(fhmm);
    options.steps = (uint32_t)steps;
    double *mains = noise(HOURS), *watts = ZEROS(double, HOURS), *values = noise(HOURS * n_inputs);
    for (size_t hour = 0; hour < HOURS; hour++) mains[hour] += 100 + (watts[hour] = hour % 7 < 2 ? 900 : 0);
    const char **list = names(1 + n_inputs);
    return TRY(gridlens_fhmm_fit_inputs(mains, watts, values, HOURS, 1, list, n_inputs, list + 1, INT64_C(60) * MINUTE_MS,
                                        NULL, 0, NULL, NULL, NULL, &options, &fhmm, control, &error));
}
static gridlens_status inputs(size_t n) { return fit_networks(n, 10); }
static gridlens_status network_steps(size_t n) { return fit_networks(1, n); }

static gridlens_status make_chains(size_t n_chains, size_t n_states) {
    const size_t total = n_chains * n_states;
    uint32_t *counts = ZEROS(uint32_t, n_chains);
    double *variances = ZEROS(double, total), *even = ZEROS(double, total * n_states);
    for (size_t at = 0; at < total * n_states; at++)
        counts[at % n_chains] = (uint32_t)n_states, variances[at % total] = 100, even[at] = 1.0 / (double)n_states;
    return gridlens_fhmm_from_chains(names(n_chains), n_chains, MINUTE_MS, counts, n_chains, noise(total), variances,
                                     even, total, even, total * n_states, &fhmm, &error);
}

static gridlens_status decode_chains(size_t n_chains, size_t n_states) {
    double *mains = noise(SAMPLES), *watts = ZEROS(double, SAMPLES * n_chains);
    return TRY(make_chains(n_chains, n_states))
               ? error.code
               : gridlens_fhmm_decode(fhmm, mains, SAMPLES, MINUTE_MS, watts, SAMPLES * n_chains, control, &error);
}
static gridlens_status chain_states(size_t n) { return decode_chains(2, n); }

static gridlens_status joint_states(size_t n) {
    size_t n_chains = 0;
    while ((size_t)1 << n_chains < n) n_chains++;
    return decode_chains(n_chains, 2);
}

static gridlens_status billing_periods(size_t n) {
    MUST(make_chains(1, 2));
    double *mains = noise(SAMPLES);
    int64_t *periods_ms = ZEROS(int64_t, 2 * n);
    for (size_t at = 0; at < 2 * n; at++) periods_ms[at] = (int64_t)((at + 1) / 2) * MINUTE_MS;
    gridlens_fhmm_bill *bills = ZEROS(gridlens_fhmm_bill, n);
    gridlens_fhmm_kwh *energies = ZEROS(gridlens_fhmm_kwh, n);
    return TRY(gridlens_fhmm_energy(fhmm, mains, NULL, SAMPLES, 0, 0, MINUTE_MS, periods_ms, n, bills, n, sizeof *bills,
                                    energies, n, sizeof *energies, control, &error));
}

static gridlens_status held_samples(size_t n) {
    OPTIONS(resample);
    options.interval_ms = MINUTE_MS, options.longest_gap_ms = (int64_t)n * MINUTE_MS;
    MUST(make_chains(1, 2));
    if (TRY(gridlens_fhmm_stream_new(fhmm, &options, NULL, &stream, &error))) return error.code;
    MUST(gridlens_fhmm_stream_push(stream, 0, 100, &error));
    return gridlens_fhmm_stream_push(stream, options.longest_gap_ms, 100, &error)
               ? error.code
               : gridlens_fhmm_stream_flush(stream, &error);
}

/* Rows settle in batches, so the last few thousand pushes are all under the cap. */
static gridlens_status waiting_rows(size_t n) {
    enum { NEAR = 5000 };
    MUST(make_chains(1, 2));
    MUST(gridlens_fhmm_stream_new(fhmm, NULL, NULL, &stream, &error));
    for (size_t sample = 0; sample < (n > stated ? n + NEAR : n - NEAR); sample++) {
        if (sample == n - 2 * NEAR) cap();
        if (gridlens_fhmm_stream_push(stream, (int64_t)sample * MINUTE_MS, 100, &error)) break;
    }
    return error.code;
}

/* Site profiling */

static gridlens_panel *panel;

/* Adds `n` sites, called 0, 1 and so on. */
static void add_sites(size_t n) {
    MUST(gridlens_panel_new(&panel, &error));
    for (size_t site = 0; site < n; site++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", site);
        MUST(gridlens_panel_add_site(panel, id, NULL, NULL, 100, &error));
    }
}

static gridlens_status name_bytes(size_t n) {
    add_sites(0);
    return TRY(gridlens_panel_add_site(panel, memset(ZEROS(char, n + 1), 'x', n), NULL, NULL, 100, &error));
}

static gridlens_status sites(size_t n) {
    add_sites(n - 1);
    return TRY(gridlens_panel_add_site(panel, "last", NULL, NULL, 100, &error));
}

static gridlens_status stations(size_t n) {
    add_sites(0);
    for (size_t station = 1; station < n; station++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", station);
        MUST(gridlens_panel_add_weather(panel, name, NULL, NULL, NULL, 0, &error));
    }
    return TRY(gridlens_panel_add_weather(panel, "last", NULL, NULL, NULL, 0, &error));
}

static gridlens_status add_orders(size_t n, const char *site) {
    add_sites(1);
    while (--n) MUST(gridlens_panel_add_order(panel, site, DAY, DAY, 0.5, &error));
    return TRY(gridlens_panel_add_order(panel, site, DAY, DAY, 0.5, &error));
}
static gridlens_status orders(size_t n) { return add_orders(n, NULL); }
static gridlens_status site_orders(size_t n) { return add_orders(n, "0"); }

/* 2020 to 2022 have 1,096 days. */
static gridlens_status order_days(size_t n) {
    add_sites(1);
    return TRY(gridlens_panel_add_order(panel, NULL, 20200101, n > 1096 ? 20230101 : 20221231, 0.5, &error));
}

/* The 1,000 days from 1 January 2020, of which one site has the first and the last. */
static gridlens_status site_days(size_t n) {
    const int64_t start_ms = 1577836800000, times_ms[] = {start_ms, start_ms + 999 * 86400000LL};
    gridlens_abnormal *found;
    add_sites((n + 999) / 1000);
    MUST(gridlens_panel_add_load(panel, "0", times_ms, NULL, noise(2), 2, 60 * MINUTE_MS, &error));
    return TRY(gridlens_panel_abnormal(panel, 20200101, 20220926, NULL, &found, control, &error));
}

/* Diagnosis */

static gridlens_status fit_diagnoser(size_t n_rows, size_t n_classes, size_t rounds, size_t depth) {
    OPTIONS(diagnoser);
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
    options.rounds = (uint32_t)rounds, options.max_depth = (uint32_t)depth;
    const double *rows = noise(2 * n_rows);
    int32_t *labels = ZEROS(int32_t, n_rows);
    for (size_t row = 0; row < n_rows; row++) labels[row] = (int32_t)((size_t)rand() % n_classes);
    const char **classes = names(n_classes);
    gridlens_diagnoser *model;
    return TRY(gridlens_diagnoser_fit(rows, n_rows, 2, NULL, labels, NULL, classes, n_classes, &options, &model,
                                      control, &error));
}
static gridlens_status training_rows(size_t n) { return fit_diagnoser(n, 2, 3, 0); }
static gridlens_status rounds(size_t n) { return fit_diagnoser(SAMPLES, 2, n, 0); }
static gridlens_status boosted_levels(size_t n) { return fit_diagnoser(1 << 18, 2, 10, n); }
static gridlens_status classes(size_t n) { return fit_diagnoser(SAMPLES, n, 20, 0); }

static gridlens_status category_values(size_t n) {
    const double *rows = noise((size_t)2 * SAMPLES);
    int32_t *labels = ZEROS(int32_t, SAMPLES);
    for (size_t row = 0; row < SAMPLES; row++) labels[row] = rows[2 * row] > 500;
    const uint32_t sizes[] = {0, (uint32_t)n};
    const char **classes = names(2);
    gridlens_diagnoser *model;
    return TRY(gridlens_diagnoser_fit_table(rows, SAMPLES, 2, NULL, labels, NULL, NULL, NULL, sizes, NULL, classes, 2, NULL,
                                            &model, control, &error));
}

static gridlens_status import(peer_shape of) {
    const peer_text file = lightgbm_text(of);
    gridlens_diagnoser *model;
    return TRY(gridlens_diagnoser_import(file.data, file.len, NULL, 0, NULL, 0, 0, &model, control, &error));
}
static gridlens_status imported_trees(size_t n) { return import((peer_shape){n, 2, 1, 0}); }
static gridlens_status imported_leaves(size_t n) { return import((peer_shape){(n + 4095) / 4096, 4096, 1, 1}); }
static gridlens_status tree_leaves(size_t n) { return import((peer_shape){1, n, 1, 0}); }
static gridlens_status category_splits(size_t n) { return import((peer_shape){1, n + 1, 1, 1}); }
static gridlens_status code_range(size_t n) { return import((peer_shape){1, 2, 1, n - 1}); }

/* Image compression */

static uint8_t *ramp(size_t n) {
    uint8_t *pixels = ZEROS(uint8_t, n);
    for (size_t at = 0; at < n; at++) pixels[at] = (uint8_t)(at % 251 / 2 + at % 3);
    return pixels;
}

static gridlens_status encode(size_t width, size_t height, size_t max_error, size_t tag_len) {
    OPTIONS(encoder);
    options.max_error = (uint32_t)max_error;
    const uint8_t *pixels = ramp(2 * width * height), *tag = ramp(tag_len);
    gridlens_codec *model;
    gridlens_encoder *encoder;
    gridlens_buffer packet;
    MUST(gridlens_codec_builtin(&model, &error));
    return TRY(gridlens_encoder_new(model, &options, &encoder, &error))
               ? error.code
               : gridlens_encoder_encode(encoder, pixels, 2 * width * height, (uint32_t)width, (uint32_t)height,
                                         GRIDLENS_PIXELS_GREY16, 0, 0, tag, tag_len, &packet, control, &error);
}
static gridlens_status frame_side(size_t n) { return encode(n, 8, 0, 1); }
static gridlens_status frame_pixels(size_t n) { return encode(8192, (n + 8191) / 8192, 0, 1); }
static gridlens_status error_bound(size_t n) { return encode(64, 64, n, 1); }
static gridlens_status tag_bytes(size_t n) { return encode(64, 64, 0, n); }

static gridlens_status attachment_bytes(size_t n) {
    const uint8_t *bytes = ZEROS(uint8_t, n);
    gridlens_codec *model;
    gridlens_encoder *encoder;
    MUST(gridlens_codec_builtin(&model, &error));
    MUST(gridlens_encoder_new(model, NULL, &encoder, &error));
    return TRY(gridlens_encoder_attach(encoder, bytes, n, &error));
}

/* Adds frames of a megabyte until they hold `n` bytes, then fits a model to them. */
static gridlens_status fit_codec(size_t n, size_t steps) {
    enum { SIDE = 1024, BYTES = SIDE * SIDE };
    OPTIONS(codec);
    options.steps = (uint32_t)steps;
    const uint8_t *pixels = ramp(BYTES);
    gridlens_footage *footage;
    gridlens_codec *model;
    MUST(gridlens_footage_new(&footage, &error));
    for (size_t held = 0; held < n; held += BYTES) {
        if (held + BYTES >= n) cap();
        if (gridlens_footage_add(footage, pixels, BYTES, SIDE, SIDE, GRIDLENS_PIXELS_GREY8, 0, 0, &error))
            return error.code;
    }
    return gridlens_codec_fit(footage, &options, &model, control, &error);
}
static gridlens_status footage_bytes(size_t n) { return fit_codec(n, 100); }
static gridlens_status training_steps(size_t n) { return fit_codec(1 << 23, n); }

/* The monitor */

static int64_t *minutes(size_t n) {
    int64_t *times_ms = ZEROS(int64_t, n);
    for (size_t i = 0; i < n; i++) times_ms[i] = (int64_t)i * MINUTE_MS;
    return times_ms;
}

static gridlens_status fit_monitor(size_t n_cols, size_t delay_rows) {
    OPTIONS(monitor);
    options.off_delay_rows = (uint32_t)delay_rows;
    const int64_t *times_ms = minutes(SAMPLES);
    const double *rows = noise(SAMPLES * n_cols);
    gridlens_monitor *model;
    return TRY(gridlens_monitor_fit(times_ms, rows, SAMPLES, n_cols, NULL, &options, &model, control, &error));
}
static gridlens_status monitor_tags(size_t n) { return fit_monitor(n, 6); }
static gridlens_status delay_rows(size_t n) { return fit_monitor(2, n); }

static gridlens_status incidents(size_t n) {
    const int64_t *times_ms = minutes(n + SAMPLES);
    const gridlens_monitor_verdict *verdicts = ZEROS(gridlens_monitor_verdict, n);
    gridlens_monitor_evaluation evaluation;
    return TRY(gridlens_monitor_evaluate(times_ms, verdicts, n, sizeof *verdicts, times_ms, times_ms + SAMPLES, n,
                                         &evaluation, sizeof evaluation, NULL, 0, 0, control, &error));
}

const trial trials[] = {
    {"bytes in a model or saved stream", file_bytes},
    {"bytes in a name", name_bytes},
    {"columns", columns},
    {"threads", threads},
    {"appliances", appliances},
    {"states asked of an appliance", states_asked},
    {"inputs", inputs},
    {"training steps of a network", network_steps},
    {"billing periods", billing_periods},
    {"settled rows that wait to be taken", waiting_rows},
    {"samples in a stream's longest gap", held_samples},
    {"states of one appliance", chain_states},
    {"joint states of the level model", joint_states},
    {"tags in a monitor", monitor_tags},
    {"rows in an alarm's delay", delay_rows},
    {"incidents", incidents},
    {"trees in an isolation forest", forest_trees},
    {"sampled rows in an isolation forest", sampled_rows},
    {"nodes in an isolation forest", forest_nodes},
    {"levels in an isolation tree", forest_levels},
    {"sites in a panel", sites},
    {"weather stations in a panel", stations},
    {"orders in a panel", orders},
    {"orders to one site", site_orders},
    {"days in an order", order_days},
    {"site-days in one analysis", site_days},
    {"training rows (times the classes, if more than two)", training_rows},
    {"rounds of boosting", rounds},
    {"levels in a boosted tree", boosted_levels},
    {"classes", classes},
    {"named values of categories", category_values},
    {"trees in an imported model", imported_trees},
    {"leaves in an imported model", imported_leaves},
    {"leaves in an imported tree", tree_leaves},
    {"category splits in an imported tree", category_splits},
    {"possible codes of a category", code_range},
    {"pixels along a side of a frame", frame_side},
    {"pixels in a frame", frame_pixels},
    {"counts of error", error_bound},
    {"bytes in a frame's tag", tag_bytes},
    {"bytes in a frame's attachment", attachment_bytes},
    {"bytes of footage", footage_bytes},
    {"training steps", training_steps},
    {NULL, NULL},
};
