// Image compression: frames, footage and models.

#ifndef GRIDLENS_CODEC_HPP
#define GRIDLENS_CODEC_HPP

#include "control.hpp"

namespace gridlens {

using CodecOptions = Options<gridlens_codec_options, gridlens_codec_options_init>;
using EncoderOptions = Options<gridlens_encoder_options, gridlens_encoder_options_init>;

/// A view of one image, in rows from the top. They start `stride_bytes` apart; 0 means that they have no padding.
class Frame {
public:
    static Frame grey8(Span<const std::uint8_t> samples, std::uint32_t width, std::uint32_t height,
                       std::size_t stride_bytes = 0) {
        return {samples, 1, width, height, GRIDLENS_PIXELS_GREY8, stride_bytes};
    }

    static Frame grey16(Span<const std::uint16_t> samples, std::uint32_t width, std::uint32_t height,
                        std::size_t stride_bytes = 0) {
        return {Bytes(samples.data(), 2 * samples.size()), 2, width, height, GRIDLENS_PIXELS_GREY16, stride_bytes};
    }

    static Frame rgb8(Span<const std::uint8_t> samples, std::uint32_t width, std::uint32_t height,
                      std::size_t stride_bytes = 0) {
        return {samples, 3, width, height, GRIDLENS_PIXELS_RGB8, stride_bytes};
    }

private:
    friend class Encoder;
    friend class Footage;

    Frame(Bytes pixels, std::size_t pixel_bytes, std::uint32_t width, std::uint32_t height, std::uint32_t format,
          std::size_t stride_bytes)
        : pixels_(pixels), width_(width), height_(height), format_(format), stride_bytes_(stride_bytes) {
        // C takes a longer buffer, but that is a sign of the wrong size or format, which would skew the picture.
        if (!stride_bytes) detail::require_count("bytes in the frame", pixels.size(), pixel_bytes * width * height);
    }

    Bytes pixels_;
    std::uint32_t width_, height_, format_;
    std::size_t stride_bytes_;
};

/// Copies of clips of consecutive frames, to fit or evaluate a model on.
class Footage : public Handle<gridlens_footage, gridlens_footage_free> {
public:
    using Handle::Handle;

    Footage() : Handle(detail::result<Native*>(gridlens_footage_new, detail::out)) {}

    /// Adds a frame to the last clip, whose size and format it must have, or starts the first.
    void add(const Frame& frame) { copy(frame, 0); }

    /// Adds a frame as the first of a new clip.
    void start_clip(const Frame& frame) { copy(frame, 1); }

private:
    void copy(const Frame& frame, std::uint32_t starts_clip) {
        detail::call(gridlens_footage_add, native(), frame.pixels_.data(), frame.pixels_.size(), frame.width_,
                     frame.height_, frame.format_, frame.stride_bytes_, starts_clip);
    }
};

/// The model that an encoder and its decoder must share.
class Codec : public Handle<gridlens_codec, gridlens_codec_free> {
public:
    using Evaluation = gridlens_codec_evaluation;
    using GateTrial = gridlens_gate_trial;

    using Handle::Handle;

    /// The general model that every gridlens has.
    static Codec builtin() { return detail::make<Codec>(gridlens_codec_builtin, detail::out); }

    /// A model for one site's cameras.
    static Codec fit(const Footage& footage, const CodecOptions& options = {}, Control* control = nullptr) {
        return detail::make<Codec>(gridlens_codec_fit, footage.native(), &options, detail::out,
                                   detail::native(control));
    }

    static Codec load(Bytes file) {
        return detail::make<Codec>(gridlens_codec_load, file.data(), file.size(), detail::out);
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_codec_save, native(), detail::out); }

    /// Another handle to the same model.
    Codec share() const { return detail::make<Codec>(gridlens_codec_retain, native(), detail::out); }

    /// The hash by which key packets name this model.
    std::uint64_t id() const { return gridlens_codec_id(native()); }

    /// The `GRIDLENS_CODEC_PRESET_` that the model was fitted for, or -1 if it has no starting weights of its own.
    std::int32_t preset() const { return gridlens_codec_preset(native()); }

    /// The share of held-out blocks that the model's own gate judged rightly; NaN if it uses the built-in gate.
    double gate_accuracy() const { return gridlens_codec_gate_accuracy(native()); }

    /// The bytes that start an archive; the rest of it is packets, end to end.
    std::vector<std::uint8_t> archive_header() const {
        return detail::bytes(gridlens_codec_archive_header, native(), detail::out);
    }

    /// Encodes and decodes all of `footage`, and measures the result.
    Evaluation evaluate(const Footage& footage, const EncoderOptions& options = {}, Control* control = nullptr) const {
        return detail::result<Evaluation>(gridlens_codec_evaluate, native(), footage.native(), &options, detail::out,
                                          sizeof(Evaluation), detail::native(control));
    }

    /// Tries the gate at each threshold. `footage` needs a clip of 15 frames or more.
    std::vector<GateTrial> try_gate(const Footage& footage, Span<const double> thresholds,
                                    Control* control = nullptr) const {
        std::vector<GateTrial> trials(thresholds.size());
        detail::call(gridlens_codec_try_gate, native(), footage.native(), thresholds.data(), thresholds.size(),
                     trials.data(), trials.size(), sizeof(GateTrial), detail::native(control));
        return trials;
    }
};

}  // namespace gridlens

#endif
