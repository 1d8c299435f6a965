// Compresses a simulated thermal camera into an archive, reads the archive back, and proves the bound.
// Usage: codec SAMPLE_FOLDER

#include "common.hpp"

constexpr std::uint32_t width = 160, height = 120;
using Frames = gridlens::Matrix<std::uint16_t>;

static std::vector<std::uint8_t> record(const Frames& frames, std::uint32_t max_error) {
    gridlens::EncoderOptions options;
    options.max_error = max_error;
    auto model = gridlens::Codec::builtin();
    gridlens::Encoder encoder(model, options);
    auto archive = model.archive_header();
    for (std::uint32_t second = 0; second < frames.rows(); second++) {
        auto packet = encoder.encode(gridlens::Frame::grey16(frames.row(second), width, height), second * 1000LL);
        archive.insert(archive.end(), packet.begin(), packet.end());
    }
    return archive;
}

static Frames play(const std::vector<std::uint8_t>& archive, std::size_t n_frames) {
    gridlens::Reader reader;
    reader.feed(archive);
    reader.finish();
    auto entry = reader.next();
    gridlens::Decoder decoder(reader.model());
    Frames frames(n_frames, width * height);
    for (std::size_t i = 0; i < n_frames; i++, entry = reader.next()) {
        if (!entry) throw std::runtime_error("the archive has lost frames");
        decoder.decode(entry->packet);
        decoder.pixels_into(frames.row(i));
    }
    return frames;
}

static void example(const std::string& folder) {
    std::string file = read_file(folder + "/codec/thermal.raw");
    gridlens::Bytes bytes(file);
    Frames frames(bytes.size() / 2 / (width * height), width * height);
    for (std::size_t i = 0; i < frames.values.size(); i++)
        frames.values[i] = static_cast<std::uint16_t>(bytes[2 * i] | bytes[2 * i + 1] << 8);

    std::printf("%zu simulated thermal frames of %ux%u, %zu bytes\n", frames.rows(), width, height, bytes.size());
    std::printf("bound     bytes  times smaller  largest error\n");
    for (int bound : {0, 2, 8}) {
        auto archive = record(frames, static_cast<std::uint32_t>(bound));
        auto decoded = play(archive, frames.rows());
        int largest = 0;
        for (std::size_t i = 0; i < frames.values.size(); i++)
            largest = std::max(largest, std::abs(decoded.values[i] - frames.values[i]));
        std::printf("%5d  %8zu  %13.1f  %13d\n", bound, archive.size(),
                    static_cast<double>(bytes.size()) / static_cast<double>(archive.size()), largest);
        if (largest > bound) throw std::runtime_error("the codec broke its bound");
    }
}

int main(int argc, char** argv) { return run(argc, argv, example); }
