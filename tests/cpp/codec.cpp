#include "check.hpp"

constexpr std::uint32_t width = 32, height = 16;

template <class Sample>
static std::vector<Sample> picture(unsigned time, std::size_t n_samples = width * height) {
    std::vector<Sample> samples;
    for (unsigned i = 0; i < n_samples; i++)
        samples.push_back(static_cast<Sample>(100 + i % width + ((i + 977 * time) * (i + time) * 2654435761u >> 30)));
    return samples;
}

TEST(each_format_comes_back_as_it_went_in) {
    Codec model = Codec::load(Codec::builtin().save());
    Decoder decoder(model);
    EXPECT_REFUSED("", decoder.pixels<std::uint16_t>());

    auto thermal = picture<std::uint16_t>(0);
    auto packet = Encoder(model).encode(Frame::grey16(thermal, width, height), 5000, std::string("a\0b", 3));
    EXPECT(inspect(packet).tag_text() == std::string("a\0b", 3) && inspect(packet).model_id == model.id());
    EXPECT(decoder.decode(packet).time_ms == 5000 && decoder.pixels<std::uint16_t>() == thermal);
    EXPECT(decoder.dropped().rows() == height && decoder.dropped()(0, 0) == 0);
    EXPECT_REFUSED("bytes in a sample", decoder.pixels<std::uint8_t>());

    auto colour = picture<std::uint8_t>(0, 3 * 8 * 4);
    decoder.decode(Encoder(model).encode(Frame::rgb8(colour, 8, 4), 0));
    EXPECT(decoder.pixels<std::uint8_t>() == colour);
    EXPECT_REFUSED("bytes in a sample", decoder.pixels<std::uint16_t>());
    EXPECT_REFUSED("got 96, expected 32", Frame::grey8(colour, 8, 4));

    decoder.decode(Encoder(model).encode(Frame::grey8({1, 2, 9, 3, 4, 9}, 2, 2, 3), 0));
    std::vector<std::uint8_t> padded(8, 7);
    decoder.pixels_into(padded, 4);
    EXPECT(padded == std::vector<std::uint8_t>{1, 2, 7, 7, 3, 4, 7, 7});

    DecoderOptions small;
    small.max_pixels = 100;
    EXPECT_ERROR(limit_exceeded, "", Decoder(model, small).decode(packet));
    EXPECT_ERROR(cancelled, "", Encoder(model).encode(Frame::rgb8(colour, 8, 4), 0, {}, cancelled()));
}

TEST(a_lossy_stream_says_so_and_keeps_its_rmse) {
    EncoderOptions options;
    options.preset = GRIDLENS_CODEC_PRESET_BEST, options.max_rmse = 2;
    const auto samples = picture<std::uint8_t>(0);
    Decoder decoder(Codec::builtin());
    auto info = decoder.decode(Encoder(Codec::builtin(), options).encode(Frame::grey8(samples, width, height), 0));
    EXPECT(info.max_rmse == 2 && info.is_unbounded == 1 && info.max_error == 255 && info.preset == 1);
    const auto decoded = decoder.pixels<std::uint8_t>();
    int squares = 0;
    for (std::size_t i = 0; i < samples.size(); i++) squares += (samples[i] - decoded[i]) * (samples[i] - decoded[i]);
    EXPECT(squares > 0 && squares <= 4 * static_cast<int>(samples.size()) && Codec::builtin().preset() == -1);
    options.min_psnr_db = 40;
    EXPECT_REFUSED("both set", Encoder(Codec::builtin(), options));
}

TEST(an_attachment_goes_with_each_frame_until_it_is_changed) {
    Encoder encoder(Codec::builtin());
    Decoder decoder(Codec::builtin());
    const auto samples = picture<std::uint8_t>(0);
    auto next_attachment = [&] {
        decoder.decode(encoder.encode(Frame::grey8(samples, width, height), 0));
        return decoder.attachment();
    };
    const std::vector<std::uint8_t> calibration(300, 7);
    encoder.attach(calibration);
    EXPECT(next_attachment() == calibration);
    EXPECT(next_attachment() == calibration);
    encoder.attach(std::vector<std::uint8_t>());
    EXPECT(next_attachment().empty());
}

TEST(a_reader_steps_over_damage_to_the_next_key) {
    Encoder encoder(Codec::builtin());
    auto archive = Codec::builtin().archive_header();
    for (unsigned time = 0; time < 3; time++) {
        if (time == 2) encoder.request_key();
        auto packet = encoder.encode(Frame::grey8(picture<std::uint8_t>(time), width, height), time);
        if (time == 1) packet[packet.size() / 2] ^= 1;
        archive.insert(archive.end(), packet.begin(), packet.end());
    }
    Reader reader;
    reader.feed({archive.data(), 10});
    EXPECT(!reader.next());
    reader.feed({archive.data() + 10, archive.size() - 10});
    reader.finish();
    EXPECT(inspect(reader.next().value().packet).sequence == 0);
    auto last = reader.next().value();
    EXPECT(last.missing_frames == 1 && last.offset + last.packet.size() == archive.size());
    EXPECT(!reader.next() && reader.whole_bytes() == archive.size());

    Decoder decoder(reader.model());
    EXPECT(decoder.decode(last.packet).is_key && decoder.pixels<std::uint8_t>() == picture<std::uint8_t>(2));
}

TEST(a_model_is_fitted_and_measured_on_footage) {
    Footage footage;
    for (unsigned time = 0; time < 15; time++) footage.add(Frame::grey8(picture<std::uint8_t>(time), width, height));
    EXPECT_ERROR(bad_data, "2x2", footage.add(Frame::grey8({1, 2, 3, 4}, 2, 2)));
    footage.start_clip(Frame::grey8({1, 2, 3, 4}, 2, 2));

    CodecOptions brief;
    brief.steps = 2;
    Codec model = Codec::fit(footage, brief);
    EXPECT(model.id() != Codec::builtin().id() && std::isnan(model.gate_accuracy()));
    EncoderOptions lossy;
    lossy.max_error = 1;
    auto found = model.evaluate(footage, lossy);
    EXPECT(found.plain_bytes == 15 * width * height + 4 && found.largest_error == 1);
    auto trials = model.try_gate(footage, {0.01, 0.99});
    EXPECT(trials.size() == 2 && trials.at(0).dropped_share >= trials.at(1).dropped_share);
}
