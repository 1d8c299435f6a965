/* Compresses a simulated thermal camera into an archive, reads the archive back, and proves the bound. */
#include "common.h"

enum { WIDTH = 160, HEIGHT = 120, PIXELS = WIDTH * HEIGHT, FRAME_MS = 1000 };

static void append(FILE *archive, gridlens_buffer *bytes) {
    if (fwrite(bytes->data, 1, bytes->len, archive) != bytes->len) stop("fwrite", "the archive cannot be written");
    gridlens_buffer_free(bytes);
}

static void record(const gridlens_codec *model, const uint16_t *frames, size_t n_frames, uint32_t max_error,
                   FILE *archive) {
    gridlens_encoder_options options;
    gridlens_encoder_options_init(&options, sizeof options);
    options.max_error = max_error;
    gridlens_encoder *encoder;
    gridlens_buffer bytes;
    CHECK(gridlens_encoder_new(model, &options, &encoder, &error));
    CHECK(gridlens_codec_archive_header(model, &bytes, &error));
    append(archive, &bytes);
    for (size_t i = 0; i < n_frames; i++) {
        CHECK(gridlens_encoder_encode(encoder, frames + i * PIXELS, PIXELS * sizeof *frames, WIDTH, HEIGHT,
                                      GRIDLENS_PIXELS_GREY16, 0, (int64_t)i * FRAME_MS, NULL, 0, &bytes, NULL, &error));
        append(archive, &bytes);
    }
    gridlens_encoder_free(encoder);
}

/* The largest difference between the archive and the frames. */
static int largest_error(const gridlens_codec *model, const uint16_t *frames, size_t n_frames, FILE *archive) {
    static uint16_t decoded[PIXELS];
    gridlens_reader *reader;
    gridlens_decoder *decoder;
    CHECK(gridlens_reader_new(&reader, &error));
    CHECK(gridlens_decoder_new(model, NULL, &decoder, &error));
    size_t n_decoded = 0, len;
    int largest = 0;
    do {
        uint8_t piece[4096];
        len = fread(piece, 1, sizeof piece, archive);
        CHECK(len ? gridlens_reader_feed(reader, piece, len, &error) : gridlens_reader_finish(reader, &error));
        for (;; n_decoded++) {
            gridlens_buffer packet;
            gridlens_reader_entry entry;
            gridlens_frame_info info;
            CHECK(gridlens_reader_next(reader, &packet, &entry, sizeof entry, &error));
            if (!packet.len) break;
            CHECK(gridlens_decoder_decode(decoder, packet.data, packet.len, &info, sizeof info, NULL, &error));
            CHECK(gridlens_decoder_pixels(decoder, decoded, sizeof decoded, 0, &error));
            gridlens_buffer_free(&packet);
            for (size_t i = 0; i < PIXELS; i++) {
                int difference = abs(decoded[i] - frames[info.sequence * PIXELS + i]);
                if (difference > largest) largest = difference;
            }
        }
    } while (len);
    if (n_decoded != n_frames) stop("the archive", "has lost frames");
    gridlens_decoder_free(decoder);
    gridlens_reader_free(reader);
    return largest;
}

int main(int argc, char **argv) {
    if (argc != 2) stop("usage", "codec SAMPLE_FOLDER");
    size_t len;
    unsigned char *file = (unsigned char *)read_file(argv[1], "codec/thermal.raw", &len);
    size_t n_frames = len / 2 / PIXELS;
    uint16_t *frames = allocate(len / 2, sizeof *frames);
    for (size_t i = 0; i < len / 2; i++) frames[i] = (uint16_t)(file[2 * i] | file[2 * i + 1] << 8);
    free(file);

    gridlens_codec *model;
    CHECK(gridlens_codec_builtin(&model, &error));
    printf("%zu simulated thermal frames of %dx%d, %zu bytes\n", n_frames, WIDTH, HEIGHT, len);
    printf("bound     bytes  times smaller  largest error\n");
    const int bounds[] = {0, 2, 8};
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++) {
        FILE *archive = tmpfile();
        if (!archive) stop("tmpfile", "no temporary file can be made");
        record(model, frames, n_frames, (uint32_t)bounds[i], archive);
        long bytes = ftell(archive);
        rewind(archive);
        int largest = largest_error(model, frames, n_frames, archive);
        fclose(archive);
        printf("%5d  %8ld  %13.1f  %13d\n", bounds[i], bytes, (double)len / (double)bytes, largest);
        if (largest > bounds[i]) stop("the codec", "broke its bound");
    }
    gridlens_codec_free(model);
    free(frames);
    return 0;
}
