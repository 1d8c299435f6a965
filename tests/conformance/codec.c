#include <stdlib.h>

#include "conformance.h"

/* The largest golden frame, and the most samples in an archive. */
enum { FRAME_BYTES = 4096, ALL_SAMPLES = 32768 };

typedef struct recording {
    const char *name;
    /* Of the decoded samples as little-endian 16-bit numbers, and of the packets when those are encoded again. */
    uint64_t samples_hash, packets_hash;
    /* The id of a model fitted to them. */
    uint64_t fitted_id;
} recording;

static const recording recordings[] = {
    {"codec/grey8.glv", 0x092CAE86412F6C6Du, 0xF505D686363B0C01u, 0x09C87719CA12F4A5u},
    {"codec/grey16.glv", 0xC2120E7099809680u, 0xE86E4A9EA188115Du, 0xF108075687FA18ABu},
    {"codec/rgb8.glv", 0xDB58B3B1CADC731Cu, 0xE96C153970BFA54Cu, 0x5B47068D864B0A4Cu},
};

static void check_fit(const gridlens_footage *footage, const recording *recorded, gridlens_control *control) {
    gridlens_codec_options options;
    gridlens_codec_options_init(&options, sizeof options);
    options.steps = 4;
    gridlens_codec *fitted;
    if (EXPECT_OK(gridlens_codec_fit(footage, &options, &fitted, control, &failure)))
        expect_hash(gridlens_codec_id(fitted), recorded->fitted_id, "a codec model is fitted");
    gridlens_codec_free(fitted);
}

/* Decodes an archive of format 1, encodes its frames again through the gate, and fits a model to them. */
static void check_archive(const recording *recorded, gridlens_control *control) {
    gridlens_reader *reader = NULL;
    gridlens_codec *model = NULL;
    gridlens_decoder *decoder = NULL;
    gridlens_encoder *encoder = NULL;
    gridlens_footage *footage = NULL;
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.max_error = 9, options.gate = 1, options.kept_error = 1;
    golden_file file = golden_read(recorded->name);
    uint8_t *samples = malloc(2 * ALL_SAMPLES);
    size_t n_samples = 0;
    uint64_t packets_hash = 0;
    int ok = samples && EXPECT_OK(gridlens_reader_new(&reader, &failure)) &&
             EXPECT_OK(gridlens_reader_feed(reader, file.data, file.len, &failure)) &&
             EXPECT_OK(gridlens_footage_new(&footage, &failure));
    while (ok) {
        gridlens_buffer packet, again = {NULL, 0};
        gridlens_reader_entry entry;
        gridlens_frame_info info;
        uint16_t pixels[FRAME_BYTES / 2];
        if (!EXPECT_OK(gridlens_reader_next(reader, &packet, &entry, sizeof entry, &failure)) || !packet.len) break;
        ok = model || (EXPECT_OK(gridlens_reader_model(reader, &model, &failure)) &&
                       EXPECT_OK(gridlens_decoder_new(model, NULL, &decoder, &failure)) &&
                       EXPECT_OK(gridlens_encoder_new(model, &options, &encoder, &failure)));
        ok = ok &&
             EXPECT_OK(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, control, &failure)) &&
             EXPECT_OK(gridlens_decoder_pixels(decoder, pixels, sizeof pixels, 0, &failure)) &&
             EXPECT_OK(gridlens_encoder_encode(encoder, pixels, sizeof pixels, info.width, info.height, info.format, 0,
                                               info.time_ms, info.tag, info.tag_len, &again, control, &failure)) &&
             EXPECT_OK(gridlens_footage_add(footage, pixels, sizeof pixels, info.width, info.height, info.format, 0, 0,
                                            &failure));
        int wide = ok && info.format == GRIDLENS_PIXELS_GREY16;
        for (size_t i = 0; ok && i < info.frame_bytes >> wide && n_samples < ALL_SAMPLES; i++, n_samples++) {
            unsigned sample = wide ? pixels[i] : ((const uint8_t *)pixels)[i];
            samples[2 * n_samples] = (uint8_t)sample, samples[2 * n_samples + 1] = (uint8_t)(sample >> 8);
        }
        packets_hash = packets_hash * 31 + hash_bytes(again.data, again.len);
        gridlens_buffer_free(&again);
        gridlens_buffer_free(&packet);
    }
    expect_hash(hash_bytes(samples, 2 * n_samples), recorded->samples_hash, recorded->name);
    expect_hash(packets_hash, recorded->packets_hash, "its frames are encoded again");
    check_fit(footage, recorded, control);
    gridlens_footage_free(footage);
    gridlens_encoder_free(encoder);
    gridlens_decoder_free(decoder);
    gridlens_codec_free(model);
    gridlens_reader_free(reader);
    free(samples);
    free(file.data);
}

/* Frames with a common step and two stray samples, the later ones with their bytes swapped, and with attachments. They
 * must decode exactly, and be encoded again with the same choices. */
static void check_extras(gridlens_control *control) {
    enum { FRAMES = 6, SAMPLES = 40 * 30 };
    static const size_t attachment_lens[FRAMES] = {11, 11, 0, 3, 3, 5};
    gridlens_reader *reader = NULL;
    gridlens_codec *model = NULL;
    gridlens_decoder *decoder = NULL;
    gridlens_encoder *encoder = NULL;
    golden_file file = golden_read("codec/extras16.glv");
    /* On the heap, since this also runs on a small stack. */
    uint8_t (*samples)[2 * SAMPLES] = calloc(FRAMES, sizeof *samples);
    int ok = samples && EXPECT_OK(gridlens_reader_new(&reader, &failure)) &&
             EXPECT_OK(gridlens_reader_feed(reader, file.data, file.len, &failure)) &&
             EXPECT_OK(gridlens_codec_builtin(&model, &failure)) &&
             EXPECT_OK(gridlens_decoder_new(model, NULL, &decoder, &failure)) &&
             EXPECT_OK(gridlens_encoder_new(model, NULL, &encoder, &failure));
    for (size_t frame = 0; ok && frame < FRAMES; frame++) {
        gridlens_buffer packet = {NULL, 0}, attachment = {NULL, 0}, again = {NULL, 0};
        gridlens_reader_entry entry;
        gridlens_frame_info info;
        uint16_t pixels[SAMPLES];
        ok = EXPECT_OK(gridlens_reader_next(reader, &packet, &entry, sizeof entry, &failure)) &&
             EXPECT_OK(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, control, &failure)) &&
             EXPECT_OK(gridlens_decoder_pixels(decoder, pixels, sizeof pixels, 0, &failure)) &&
             EXPECT_OK(gridlens_decoder_attachment(decoder, &attachment, &failure)) &&
             expect_hash(hash_bytes(attachment.data, attachment.len), hash_bytes("calibration", attachment_lens[frame]),
                         "a frame has its attachment") &&
             EXPECT_OK(gridlens_encoder_attach(encoder, attachment.data, attachment.len, &failure)) &&
             EXPECT_OK(gridlens_encoder_encode(encoder, pixels, sizeof pixels, info.width, info.height, info.format, 0,
                                               info.time_ms, info.tag, info.tag_len, &again, control, &failure)) &&
             expect_hash(hash_bytes(again.data, again.len), hash_bytes(packet.data, packet.len),
                         "swapped bytes and strays are found again");
        for (size_t i = 0; ok && i < SAMPLES; i++)
            samples[frame][2 * i] = (uint8_t)pixels[i], samples[frame][2 * i + 1] = (uint8_t)(pixels[i] >> 8);
        gridlens_buffer_free(&again);
        gridlens_buffer_free(&attachment);
        gridlens_buffer_free(&packet);
    }
    expect_hash(hash_bytes(samples, samples ? FRAMES * sizeof *samples : 0), 0x745EE16E3D4BDB76u, "codec/extras16.glv");
    free(samples);
    gridlens_encoder_free(encoder);
    gridlens_decoder_free(decoder);
    gridlens_codec_free(model);
    gridlens_reader_free(reader);
    free(file.data);
}

void check_codec(gridlens_control *control) {
    golden_file file = golden_read("codec/site.model");
    gridlens_codec *model;
    if (EXPECT_OK(gridlens_codec_load(file.data, file.len, &model, &failure)))
        expect_hash(gridlens_codec_id(model), 0x8736238CE741B1B8u, "a codec model opens");
    gridlens_codec_free(model);
    free(file.data);
    for (size_t i = 0; i < sizeof recordings / sizeof *recordings; i++) check_archive(&recordings[i], control);
    check_extras(control);
    check_codec_streams(control);
}
