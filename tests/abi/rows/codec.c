#include "../table.h"

enum { WIDTH = 12, HEIGHT = 9, PIXELS = WIDTH * HEIGHT, FRAMES = 16 };
static uint8_t frames[FRAMES][PIXELS];

static void model_rows(const gridlens_codec *model) {
    gridlens_codec *made = NULL;
    gridlens_buffer file, bytes = {NULL, 0};
    MUST(gridlens_codec_save(model, &file, NULL));
    ROW(gridlens_codec_builtin(PTR(&made), ERR), (gridlens_codec_free(made), made = NULL));
    ROW(gridlens_codec_load(BYTES(file.data), LEN(file.len), PTR(&made), ERR),
        (gridlens_codec_free(made), made = NULL));
    ROW(gridlens_codec_retain(PTR(model), PTR(&made), ERR), (gridlens_codec_free(made), made = NULL));
    ROW(gridlens_codec_save(PTR(model), PTR(&bytes), ERR), gridlens_buffer_free(&bytes));
    ROW(gridlens_codec_archive_header(PTR(model), PTR(&bytes), ERR), gridlens_buffer_free(&bytes));
    GETTER(gridlens_codec_id(PTR(model)));
    GETTER(gridlens_codec_preset(PTR(model)));
    GETTER(gridlens_codec_gate_accuracy(PTR(model)));
    FREE(gridlens_codec_free);
    gridlens_buffer_free(&file);
}

/* Leaves a key packet in `key`. */
static void encoder_rows(const gridlens_codec *model, gridlens_buffer *key) {
    gridlens_encoder *encoder = NULL;
    gridlens_encoder_options options;
    gridlens_buffer packet = {NULL, 0};
    OPTIONS_INIT(gridlens_encoder_options_init, options);
    options.max_error = 6, options.gate = 1;
    ROW(gridlens_encoder_new(PTR(model), OPTIONS(&options), PTR(&encoder), ERR),
        (gridlens_encoder_free(encoder), encoder = NULL));
    MUST(gridlens_encoder_new(model, &options, &encoder, NULL));
    MUST(gridlens_encoder_encode(encoder, frames[0], PIXELS, WIDTH, HEIGHT, GRIDLENS_PIXELS_GREY8, 0, 0, NULL, 0, key,
                                 NULL, NULL));
    ROW(gridlens_encoder_encode(PTR(encoder), BYTES(frames[1]), LEN(PIXELS), NUM(WIDTH), NUM(HEIGHT),
                                CONSTANT(GRIDLENS_PIXELS_GREY8), LEN(WIDTH), NUM(1000), BYTES("tag"), LEN(3),
                                PTR(&packet), OPT(NULL), ERR),
        gridlens_buffer_free(&packet));
    ROW(gridlens_encoder_attach(PTR(encoder), BYTES("mask"), LEN(4), ERR), (void)0);
    ROW(gridlens_encoder_request_key(PTR(encoder), ERR), (void)0);
    gridlens_encoder_free(encoder);
    FREE(gridlens_encoder_free);
}

static void decoder_rows(const gridlens_codec *model, gridlens_buffer key) {
    gridlens_decoder *decoder = NULL;
    gridlens_decoder_options options;
    gridlens_frame_info info;
    uint8_t pixels[PIXELS];
    ROW(gridlens_packet_inspect(BYTES(key.data), LEN(key.len), PTR(&info), LEN(sizeof info), ERR), (void)0);
    OPTIONS_INIT(gridlens_decoder_options_init, options);
    ROW(gridlens_decoder_new(PTR(model), OPTIONS(&options), PTR(&decoder), ERR),
        (gridlens_decoder_free(decoder), decoder = NULL));
    MUST(gridlens_decoder_new(model, NULL, &decoder, NULL));
    ROW(gridlens_decoder_decode(PTR(decoder), BYTES(key.data), LEN(key.len), PTR(&info), LEN(sizeof info), OPT(NULL),
                                ERR),
        (void)0);
    ROW(gridlens_decoder_pixels(PTR(decoder), BYTES(pixels), LEN(PIXELS), LEN(WIDTH), ERR), (void)0);
    ROW(gridlens_decoder_dropped(PTR(decoder), BYTES(pixels), LEN(PIXELS), ERR), (void)0);
    gridlens_buffer attachment = {NULL, 0};
    ROW(gridlens_decoder_attachment(PTR(decoder), PTR(&attachment), ERR), gridlens_buffer_free(&attachment));
    gridlens_decoder_free(decoder);
    FREE(gridlens_decoder_free);
}

static void reader_rows(gridlens_buffer key) {
    gridlens_reader *reader = NULL;
    gridlens_reader_entry entry;
    gridlens_buffer packet = {NULL, 0};
    gridlens_codec *model = NULL;
    ROW(gridlens_reader_new(PTR(&reader), ERR), (gridlens_reader_free(reader), reader = NULL));
    MUST(gridlens_reader_new(&reader, NULL));
    ROW(gridlens_reader_feed(PTR(reader), BYTES(key.data), LEN(key.len), ERR), (void)0);
    ROW(gridlens_reader_next(PTR(reader), PTR(&packet), PTR(&entry), LEN(sizeof entry), ERR),
        gridlens_buffer_free(&packet));
    ROW(gridlens_reader_model(PTR(reader), PTR(&model), ERR), (gridlens_codec_free(model), model = NULL));
    ROW(gridlens_reader_finish(PTR(reader), ERR), (void)0);
    GETTER(gridlens_reader_whole_bytes(PTR(reader)));
    gridlens_reader_free(reader);
    FREE(gridlens_reader_free);
}

static void footage_rows(const gridlens_codec *model) {
    gridlens_footage *footage = NULL;
    ROW(gridlens_footage_new(PTR(&footage), ERR), (gridlens_footage_free(footage), footage = NULL));
    MUST(gridlens_footage_new(&footage, NULL));
    for (int i = 0; i < FRAMES; i++)
        MUST(gridlens_footage_add(footage, frames[i], PIXELS, WIDTH, HEIGHT, GRIDLENS_PIXELS_GREY8, 0, 0, NULL));
    ROW(gridlens_footage_add(PTR(footage), BYTES(frames[0]), LEN(PIXELS), NUM(WIDTH), NUM(HEIGHT),
                             CONSTANT(GRIDLENS_PIXELS_GREY8), LEN(WIDTH), NUM(0), ERR),
        (void)0);

    gridlens_codec *fitted = NULL;
    gridlens_codec_options options;
    OPTIONS_INIT(gridlens_codec_options_init, options);
    options.steps = 2;
    ROW(gridlens_codec_fit(PTR(footage), OPTIONS(&options), PTR(&fitted), OPT(NULL), ERR),
        (gridlens_codec_free(fitted), fitted = NULL));

    gridlens_encoder_options coding;
    gridlens_codec_evaluation result;
    gridlens_gate_trial trial;
    const double threshold = 0.6;
    gridlens_encoder_options_init(&coding, sizeof coding);
    ROW(gridlens_codec_evaluate(PTR(model), PTR(footage), OPTIONS(&coding), PTR(&result), LEN(sizeof result), OPT(NULL),
                                ERR),
        (void)0);
    ROW(gridlens_codec_try_gate(PTR(model), PTR(footage), DOUBLES(&threshold, 1), LEN(1), PTR(&trial), LEN(1),
                                LEN(sizeof trial), OPT(NULL), ERR),
        (void)0);
    gridlens_footage_free(footage);
    FREE(gridlens_footage_free);
}

ROWS(codec) {
    uint32_t noise = 1;
    for (int i = 0; i < FRAMES * PIXELS; i++) {
        noise = noise * 1664525 + 1013904223;
        frames[i / PIXELS][i % PIXELS] = (uint8_t)(i % PIXELS + (noise >> 30));
    }
    gridlens_codec *model;
    gridlens_buffer key;
    MUST(gridlens_codec_builtin(&model, NULL));
    model_rows(model);
    encoder_rows(model, &key);
    decoder_rows(model, key);
    reader_rows(key);
    footage_rows(model);
    gridlens_buffer_free(&key);
    gridlens_codec_free(model);
}
