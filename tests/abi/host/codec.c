/* A stream that runs for days from one key frame, on frames that no camera should give. */
#include <stdlib.h>

#include "jobs.h"

enum { WIDTH = 12, HEIGHT = 3, PIXELS = WIDTH * HEIGHT, FRAMES = 100000, SPELL = 500, CALM_FRAMES = 1500, BOUND = 3 };

static void calm_frame(uint16_t *samples, uint64_t *state) {
    for (size_t i = 0; i < PIXELS; i++) samples[i] = (uint16_t)(9000 + 40 * i + random_below(state, 30));
}

/* Spells of noise, of flat frames, of jumps over the whole range in time and in space, of lone spikes, and of calm. */
static void hostile_frame(uint16_t *samples, uint32_t time, uint64_t *state) {
    calm_frame(samples, state);
    for (uint32_t i = 0; i < PIXELS; i++) {
        const uint32_t noise = random_below(state, 4096), faint = noise % 16;
        const uint32_t kinds[] = {noise, 7, time % 2 * 65500 + faint, (i + time) % 2 * 65500 + faint,
                                  noise < 100 ? 65535 : faint, samples[i]};
        samples[i] = (uint16_t)kinds[time / SPELL % (sizeof kinds / sizeof *kinds)];
    }
}

/* Codes `hostile` frames and then calm ones, and gives the bytes of the last few hundred; 0 if a frame is wrong. */
static size_t bytes_once_calm(const gridlens_codec *model, gridlens_encoder_options options, uint32_t hostile) {
    gridlens_encoder *encoder = NULL;
    gridlens_decoder *decoder = NULL;
    options.key_interval = UINT32_MAX, options.max_error = BOUND, options.first_sequence = FRAMES - hostile;
    int ok = !gridlens_encoder_new(model, &options, &encoder, &failure) && !gridlens_decoder_new(model, NULL, &decoder, &failure);
    uint64_t state = 1;
    size_t bytes = 0;
    for (uint32_t time = 0; ok && time < hostile + CALM_FRAMES; time++) {
        uint16_t samples[PIXELS], decoded[PIXELS] = {0};
        gridlens_buffer packet = {NULL, 0};
        gridlens_frame_info info;
        if (time < hostile) hostile_frame(samples, time, &state);
        else calm_frame(samples, &state);
        ok = !gridlens_encoder_encode(encoder, samples, sizeof samples, WIDTH, HEIGHT, GRIDLENS_PIXELS_GREY16, 0, 0, NULL, 0,
                                      &packet, NULL, &failure) &&
             !gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, NULL, &failure) &&
             !gridlens_decoder_pixels(decoder, decoded, sizeof decoded, 0, &failure) && info.is_key == (time == 0);
        for (size_t i = 0; i < PIXELS; i++) ok &= abs(samples[i] - decoded[i]) <= BOUND;
        /* The rest of a packet is its header. */
        if (time >= hostile + CALM_FRAMES - SPELL) bytes += packet.len - 20;
        gridlens_buffer_free(&packet);
    }
    gridlens_decoder_free(decoder);
    gridlens_encoder_free(encoder);
    return ok ? bytes : 0;
}

/* A weight that had become NaN, or had run away, would spoil the calm frames too. */
void the_codec_outlives_hostile_frames(void) {
    gridlens_codec *model;
    gridlens_encoder_options bounded, lossy, best;
    gridlens_encoder_options_init(&bounded, sizeof bounded);
    lossy = best = bounded;
    lossy.max_rmse = best.max_rmse = 1.2, best.preset = GRIDLENS_CODEC_PRESET_BEST;
    const gridlens_encoder_options *options[] = {&bounded, &lossy, &best};
    const uint32_t hostile[] = {FRAMES, 12 * SPELL, 6 * SPELL};
    if (!EXPECT_OK(gridlens_codec_builtin(&model, &failure))) return;
    for (size_t i = 0; i < sizeof hostile / sizeof *hostile; i++) {
        const size_t fresh = bytes_once_calm(model, *options[i], 0), worn = bytes_once_calm(model, *options[i], hostile[i]);
        if (expect(fresh && worn, "every frame of a long and hostile stream keeps its bound"))
            expect(worn < fresh + fresh / 8, "calm frames after hostile ones are about as small as in a new stream");
    }
    gridlens_codec_free(model);
}
