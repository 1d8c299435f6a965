#include "life.h"

enum { N_FRAMES = 3, GATE_FRAMES = 15, SIDE = 48 };

enum mode { LOSSLESS, GATED, LOSSY, BEST_LOSSY_AND_BOUNDED };

static void encode_and_decode(uint32_t width, uint32_t height, uint32_t format, enum mode mode) {
    HANDLE(codec, model);
    HANDLE(encoder, encoder);
    HANDLE(decoder, decoder);
    BUFFER(packet);
    BUFFER(attachment);
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.gate = mode == GATED, options.max_error = mode == GATED || mode == BEST_LOSSY_AND_BOUNDED ? 4 : 0;
    options.max_rmse = mode >= LOSSY ? 2 : 0, options.preset = mode == BEST_LOSSY_AND_BOUNDED;
    CALL(gridlens_codec_builtin(&model, &failure));
    CALL(gridlens_encoder_new(model, &options, &encoder, &failure));
    CALL(gridlens_decoder_new(model, NULL, &decoder, &failure));
    CALL(gridlens_encoder_attach(encoder, pixels, 100 * (size_t)height, &failure));
    for (size_t frame = 0; frame < N_FRAMES; frame++) {
        const uint8_t *source = pixels + 2 * frame;
        gridlens_frame_info info;
        gridlens_buffer_free(&packet);
        /* After a refusal the packet may be a key frame, but a lossless one must decode to the same pixels. */
        if (width <= SIDE && mode == LOSSLESS)
            CHANGE(gridlens_encoder_encode(encoder, source, N_NUMBERS / 2, width, height, format, 0, 0, pixels, 9, &packet,
                                           control, &failure));
        else
            CALL(gridlens_encoder_encode(encoder, source, N_NUMBERS - 8, width, height, format, 0, 0, NULL, 0, &packet,
                                         control,
                                         &failure));
        CALL(gridlens_packet_inspect(packet.data, packet.len, &info, sizeof info, &failure));
        CALL(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, control, &failure));
        CALL(gridlens_decoder_pixels(decoder, output, sizeof output, 0, &failure));
        result(output, info.frame_bytes);
        CALL(gridlens_decoder_dropped(decoder, (uint8_t *)output, sizeof output, &failure));
    }
    CALL(gridlens_decoder_attachment(decoder, &attachment, &failure));
    result(attachment.data, attachment.len);
}

LIFE(grey_frames) { encode_and_decode(SIDE, SIDE, GRIDLENS_PIXELS_GREY16, LOSSLESS); }
LIFE(colour_frames) { encode_and_decode(SIDE, SIDE, GRIDLENS_PIXELS_RGB8, LOSSLESS); }
LIFE(large_gated_frames) { encode_and_decode(640, 480, GRIDLENS_PIXELS_GREY8, GATED); }
LIFE(large_lossy_frames) { encode_and_decode(640, 160, GRIDLENS_PIXELS_GREY8, LOSSY); }
LIFE(frames_of_the_best_preset) { encode_and_decode(24, 16, GRIDLENS_PIXELS_RGB8, BEST_LOSSY_AND_BOUNDED); }
THREADED_LIFE(two_strips) { encode_and_decode(8, 520, GRIDLENS_PIXELS_GREY8, LOSSLESS); }
LIFE(wide_frames) { encode_and_decode(16384, 4, GRIDLENS_PIXELS_GREY16, LOSSLESS); }
LIFE(tall_frames) { encode_and_decode(SIDE + 1, 4096, GRIDLENS_PIXELS_GREY8, LOSSLESS); }

/* Even samples but for a few, at other places in each frame. */
LIFE(frames_with_strays) {
    HANDLE(codec, model);
    HANDLE(encoder, encoder);
    HANDLE(decoder, decoder);
    BUFFER(packet);
    CALL(gridlens_codec_builtin(&model, &failure));
    CALL(gridlens_encoder_new(model, NULL, &encoder, &failure));
    CALL(gridlens_decoder_new(model, NULL, &decoder, &failure));
    for (size_t frame = 0; frame < 2; frame++) {
        uint16_t samples[SIDE * SIDE];
        gridlens_frame_info info;
        for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) samples[i] = (uint16_t)(16 * pixels[i] + (i % 200 == frame));
        gridlens_buffer_free(&packet);
        CHANGE(gridlens_encoder_encode(encoder, samples, sizeof samples, SIDE, SIDE, GRIDLENS_PIXELS_GREY16, 0, 0, NULL, 0,
                                       &packet, control, &failure));
        CALL(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, control, &failure));
        CALL(gridlens_decoder_pixels(decoder, output, sizeof output, 0, &failure));
        result(output, info.frame_bytes);
    }
}

/* A key packet of format 1 and the one after it: 24x16 samples of 8-bit grey within 2, as release 1.0 wrote them. */
static const uint8_t format1_packets[] = {
    0xF7, 0xC1, 0x02, 0x55, 0x8C, 0x00, 0x00, 0x01, 0x30, 0x18, 0x10, 0x01, 0x02, 0x02, 0x01, 0x00, 0xD2, 0x0D, 0xE5,
    0x27, 0x74, 0xB9, 0x7C, 0x8D, 0x89, 0xF1, 0x9F, 0x04, 0x20, 0x01, 0x95, 0x31, 0x56, 0x3D, 0x81, 0xF5, 0x94, 0x79,
    0xC2, 0x85, 0x8D, 0x90, 0xAE, 0xC4, 0x3A, 0xF4, 0x67, 0x73, 0xBF, 0x3E, 0x4E, 0xFA, 0xCC, 0x91, 0x4B, 0x50, 0xC2,
    0x5C, 0x29, 0xF6, 0x6E, 0x16, 0x6B, 0x2E, 0x6C, 0xCF, 0x9A, 0x8F, 0x37, 0xA5, 0x8E, 0x84, 0x65, 0x56, 0x2B, 0xBE,
    0xCD, 0xF5, 0x13, 0xE7, 0xD4, 0x0D, 0xDD, 0xD4, 0x51, 0xC0, 0x0D, 0x84, 0xB3, 0x89, 0x0E, 0xFD, 0x1B, 0x6A, 0xF7,
    0xC1, 0x03, 0x11, 0x44, 0x01, 0x00, 0x01, 0x31, 0x0E, 0xFD, 0x1B, 0x6A, 0x70, 0xD8, 0x50, 0xC7, 0x11, 0x89, 0xD1,
    0x56, 0x0C, 0xB7, 0x71, 0x63, 0x27};
enum { FORMAT1_KEY_BYTES = 94 };

LIFE(packets_of_format_1) {
    HANDLE(codec, model);
    HANDLE(decoder, decoder);
    gridlens_frame_info info;
    CALL(gridlens_codec_builtin(&model, &failure));
    CALL(gridlens_decoder_new(model, NULL, &decoder, &failure));
    CHANGE(gridlens_decoder_decode(decoder, format1_packets, FORMAT1_KEY_BYTES, &info, sizeof info, control, &failure));
    CALL(gridlens_decoder_decode(decoder, format1_packets + FORMAT1_KEY_BYTES, sizeof format1_packets - FORMAT1_KEY_BYTES,
                                 &info, sizeof info, control, &failure));
    CALL(gridlens_decoder_pixels(decoder, output, sizeof output, 0, &failure));
    result(output, info.frame_bytes);
}

/* Returns the footage that it fitted `out` to. */
static const gridlens_footage *fit(uint32_t side, uint32_t gate_steps, gridlens_codec **out) {
    HANDLE(footage, footage);
    CALL(gridlens_footage_new(&footage, &failure));
    for (size_t frame = 0; frame < (gate_steps ? GATE_FRAMES : 1); frame++)
        CHANGE(gridlens_footage_add(footage, pixels + frame % 2, N_NUMBERS / 2, side, side, GRIDLENS_PIXELS_GREY8, 0,
                                    0, &failure));
    gridlens_codec_options options;
    gridlens_codec_options_init(&options, sizeof options);
    options.steps = 2, options.gate_steps = gate_steps;
    CALL(gridlens_codec_fit(footage, &options, out, control, &failure));
    return footage;
}

LIFE(an_archive_is_read) {
    HANDLE(codec, model);
    HANDLE(codec, found);
    HANDLE(encoder, encoder);
    HANDLE(reader, reader);
    BUFFER(header);
    BUFFER(packet);
    BUFFER(next);
    gridlens_reader_entry entry;
    /* An archive carries any model but the built-in one. */
    fit(16, 0, &model);
    CALL(gridlens_codec_archive_header(model, &header, &failure));
    CALL(gridlens_encoder_new(model, NULL, &encoder, &failure));
    CALL(gridlens_encoder_encode(encoder, pixels, N_NUMBERS, SIDE, SIDE, GRIDLENS_PIXELS_GREY8, 0, 0, NULL, 0, &packet,
                                 NULL,
                                 &failure));
    CALL(gridlens_reader_new(&reader, &failure));
    CHANGE(gridlens_reader_feed(reader, header.data, header.len, &failure));
    /* Noise between the header and the packet, which the reader must skip. */
    CHANGE(gridlens_reader_feed(reader, pixels, N_NUMBERS, &failure));
    CHANGE(gridlens_reader_feed(reader, packet.data, packet.len, &failure));
    CHANGE(gridlens_reader_finish(reader, &failure));
    CHANGE(gridlens_reader_next(reader, &next, &entry, sizeof entry, &failure));
    CALL(gridlens_reader_model(reader, &found, &failure));
    const uint64_t id = gridlens_codec_id(found);
    result(&id, sizeof id);
    result(next.data, next.len);
    result(&entry, sizeof entry);
}

static void fit_and_evaluate(uint32_t side, uint32_t gate_steps) {
    HANDLE(codec, fitted);
    HANDLE(codec, loaded);
    HANDLE(codec, retained);
    BUFFER(saved);
    const gridlens_footage *footage = fit(side, gate_steps, &fitted);
    CALL(gridlens_codec_save(fitted, &saved, &failure));
    CALL(gridlens_codec_load(saved.data, saved.len, &loaded, &failure));
    CALL(gridlens_codec_retain(loaded, &retained, &failure));
    gridlens_codec_evaluation found;
    gridlens_gate_trial trial;
    const double threshold = 0.5;
    CALL(gridlens_codec_evaluate(retained, footage, NULL, &found, sizeof found, control, &failure));
    if (gate_steps) CALL(gridlens_codec_try_gate(retained, footage, &threshold, 1, &trial, 1, sizeof trial, control,
                                                 &failure));
    result(saved.data, saved.len);
    result(&found, sizeof found);
}

LIFE(a_codec_and_its_gate_are_fitted) { fit_and_evaluate(16, 1); }
LIFE(a_codec_is_fitted_to_large_frames) { fit_and_evaluate(512, 0); }
