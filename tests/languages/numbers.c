/* Runs every job, and prints a hash of each result. numbers.cpp and the Go program do the same through their bindings,
 * and all three must print the same lines. Usage: numbers GOLDEN_FOLDER
 *
 * Input is built with integer arithmetic, so it has the same bits in each language. No expression draws twice, as the
 * order of its operands would be the compiler's choice.
 */
#include <inttypes.h>

#include "../../examples/c/common.h"

static const char *golden;

/* A whole number below `n`. Each job starts the generator again from 1. */
static uint64_t state;
static int draw(int n) {
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((state >> 33) % (uint64_t)n);
}

/* FNV-1a. A number goes in as the eight little-endian bytes of a double, and every NaN as all ones. */
#define FNV_START UINT64_C(0xCBF29CE484222325)
static uint64_t hash = FNV_START;

static void add_byte(uint8_t byte) { hash = (hash ^ byte) * UINT64_C(0x100000001B3); }

static void add(double number) {
    uint64_t bits = UINT64_MAX;
    if (!isnan(number)) memcpy(&bits, &number, sizeof bits);
    for (int shift = 0; shift < 64; shift += 8) add_byte((uint8_t)(bits >> shift));
}

/* Prints the hash of all that was added since the last line. */
static void print(const char *label) {
    printf("%s %016" PRIx64 "\n", label, hash);
    hash = FNV_START;
}

static void print_numbers(const char *label, const double *numbers, size_t n) {
    for (size_t i = 0; i < n; i++) add(numbers[i]);
    print(label);
}

static void print_bytes(const char *label, gridlens_buffer bytes) {
    for (size_t i = 0; i < bytes.len; i++) add_byte(bytes.data[i]);
    print(label);
}

static void resample(void) {
    enum { N = 200, CELLS = 60 };
    int64_t times_ms[N];
    double values[N], power[CELLS];
    state = 1;
    for (int i = 0; i < N; i++) {
        times_ms[i] = 17000 * i + draw(5000);
        values[i] = draw(3000);
    }
    CHECK(gridlens_resample(times_ms, values, N, 0, 60000, NULL, power, CELLS, &error));
    print_numbers("resample", power, CELLS);
}

static void fhmm(void) {
    enum { N = 3000, PERIOD_MS = 60000 };
    static double mains[N], appliances[2 * N], watts[2 * N];
    state = 1;
    for (int i = 0; i < N; i++) {
        appliances[2 * i] = i % 47 < 19 ? 120 + draw(8) : 0;
        appliances[2 * i + 1] = i % 83 < 4 ? 2000 + draw(64) : 0;
        mains[i] = appliances[2 * i] + appliances[2 * i + 1] + 60 + draw(8);
    }
    const char *const names[] = {"fridge", "kettle"};
    gridlens_fhmm_options options;
    gridlens_fhmm_options_init(&options, sizeof options);
    options.method = GRIDLENS_FHMM_METHOD_EDGES;
    gridlens_fhmm *model;
    gridlens_buffer file;
    CHECK(gridlens_fhmm_fit(mains, appliances, N, 2, names, PERIOD_MS, NULL, 0, NULL, NULL, &options, &model, NULL,
                            &error));
    CHECK(gridlens_fhmm_save(model, &file, &error));
    print_bytes("fhmm.fit", file);
    gridlens_fhmm_free(model);

    CHECK(gridlens_fhmm_load(file.data, file.len, &model, &error));
    mains[100] = NAN;
    CHECK(gridlens_fhmm_decode(model, mains, N, PERIOD_MS, watts, 2 * N, NULL, &error));
    print_numbers("fhmm.decode", watts, 2 * N);

    gridlens_fhmm_stream *stream;
    CHECK(gridlens_fhmm_stream_new(model, NULL, NULL, &stream, &error));
    for (int i = 0; i < N; i++) {
        CHECK(gridlens_fhmm_stream_push(stream, (int64_t)i * PERIOD_MS, mains[i], &error));
        CHECK(gridlens_fhmm_stream_live(stream, NULL, watts + 2 * i, 2, NULL, 0, NULL, 0, &error));
    }
    print_numbers("fhmm.live", watts, 2 * N);
    gridlens_fhmm_stream_free(stream);
    gridlens_fhmm_free(model);
    gridlens_buffer_free(&file);
}

static void iforest(void) {
    enum { N = 300, COLS = 3 };
    static double rows[N * COLS], scores[N], shares[N * COLS];
    const int least[COLS] = {218, 1, 22};
    state = 1;
    for (int i = 0; i < N * COLS; i++) rows[i] = i % 41 == 40 ? NAN : least[i % COLS] + draw(256) / 8.0;
    size_t len;
    char *file = read_file(golden, "iforest/forest.model", &len);
    gridlens_iforest *forest;
    CHECK(gridlens_iforest_load((const uint8_t *)file, len, &forest, &error));
    CHECK(gridlens_iforest_score(forest, rows, N, COLS, scores, N, NULL, &error));
    print_numbers("iforest.score", scores, N);
    CHECK(gridlens_iforest_explain(forest, rows, N, COLS, shares, N * COLS, NULL, &error));
    print_numbers("iforest.explain", shares, N * COLS);
    gridlens_iforest_free(forest);
    free(file);
}

/* Three tags follow one load, until the second reads high in the last 100 rows. */
static void monitor(void) {
    enum { N = 400, HEALTHY = 300, COLS = 3 };
    static int64_t times_ms[N];
    static double rows[N * COLS];
    static gridlens_monitor_verdict verdicts[N];
    state = 1;
    for (int i = 0; i < N; i++) {
        int load = draw(64);
        times_ms[i] = 60000 * i;
        for (int j = 0; j < COLS; j++) rows[i * COLS + j] = load + draw(32) / 8.0 + (i >= HEALTHY && j == 1 ? 20 : 0);
    }
    gridlens_monitor *model;
    gridlens_buffer file;
    CHECK(gridlens_monitor_fit(times_ms, rows, HEALTHY, COLS, NULL, NULL, &model, NULL, &error));
    CHECK(gridlens_monitor_save(model, &file, &error));
    print_bytes("monitor.fit", file);
    CHECK(gridlens_monitor_run(model, times_ms, rows, N, COLS, verdicts, N, sizeof *verdicts, NULL, &error));
    for (int i = 0; i < N; i++) add(verdicts[i].score), add(verdicts[i].expected), add(verdicts[i].reason);
    print("monitor.run");
    gridlens_buffer_free(&file);
    gridlens_monitor_free(model);
}

/* Six weeks from Monday, 4 January 2021. On day 37, sites keep one, two, three or four quarters of their load. */
static void profile(void) {
    enum { SITES = 12, HOURS = 42 * 24, HOUR_MS = 3600000, ORDERED_DAY = 20210210 };
    static int64_t times_ms[HOURS];
    static double kw[HOURS];
    gridlens_panel *panel;
    CHECK(gridlens_panel_new(&panel, &error));
    CHECK(gridlens_panel_add_order(panel, NULL, ORDERED_DAY, ORDERED_DAY, 0.5, &error));
    state = 1;
    for (int site = 0; site < SITES; site++) {
        const char id[] = {(char)('a' + site), '\0'};
        for (int hour = 0; hour < HOURS; hour++) {
            int day = hour / 24, busy = day % 7 < 5 && hour % 24 >= 8 && hour % 24 < 20;
            times_ms[hour] = 1609718400000 + (int64_t)hour * HOUR_MS;
            kw[hour] = ((busy ? 200 : 40) + draw(16)) * (day == 37 ? 1 + site % 4 : 4) / 4.0;
        }
        CHECK(gridlens_panel_add_site(panel, id, "steel", "north", 300, &error));
        CHECK(gridlens_panel_add_load(panel, id, times_ms, NULL, kw, HOURS, HOUR_MS, &error));
    }

    size_t n;
    gridlens_response *response;
    gridlens_response_row graded[SITES];
    CHECK(gridlens_panel_response(panel, ORDERED_DAY, ORDERED_DAY, NULL, &response, NULL, &error));
    CHECK(gridlens_response_rows(response, graded, SITES, sizeof *graded, &n, &error));
    for (size_t i = 0; i < n; i++) add(graded[i].grade), add(graded[i].cut), add(graded[i].baseline_kw);
    print("profile.response");
    for (size_t i = 0; i < n; i++) add(graded[i].saved_kwh), add(graded[i].saved_low_kwh), add(graded[i].saved_high_kwh);
    print("profile.savings");

    gridlens_abnormal *abnormal;
    gridlens_abnormal_row scored[SITES];
    CHECK(gridlens_panel_abnormal(panel, 20210208, 20210208, NULL, &abnormal, NULL, &error));
    CHECK(gridlens_abnormal_rows(abnormal, scored, SITES, sizeof *scored, &n, &error));
    for (size_t i = 0; i < n; i++) add(scored[i].reason), add(scored[i].score), add(scored[i].peer_correlation);
    print("profile.abnormal");
    gridlens_abnormal_free(abnormal);
    gridlens_response_free(response);
    gridlens_panel_free(panel);
}

static void diagnosis(void) {
    enum { N = 100, COLS = 6, MOST_CLASSES = 8 };
    static double rows[N * COLS], probabilities[N * MOST_CLASSES];
    int32_t verdicts[N];
    state = 1;
    for (int i = 0; i < N * COLS; i++) rows[i] = i % COLS < 4 ? 11 + draw(64) / 32.0 : draw(64) / 4.0;
    size_t len;
    char *file = read_file(golden, "diagnosis/stack.model", &len);
    gridlens_diagnoser *model;
    CHECK(gridlens_diagnoser_load((const uint8_t *)file, len, &model, &error));
    size_t n_classes = gridlens_diagnoser_class_count(model);
    CHECK(gridlens_diagnoser_predict(model, rows, N, COLS, probabilities, N * MOST_CLASSES, NULL, &error));
    print_numbers("diagnosis.predict", probabilities, N * n_classes);
    CHECK(gridlens_diagnoser_decide(model, probabilities, N, n_classes, verdicts, N, &error));
    for (int i = 0; i < N; i++) add(verdicts[i]);
    print("diagnosis.decide");
    gridlens_diagnoser_free(model);
    free(file);
}

static void codec(void) {
    enum { WIDTH = 48, HEIGHT = 32, PIXELS = WIDTH * HEIGHT, FRAMES = 3 };
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.max_error = 2;
    gridlens_codec *model;
    gridlens_encoder *encoder;
    gridlens_decoder *decoder;
    CHECK(gridlens_codec_builtin(&model, &error));
    CHECK(gridlens_encoder_new(model, &options, &encoder, &error));
    CHECK(gridlens_decoder_new(model, NULL, &decoder, &error));
    state = 1;
    for (int frame = 0; frame < FRAMES; frame++) {
        uint16_t pixels[PIXELS];
        for (int i = 0; i < PIXELS; i++) pixels[i] = (uint16_t)(3000 + 5 * (i % WIDTH) + i / WIDTH * frame + draw(8));
        gridlens_buffer packet;
        gridlens_frame_info info;
        CHECK(gridlens_encoder_encode(encoder, pixels, sizeof pixels, WIDTH, HEIGHT, GRIDLENS_PIXELS_GREY16, 0,
                                      1000 * frame, NULL, 0, &packet, NULL, &error));
        print_bytes("codec.packet", packet);
        CHECK(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, NULL, &error));
        CHECK(gridlens_decoder_pixels(decoder, pixels, sizeof pixels, 0, &error));
        for (int i = 0; i < PIXELS; i++) add(pixels[i]);
        print("codec.pixels");
        gridlens_buffer_free(&packet);
    }
    gridlens_decoder_free(decoder);
    gridlens_encoder_free(encoder);
    gridlens_codec_free(model);
}

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "numbers GOLDEN_FOLDER");
    golden = argv[1];
    resample();
    fhmm();
    iforest();
    monitor();
    profile();
    diagnosis();
    codec();
    return 0;
}
