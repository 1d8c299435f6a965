#include "life.h"

enum { N_FRAMES = 3, GATE_FRAMES = 15, SIDE = 48 };

static void encode_and_decode(uint32_t width, uint32_t height, uint32_t format, uint32_t gate) {
    HANDLE(codec, model);
    HANDLE(encoder, encoder);
    HANDLE(decoder, decoder);
    BUFFER(packet);
    BUFFER(attachment);
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.gate = gate, options.max_error = 4 * gate;
    CALL(gridlens_codec_builtin(&model, &failure));
    CALL(gridlens_encoder_new(model, &options, &encoder, &failure));
    CALL(gridlens_decoder_new(model, NULL, &decoder, &failure));
    CALL(gridlens_encoder_attach(encoder, pixels, 100 * (size_t)height, &failure));
    for (size_t frame = 0; frame < N_FRAMES; frame++) {
        const uint8_t *source = pixels + 2 * frame;
        gridlens_frame_info info;
        gridlens_buffer_free(&packet);
        /* After a refusal the packet may be a key frame, but a lossless one must decode to the same pixels. */
        if (width <= SIDE && !gate)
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

LIFE(grey_frames) { encode_and_decode(SIDE, SIDE, GRIDLENS_PIXELS_GREY16, 0); }
LIFE(colour_frames) { encode_and_decode(SIDE, SIDE, GRIDLENS_PIXELS_RGB8, 0); }
LIFE(large_gated_frames) { encode_and_decode(640, 480, GRIDLENS_PIXELS_GREY8, 1); }
THREADED_LIFE(two_tiles) { encode_and_decode(520, 8, GRIDLENS_PIXELS_GREY8, 0); }
LIFE(wide_frames) { encode_and_decode(16384, 4, GRIDLENS_PIXELS_GREY16, 0); }
LIFE(tall_frames) { encode_and_decode(SIDE + 1, 4096, GRIDLENS_PIXELS_GREY8, 0); }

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
