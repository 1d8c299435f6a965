// Image compression: making, finding and decoding packets.

#ifndef GRIDLENS_PACKETS_HPP
#define GRIDLENS_PACKETS_HPP

#include <optional>

#include "codec.hpp"

namespace gridlens {

using DecoderOptions = Options<gridlens_decoder_options, gridlens_decoder_options_init>;

/// What a packet says of its frame.
struct FrameInfo : gridlens_frame_info {
    /// The tag that the encoder was given. Do not trust it as a file name.
    std::string tag_text() const { return std::string(tag, tag + tag_len); }
};

/// Checks one packet and describes it, without decoding it.
inline FrameInfo inspect(Bytes packet) {
    return detail::result<FrameInfo>(gridlens_packet_inspect, packet.data(), packet.size(), detail::out,
                                     sizeof(gridlens_frame_info));
}

/// One camera's stream of packets. Its first frame settles the size and format.
class Encoder : public Handle<gridlens_encoder, gridlens_encoder_free> {
public:
    using Handle::Handle;

    explicit Encoder(const Codec& model, const EncoderOptions& options = {})
        : Handle(detail::result<Native*>(gridlens_encoder_new, model.native(), &options, detail::out)) {}

    /// One packet, to send or to append to an archive. `tag` is any `GRIDLENS_TAG_BYTES` bytes or fewer.
    [[nodiscard]] std::vector<std::uint8_t> encode(const Frame& frame, std::int64_t time_ms, std::string_view tag = {},
                                                   Control* control = nullptr) {
        return detail::bytes(gridlens_encoder_encode, native(), frame.pixels_.data(), frame.pixels_.size(),
                             frame.width_, frame.height_, frame.format_, frame.stride_bytes_, time_ms,
                             Bytes(tag).data(), tag.size(), detail::out, detail::native(control));
    }

    /// Sets the bytes that go with every frame from now on, such as a calibration; none ends that.
    void attach(Bytes bytes) { detail::call(gridlens_encoder_attach, native(), bytes.data(), bytes.size()); }

    /// Makes the next frame a key frame, as when a receiver joins or has lost a packet.
    void request_key() { detail::call(gridlens_encoder_request_key, native()); }
};

/// Follows one stream of packets, from any key packet on.
class Decoder : public Handle<gridlens_decoder, gridlens_decoder_free> {
public:
    explicit Decoder(const Codec& model, const DecoderOptions& options = {})
        : Handle(detail::result<Native*>(gridlens_decoder_new, model.native(), &options, detail::out)) {}

    /// Decodes a key packet, or the one after the last. `pixels` then gives its frame.
    FrameInfo decode(Bytes packet, Control* control = nullptr) {
        return last_ = detail::result<FrameInfo>(gridlens_decoder_decode, native(), packet.data(), packet.size(),
                                                 detail::out, sizeof(gridlens_frame_info), detail::native(control));
    }

    /// The last decoded frame. `Sample` must be uint16_t for a 16-bit frame, and uint8_t for any other.
    template <class Sample>
    std::vector<Sample> pixels() const {
        std::vector<Sample> samples(last_.frame_bytes / sizeof(Sample));
        pixels_into(samples);
        return samples;
    }

    void pixels_into(Span<std::uint8_t> samples, std::size_t stride_bytes = 0) const { copy(samples, stride_bytes); }
    void pixels_into(Span<std::uint16_t> samples, std::size_t stride_bytes = 0) const { copy(samples, stride_bytes); }

    /// For each pixel of the last decoded frame, 1 if it was copied from the frame before, else 0.
    Matrix<std::uint8_t> dropped() const {
        Matrix<std::uint8_t> mask(last_.height, last_.width);
        detail::call(gridlens_decoder_dropped, native(), mask.values.data(), mask.values.size());
        return mask;
    }

    /// The bytes that `Encoder::attach` gave the last decoded frame.
    std::vector<std::uint8_t> attachment() const {
        return detail::bytes(gridlens_decoder_attachment, native(), detail::out);
    }

private:
    template <class Sample>
    void copy(Span<Sample> samples, std::size_t stride_bytes) const {
        if (last_.frame_bytes)
            detail::require_count("bytes in a sample", sizeof(Sample), last_.format == GRIDLENS_PIXELS_GREY16 ? 2 : 1);
        detail::call(gridlens_decoder_pixels, native(), samples.data(), samples.size() * sizeof(Sample), stride_bytes);
    }

    FrameInfo last_{};
};

/// Finds the whole packets in an archive or in the bytes from a link, and steps over damage.
class Reader : public Handle<gridlens_reader, gridlens_reader_free> {
public:
    /// A packet, with its place and the damage before it.
    struct Entry : gridlens_reader_entry {
        std::vector<std::uint8_t> packet;
    };

    using Handle::Handle;

    Reader() : Handle(detail::result<Native*>(gridlens_reader_new, detail::out)) {}

    /// Copies the next piece, of any size.
    void feed(Bytes piece) { detail::call(gridlens_reader_feed, native(), piece.data(), piece.size()); }

    /// Says that no more bytes will come. Call `next` again after it.
    void finish() { detail::call(gridlens_reader_finish, native()); }

    /// The next frame's packet; nothing when the bytes fed so far hold no more.
    std::optional<Entry> next() {
        Entry entry{};
        entry.packet =
            detail::bytes(gridlens_reader_next, native(), detail::out, &entry, sizeof(gridlens_reader_entry));
        if (entry.packet.empty()) return std::nullopt;
        return entry;
    }

    /// The model that the archive carries, or the built-in one. Ask once `next` has given the first packet.
    Codec model() const { return detail::make<Codec>(gridlens_reader_model, native(), detail::out); }

    /// Where the last whole packet so far ends.
    std::uint64_t whole_bytes() const { return gridlens_reader_whole_bytes(native()); }
};

}  // namespace gridlens

#endif
