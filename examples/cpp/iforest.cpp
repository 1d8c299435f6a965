// Learns what ordinary transformer readings look like, then judges new ones as they arrive.
// Usage: iforest SAMPLE_FOLDER

#include "common.hpp"

static void example(const std::string& folder) {
    // Fit once, and keep the bytes. `gridlens iforest fit` writes the same ones.
    Table history(folder + "/iforest/history.csv");
    std::vector<std::string> names = {"volts", "amps", "oil_celsius", "power_factor", "thd_percent"};
    auto file = gridlens::Iforest::fit(history.numbers(names), names).save();

    // In service: load the bytes, and say in which order the columns will come.
    std::sort(names.begin(), names.end());
    auto forest = gridlens::Iforest::load(file).bind(names);

    Table today(folder + "/iforest/today.csv");
    auto readings = today.numbers(names);
    std::printf("%zu simulated readings; a score above %.3f is an anomaly\n", today.rows(), forest.threshold());
    std::printf("%-12s %-6s %-13s %-13s %s\n", "transformer", "score", "because", "of", "planted");
    for (std::size_t row = 0; row < readings.rows(); row++) {
        auto verdict = forest.judge_row(readings.row(row));
        if (!verdict.anomaly) continue;
        std::printf("%-12s %-6.3f %-13s %-13s %s\n", today.cell(row, "transformer_id").c_str(), verdict.score,
                    verdict.reason == GRIDLENS_IFOREST_REASON_OUT_OF_RANGE ? "out of range" : "high score",
                    names[static_cast<std::size_t>(verdict.column)].c_str(), today.cell(row, "planted").c_str());
    }
}

int main(int argc, char** argv) { return run(argc, argv, example); }
