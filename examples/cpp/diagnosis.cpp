// Diagnoses charging piles one at a time, as a station's controller would. Usage: diagnosis SAMPLE_FOLDER

#include "common.hpp"

static const std::vector<std::string> states = {"healthy", "worn contactor", "stuck lock", "failing rectifier"};
// The controller's own order of signals, which is not the training table's.
static const std::vector<std::string> signals = {"thdi_pct",     "thdv_pct",     "door_v",
                                                 "k1k2_drive_v", "lock_drive_v", "emergency_stop_v"};

// A product would load a model that `gridlens diagnose fit` wrote, with Diagnoser::load.
static gridlens::Diagnoser train(const Table& piles) {
    auto names = piles.names_after(1);
    names.resize(signals.size());
    std::vector<std::int32_t> labels;
    for (std::size_t row = 0; row < piles.rows(); row++) {
        auto state = std::find(states.begin(), states.end(), piles.cell(row, "state"));
        labels.push_back(static_cast<std::int32_t>(state - states.begin()));
    }
    gridlens::DiagnoserOptions options;
    options.preset = GRIDLENS_DIAGNOSER_PRESET_SINGLE;
    options.threshold = 0.3;  // A missed fault costs more than a false alarm.
    return gridlens::Diagnoser::fit(piles.numbers(names), names, labels, states, options);
}

// The signal that did most to bring about a verdict.
static std::size_t chief_signal(const gridlens::Diagnoser& model, gridlens::Span<const double> row, std::size_t state) {
    auto effects = model.explain({row, row.size()}, {static_cast<std::int32_t>(state)}).values;
    return static_cast<std::size_t>(std::max_element(effects.begin(), effects.end()) - effects.begin());
}

static void example(const std::string& folder) {
    constexpr std::size_t n_shown = 5;
    auto model = train(Table(folder + "/piles-train.csv")).bind(signals, states);

    Table piles(folder + "/piles-test.csv");
    auto readings = piles.numbers(signals);
    std::vector<double> probabilities(states.size());
    std::size_t n_right = 0, n_faults = 0, n_unknown = 0;
    for (std::size_t row = 0; row < readings.rows(); row++) {
        auto state = model.diagnose_row(readings.row(row), probabilities);
        if (!state) continue;
        n_unknown += model.strangeness_of_row(readings.row(row), probabilities) > 1;
        n_right += states[*state] == piles.cell(row, "state");
        if (state == model.healthy_class() || n_faults++ >= n_shown) continue;
        std::size_t chief = chief_signal(model, readings.row(row), *state);
        std::printf("%s  %-17s  p = %.3f  mostly from %s = %g\n", piles.cell(row, "pile").c_str(),
                    states[*state].c_str(), probabilities[*state], signals[chief].c_str(), readings(row, chief));
    }
    std::printf("%zu faults called among %zu simulated piles; %.1f %% of all verdicts are right\n", n_faults,
                piles.rows(), 100.0 * static_cast<double>(n_right) / static_cast<double>(piles.rows()));
    std::printf("%zu piles are unlike their class, and may have a fault that training never had\n", n_unknown);
}

int main(int argc, char** argv) { return run(argc, argv, example); }
