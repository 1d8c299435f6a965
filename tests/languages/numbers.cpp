// numbers.c, through the C++ binding: the two must print the same lines. Usage: numbers GOLDEN_FOLDER

#include <cinttypes>
#include <cmath>
#include <cstring>

#include "../../examples/cpp/common.hpp"

using namespace std::chrono_literals;

namespace {

class Generator {
public:
    /// A whole number below `n`.
    int operator()(std::uint64_t n) {
        state_ = state_ * 6364136223846793005u + 1442695040888963407u;
        return static_cast<int>((state_ >> 33) % n);
    }

private:
    std::uint64_t state_ = 1;
};

void print_bytes(const char* label, const std::vector<std::uint8_t>& bytes) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
    std::printf("%s %016" PRIx64 "\n", label, hash);
}

template <class Number>
void print_numbers(const char* label, const std::vector<Number>& numbers) {
    std::vector<std::uint8_t> bytes;
    for (double number : numbers) {
        std::uint64_t bits = UINT64_MAX;
        if (!std::isnan(number)) std::memcpy(&bits, &number, sizeof bits);
        for (int shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<std::uint8_t>(bits >> shift));
    }
    print_bytes(label, bytes);
}

void resample() {
    Generator draw;
    std::vector<std::int64_t> times_ms;
    std::vector<double> values;
    for (int i = 0; i < 200; i++) {
        times_ms.push_back(17000 * i + draw(5000));
        values.push_back(draw(3000));
    }
    print_numbers("resample", gridlens::resample(times_ms, values, 0, 1min, 60));
}

void fhmm() {
    Generator draw;
    std::vector<double> mains(3000);
    gridlens::Matrix<double> submeters(mains.size(), 2), live(mains.size(), 2);
    for (std::size_t i = 0; i < mains.size(); i++) {
        submeters(i, 0) = i % 47 < 19 ? 120 + draw(8) : 0;
        submeters(i, 1) = i % 83 < 4 ? 2000 + draw(64) : 0;
        mains[i] = submeters(i, 0) + submeters(i, 1) + 60 + draw(8);
    }
    gridlens::FhmmOptions options;
    options.method = GRIDLENS_FHMM_METHOD_EDGES;
    auto file = gridlens::Fhmm::fit(mains, submeters, {"fridge", "kettle"}, 1min, options).save();
    print_bytes("fhmm.fit", file);

    auto model = gridlens::Fhmm::load(file);
    mains[100] = NAN;
    print_numbers("fhmm.decode", model.decode(mains, 1min).values);

    gridlens::FhmmStream stream(model);
    for (std::size_t i = 0; i < mains.size(); i++) {
        stream.push(static_cast<std::int64_t>(i) * 60000, mains[i]);
        stream.live_into(live.row(i));
    }
    print_numbers("fhmm.live", live.values);
}

void iforest(const std::string& golden) {
    Generator draw;
    const int least[] = {218, 1, 22};
    gridlens::Matrix<double> rows(300, 3);
    for (std::size_t i = 0; i < rows.values.size(); i++)
        rows.values[i] = i % 41 == 40 ? NAN : least[i % 3] + draw(256) / 8.0;
    auto forest = gridlens::Iforest::load(read_file(golden + "/iforest/forest.model"));
    print_numbers("iforest.score", forest.score(rows));
    print_numbers("iforest.explain", forest.explain(rows).values);
}

void monitor() {
    constexpr std::size_t healthy = 300, columns = 3;
    Generator draw;
    std::vector<std::int64_t> times_ms;
    std::vector<double> values, judged;
    for (std::size_t i = 0; i < 400; i++) {
        int load = draw(64);
        times_ms.push_back(60000 * static_cast<std::int64_t>(i));
        for (std::size_t j = 0; j < columns; j++) values.push_back(load + draw(32) / 8.0 + (i >= healthy && j == 1 ? 20 : 0));
    }
    std::vector<double> history(values.begin(), values.begin() + healthy * columns);
    auto model = gridlens::Monitor::fit({times_ms.data(), healthy}, {history, columns});
    print_bytes("monitor.fit", model.save());
    for (const auto& verdict : model.run(times_ms, {values, columns}))
        judged.insert(judged.end(), {verdict.score, verdict.expected, static_cast<double>(verdict.reason)});
    print_numbers("monitor.run", judged);
}

void profile() {
    Generator draw;
    gridlens::Panel panel;
    panel.add_order(gridlens::every_site, 20210210, 20210210, 0.5);
    for (int site = 0; site < 12; site++) {
        std::vector<std::int64_t> times_ms;
        std::vector<double> kw;
        for (int hour = 0; hour < 42 * 24; hour++) {
            int day = hour / 24;
            bool busy = day % 7 < 5 && hour % 24 >= 8 && hour % 24 < 20;
            times_ms.push_back(1609718400000 + hour * std::int64_t{3600000});
            kw.push_back(((busy ? 200 : 40) + draw(16)) * (day == 37 ? 1 + site % 4 : 4) / 4.0);
        }
        std::string id(1, static_cast<char>('a' + site));
        panel.add_site(id, "steel", "north", 300);
        panel.add_load(id, times_ms, kw, 1h);
    }

    std::vector<double> graded, saved, scored;
    for (const auto& row : panel.response(20210210, 20210210).rows()) {
        graded.insert(graded.end(), {static_cast<double>(row.grade), row.cut, row.baseline_kw});
        saved.insert(saved.end(), {row.saved_kwh, row.saved_low_kwh, row.saved_high_kwh});
    }
    print_numbers("profile.response", graded);
    print_numbers("profile.savings", saved);
    for (const auto& row : panel.abnormal(20210208, 20210208).rows())
        scored.insert(scored.end(), {static_cast<double>(row.reason), row.score, row.peer_correlation});
    print_numbers("profile.abnormal", scored);
}

void diagnosis(const std::string& golden) {
    Generator draw;
    gridlens::Matrix<double> rows(100, 6);
    for (std::size_t i = 0; i < rows.values.size(); i++)
        rows.values[i] = i % 6 < 4 ? 11 + draw(64) / 32.0 : draw(64) / 4.0;
    auto model = gridlens::Diagnoser::load(read_file(golden + "/diagnosis/stack.model"));
    auto probabilities = model.predict(rows);
    print_numbers("diagnosis.predict", probabilities.values);
    print_numbers("diagnosis.decide", model.decide(probabilities));
}

void codec() {
    constexpr int width = 48, height = 32;
    Generator draw;
    gridlens::EncoderOptions options;
    options.max_error = 2;
    auto model = gridlens::Codec::builtin();
    gridlens::Encoder encoder(model, options);
    gridlens::Decoder decoder(model);
    for (int frame = 0; frame < 3; frame++) {
        std::vector<std::uint16_t> pixels;
        pixels.reserve(width * height);
        for (int i = 0; i < width * height; i++)
            pixels.push_back(static_cast<std::uint16_t>(3000 + 5 * (i % width) + i / width * frame + draw(8)));
        auto packet = encoder.encode(gridlens::Frame::grey16(pixels, width, height), 1000 * frame);
        print_bytes("codec.packet", packet);
        decoder.decode(packet);
        print_numbers("codec.pixels", decoder.pixels<std::uint16_t>());
    }
}

void every_job(const std::string& golden) {
    resample();
    fhmm();
    iforest(golden);
    monitor();
    profile();
    diagnosis(golden);
    codec();
}

}  // namespace

int main(int argc, char** argv) { return run(argc, argv, every_job); }
