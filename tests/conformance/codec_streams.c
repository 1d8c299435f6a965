/* Long streams of each preset. The networks learn from every frame, so one differing bit anywhere changes all that follows. */
#include <stdlib.h>

#include "conformance.h"

typedef struct stream {
    const char *name;
    uint32_t preset, format, width, height, frames, max_error;
    double max_rmse;
    /* Of all the packets, each of which holds a check of its decoded picture. */
    uint64_t packets_hash;
} stream;

static const stream streams[] = {
    {"fast and lossless", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY8, 61, 37, 270, 0, 0, 0x12B57183A481AD39u},
    {"fast, lossy and bounded", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_RGB8, 40, 33, 60, 7, 2.5, 0x38BAEC35D4EC3B1Au},
    {"fast and lossy", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY16, 20, 13, 1100, 0, 24, 0x8268EA4D1257BAC1u},
    {"fast, in two strips", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY8, 1400, 81, 4, 6, 0, 0x91C73D08F1E76ECFu},
    {"fast, in the lowest strips", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY8, 1920, 97, 2, 6, 0, 0x2A3398C4701851CBu},
    {"fast, with the wide coder", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY16, 200, 170, 3, 0, 0, 0x85D1CF62A8351082u},
    {"fast, too small for that", GRIDLENS_CODEC_PRESET_FAST, GRIDLENS_PIXELS_GREY16, 181, 181, 2, 0, 0, 0x514C31FA1DDF7169u},
    {"best and bounded", GRIDLENS_CODEC_PRESET_BEST, GRIDLENS_PIXELS_GREY16, 44, 32, 100, 20, 0, 0x031B6DFF967C1DF3u},
    {"best, lossy and bounded", GRIDLENS_CODEC_PRESET_BEST, GRIDLENS_PIXELS_RGB8, 35, 30, 40, 3, 1.5, 0xA32D206EDFED1024u},
};

/* A scene on a grid of half pixels, from 0 to about 220: two sets of ridges, and a square that crosses them. */
static uint32_t scene(uint32_t x, uint32_t y, uint32_t time) {
    const uint32_t wide = (uint32_t)abs((int)((3 * x + y) % 90) - 45), fine = (uint32_t)abs((int)((x + 5 * y) % 38) - 19);
    const int is_square = (x + 5 * time) % 160 < 24 && (y + time) % 70 < 22;
    return is_square ? 150 + 3 * (uint32_t)abs((int)((x + 5 * time) % 24) - 12) + (y + time) % 70 : 20 + 2 * wide + 3 * fine;
}

/* The camera shakes by half pixels in half of the frames, and its top rows are saturated. */
static void shoot(const stream *own, uint32_t time, uint64_t *state, uint16_t *samples) {
    const uint32_t channels = own->format == GRIDLENS_PIXELS_RGB8 ? 3 : 1, reach = time % 16 < 8 ? 7 : 1;
    const uint32_t right = random_below(state, reach), down = random_below(state, reach);
    for (size_t i = 0; i < (size_t)own->width * own->height * channels; i++) {
        const uint32_t x = (uint32_t)(i / channels % own->width), y = (uint32_t)(i / channels / own->width);
        const uint32_t lit = scene(2 * x + right, 2 * y + down, time) + 9 * (uint32_t)(i % channels) + random_below(state, 4);
        const uint32_t value = y < 8 && x < 16 ? 255 : lit;
        if (own->format == GRIDLENS_PIXELS_GREY16) samples[i] = (uint16_t)(30000 + 11 * value + random_below(state, 11));
        else ((uint8_t *)samples)[i] = (uint8_t)value;
    }
}

static void check_stream(const gridlens_codec *model, const stream *own, gridlens_control *control) {
    const size_t bytes = (size_t)own->width * own->height * 3;
    uint16_t *samples = malloc(bytes);
    gridlens_encoder *encoder = NULL;
    gridlens_decoder *decoder = NULL;
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.preset = own->preset, options.max_error = own->max_error, options.max_rmse = own->max_rmse;
    options.key_interval = own->frames;
    uint64_t state = 1, hash = 0;
    int ok = samples && EXPECT_OK(gridlens_encoder_new(model, &options, &encoder, &failure)) &&
             EXPECT_OK(gridlens_decoder_new(model, NULL, &decoder, &failure));
    gridlens_status status = GRIDLENS_OK;
    for (uint32_t time = 0; ok && status == GRIDLENS_OK && time < own->frames; time++) {
        gridlens_buffer packet = {NULL, 0};
        gridlens_frame_info info;
        shoot(own, time, &state, samples);
        status = gridlens_encoder_encode(encoder, samples, bytes, own->width, own->height, own->format, 0, time, NULL, 0,
                                         &packet, control, &failure);
        if (status == GRIDLENS_OK)
            status = gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, control, &failure);
        hash = hash * 31 + hash_bytes(packet.data, packet.len);
        gridlens_buffer_free(&packet);
    }
    if (expect_ok(status, own->name)) expect_hash(hash, own->packets_hash, own->name);
    gridlens_decoder_free(decoder);
    gridlens_encoder_free(encoder);
    free(samples);
}

void check_codec_streams(gridlens_control *control) {
    gridlens_codec *model;
    if (EXPECT_OK(gridlens_codec_builtin(&model, &failure)))
        for (size_t i = 0; i < sizeof streams / sizeof *streams; i++) check_stream(model, &streams[i], control);
    gridlens_codec_free(model);
}
