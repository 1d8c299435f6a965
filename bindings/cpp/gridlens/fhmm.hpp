// Disaggregation: models, and decoding a series.

#ifndef GRIDLENS_FHMM_HPP
#define GRIDLENS_FHMM_HPP

#include <chrono>
#include <optional>

#include "control.hpp"
#include "resample.hpp"

namespace gridlens {

/// How to fit a disaggregation model. Each list may stay empty.
struct FhmmOptions : Options<gridlens_fhmm_options, gridlens_fhmm_options_init> {
    /// The rows of each home, when several lie one after another.
    std::vector<std::size_t> home_lengths;
    /// Each appliance's number of power levels, off included; 0 lets the data decide.
    std::vector<std::uint32_t> states;
    /// The power from which each appliance counts as on; NaN lets the data decide.
    std::vector<double> on_watts;
    /// When each home's first sample starts, in Unix milliseconds. The model then uses the time of day.
    std::vector<std::int64_t> starts_ms;
};

/// What a meter knows beside its mains. It does not copy the values.
struct MeterInputs {
    /// When the first sample starts, in Unix milliseconds.
    std::optional<std::int64_t> start_ms;
    /// For each sample in turn, a value for each of the model's inputs.
    Span<const double> values = {};
};

/// One period of a bill, with the energy of each appliance in it.
struct Bill : gridlens_fhmm_bill {
    std::vector<gridlens_fhmm_kwh> appliances;
};

/// A row for each sample and a column for each appliance.
struct Estimates {
    Estimates(std::size_t n_samples, std::size_t n_appliances)
        : watts(n_samples, n_appliances), states(n_samples, n_appliances), on_probability(n_samples, n_appliances) {}

    Matrix<double> watts;
    /// Positions in `Fhmm::state_watts`, or `GRIDLENS_FHMM_MISSING_STATE`.
    Matrix<std::uint8_t> states;
    Matrix<double> on_probability;
};

/// A model that splits the power at a mains meter into that of each appliance.
class Fhmm : public Handle<gridlens_fhmm, gridlens_fhmm_free> {
public:
    using Appliance = gridlens_fhmm_appliance;
    using Run = gridlens_fhmm_run;
    using Score = gridlens_fhmm_scores;
    using Means = gridlens_fhmm_means;
    using Usage = gridlens_fhmm_usage;

    /// A billing period, in Unix milliseconds.
    struct Period {
        std::int64_t start_ms, end_ms;
    };

    struct Breakdown {
        gridlens_fhmm_mains_usage mains;
        std::vector<Usage> appliances;
    };

    /// A hidden Markov chain that was trained elsewhere. `transitions` has a row for each state that is left.
    struct Chain {
        std::vector<double> means, variances, initial, transitions;
    };

    struct Details : Estimates {
        using Estimates::Estimates;
        /// How well the model fits, in nats for a step of mains.
        double log_likelihood = 0;
    };

    /// The meters' rows one after another, and how well the model fits each meter.
    struct Fleet {
        Matrix<double> watts;
        std::vector<double> log_likelihoods;
    };

    using Handle::Handle;

    /// Learns from sub-meters: a row for each sample of `mains`, and a column for each of `names`.
    static Fhmm fit(Span<const double> mains, Rows submeters, const Names& names, std::chrono::milliseconds period,
                    const FhmmOptions& options = {}, Control* control = nullptr) {
        return fitted(mains, submeters, names, nullptr, {}, period, options, control);
    }

    /// As `fit`, with what else the meter knows: a row for each sample, and a column for each of `input_names`.
    static Fhmm fit_inputs(Span<const double> mains, Rows submeters, const Names& names, Rows inputs,
                           const Names& input_names, std::chrono::milliseconds period, const FhmmOptions& options = {},
                           Control* control = nullptr) {
        detail::require_count("rows of inputs, one for each sample of mains", inputs.rows(), mains.size());
        detail::require_count("names, one for each input", input_names.size(), inputs.columns());
        return fitted(mains, submeters, names, inputs.data(), input_names, period, options, control);
    }

    /// A level model from a chain for each of `names`, and perhaps one more for the load that has no sub-meter.
    static Fhmm from_chains(Span<const Chain> chains, const Names& names, std::chrono::milliseconds period) {
        Chain all;
        std::vector<std::uint32_t> state_counts;
        for (const Chain& chain : chains) {
            std::size_t n = chain.means.size();
            detail::require_count("a chain's variances", chain.variances.size(), n);
            detail::require_count("a chain's initial probabilities", chain.initial.size(), n);
            detail::require_count("a chain's transitions", chain.transitions.size(), n * n);
            state_counts.push_back(static_cast<std::uint32_t>(n));
            for (auto field : {&Chain::means, &Chain::variances, &Chain::initial, &Chain::transitions})
                detail::append(all.*field, chain.*field);
        }
        return detail::make<Fhmm>(gridlens_fhmm_from_chains, names.data(), names.size(), period.count(),
                                  state_counts.data(), state_counts.size(), all.means.data(), all.variances.data(),
                                  all.initial.data(), all.means.size(), all.transitions.data(), all.transitions.size(),
                                  detail::out);
    }

    static Fhmm load(Bytes file) {
        return detail::make<Fhmm>(gridlens_fhmm_load, file.data(), file.size(), detail::out);
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_fhmm_save, native(), detail::out); }

    /// Another handle to the same model.
    Fhmm share() const { return detail::make<Fhmm>(gridlens_fhmm_retain, native(), detail::out); }

    /// A model whose results have a column for each of `names`: some of its appliances, or all of them and more. The
    /// extra columns are NaN.
    [[nodiscard]] Fhmm bind(const Names& names) const {
        return detail::make<Fhmm>(gridlens_fhmm_bind, native(), names.data(), names.size(), detail::out);
    }

    /// A model for another home, from two days or more of its mains alone.
    [[nodiscard]] Fhmm adapt(Span<const double> mains, std::chrono::milliseconds period,
                             Control* control = nullptr) const {
        return detail::make<Fhmm>(gridlens_fhmm_adapt, native(), mains.data(), mains.size(), period.count(),
                                  detail::out, detail::native(control));
    }

    /// Only what an adapted model differs by from the one that was trained.
    std::vector<std::uint8_t> save_adaptation() const {
        return detail::bytes(gridlens_fhmm_save_adaptation, native(), detail::out);
    }

    /// A meter's model, from this shared one and what `save_adaptation` gave.
    [[nodiscard]] Fhmm load_adaptation(Bytes file) const {
        return detail::make<Fhmm>(gridlens_fhmm_load_adaptation, native(), file.data(), file.size(), detail::out);
    }

    /// Each appliance's power in the home that the model was adapted to, over its trained power.
    std::vector<double> scales() const {
        std::vector<double> all(appliance_count());
        detail::call(gridlens_fhmm_scales, native(), all.data(), all.size());
        return all;
    }

    /// A model that takes error codes and spikes for real readings, and does not doubt the unit of mains.
    [[nodiscard]] Fhmm keep_readings() const {
        return detail::make<Fhmm>(gridlens_fhmm_keep_readings, native(), detail::out);
    }

    /// Finds the samples of `mains` that decoding takes for missing.
    Impossible screen(Span<const double> mains) const {
        Impossible found{std::vector<std::uint8_t>(mains.size())};
        detail::call(gridlens_fhmm_screen, native(), mains.data(), mains.size(), found.flags.data(), found.flags.size(),
                     &found.count);
        return found;
    }

    /// The impossible readings that `fit` or `adapt` left out; 0 for a model that was loaded.
    std::size_t impossible_count() const { return gridlens_fhmm_impossible_count(native()); }

    /// A `GRIDLENS_FHMM_METHOD_` constant.
    std::uint32_t method() const { return gridlens_fhmm_method(native()); }
    std::chrono::milliseconds period() const { return std::chrono::milliseconds(gridlens_fhmm_period_ms(native())); }
    std::size_t appliance_count() const { return gridlens_fhmm_appliance_count(native()); }
    std::vector<std::string> appliance_names() const { return detail::names(gridlens_fhmm_appliance_name, native()); }

    /// The inputs that it needs beside mains.
    std::vector<std::string> input_names() const { return detail::names(gridlens_fhmm_input_name, native()); }
    std::size_t input_count() const { return gridlens_fhmm_input_count(native()); }
    /// Whether it was trained on mains that exports.
    bool exports() const { return gridlens_fhmm_exports(native()) != 0; }

    std::vector<Appliance> appliances() const {
        return detail::records<Appliance>(appliance_count(), gridlens_fhmm_appliances, native());
    }

    /// The power of each of an appliance's states.
    std::vector<double> state_watts(std::size_t appliance) const {
        // The library refuses a position past the end.
        std::vector<double> watts(appliance < appliance_count() ? appliances()[appliance].n_states : 0);
        detail::call(gridlens_fhmm_state_watts, native(), appliance, watts.data(), watts.size());
        return watts;
    }

    /// Splits mains into a column for each appliance. `period` is that of the samples, and must be the model's.
    Matrix<double> decode(Span<const double> mains, std::chrono::milliseconds period,
                          Control* control = nullptr) const {
        Matrix<double> watts(mains.size(), appliance_count());
        decode_into(mains, period, watts.values, control);
        return watts;
    }

    void decode_into(Span<const double> mains, std::chrono::milliseconds period, Span<double> watts,
                     Control* control = nullptr) const {
        detail::call(gridlens_fhmm_decode, native(), mains.data(), mains.size(), period.count(), watts.data(),
                     watts.size(), detail::native(control));
    }

    /// As `decode`, with states, probabilities and the likelihood.
    Details decode_details(Span<const double> mains, std::chrono::milliseconds period,
                           Control* control = nullptr) const {
        Details details(mains.size(), appliance_count());
        std::size_t cells = details.watts.values.size();
        detail::call(gridlens_fhmm_decode_details, native(), mains.data(), mains.size(), period.count(),
                     details.watts.values.data(), cells, details.states.values.data(), cells,
                     details.on_probability.values.data(), cells, &details.log_likelihood, detail::native(control));
        return details;
    }

    /// As `decode_details`, with what else the meter knows.
    Details decode_inputs(Span<const double> mains, const MeterInputs& inputs, std::chrono::milliseconds period,
                          Control* control = nullptr) const {
        Details details(mains.size(), appliance_count());
        std::size_t cells = details.watts.values.size();
        detail::call(gridlens_fhmm_decode_inputs, native(), mains.data(), values_of(inputs, mains.size()), mains.size(),
                     input_count(), inputs.start_ms.value_or(INT64_MIN), period.count(), details.watts.values.data(),
                     cells, details.states.values.data(), cells, details.on_probability.values.data(), cells,
                     &details.log_likelihood, detail::native(control));
        return details;
    }

    /// Each appliance's energy in each of `periods`, with a 90 % interval. `inputs` must give the time.
    std::vector<Bill> energy(Span<const double> mains, const MeterInputs& inputs, std::chrono::milliseconds period,
                             Span<const Period> periods, Control* control = nullptr) const {
        std::vector<std::int64_t> edges;
        for (const Period& own : periods) edges.insert(edges.end(), {own.start_ms, own.end_ms});
        std::vector<gridlens_fhmm_bill> heads(periods.size());
        Matrix<gridlens_fhmm_kwh> energies(periods.size(), appliance_count());
        detail::call(gridlens_fhmm_energy, native(), mains.data(), values_of(inputs, mains.size()), mains.size(),
                     input_count(), inputs.start_ms.value_or(INT64_MIN), period.count(), edges.data(), periods.size(),
                     heads.data(), heads.size(), sizeof(gridlens_fhmm_bill), energies.values.data(),
                     energies.values.size(), sizeof(gridlens_fhmm_kwh), detail::native(control));
        std::vector<Bill> bills;
        bills.reserve(heads.size());
        for (std::size_t row = 0; row < heads.size(); row++) {
            const gridlens_fhmm_kwh* first = &energies(row, 0);
            bills.push_back({heads[row], {first, first + energies.columns}});
        }
        return bills;
    }

    /// Decodes many meters, whose samples lie one after another in `mains`.
    ///
    /// `adaptations` is empty, or has for each meter what `save_adaptation` gave, or no bytes.
    Fleet decode_fleet(Span<const double> mains, std::chrono::milliseconds period,
                       Span<const std::size_t> meter_lengths, Span<const std::vector<std::uint8_t>> adaptations = {},
                       Control* control = nullptr) const {
        std::vector<std::uint8_t> files;
        std::vector<std::size_t> file_lengths;
        for (const auto& file : adaptations) {
            detail::append(files, file);
            file_lengths.push_back(file.size());
        }
        std::size_t n_meters = meter_lengths.size();
        Fleet fleet{{mains.size(), appliance_count()}, std::vector<double>(n_meters)};
        detail::call(gridlens_fhmm_decode_fleet, native(), mains.data(), mains.size(), period.count(),
                     meter_lengths.data(), n_meters, files.data(), files.size(),
                     detail::or_null("adaptations, one for each meter", file_lengths, n_meters),
                     fleet.watts.values.data(), fleet.watts.values.size(), fleet.log_likelihoods.data(), n_meters,
                     detail::native(control));
        return fleet;
    }

    /// The uses of each appliance in decoded `watts`, by appliance and then by time.
    std::vector<Run> runs(Rows watts) const {
        detail::require_count("columns of watts, one for each appliance", watts.columns(), appliance_count());
        return detail::list<Run>(gridlens_fhmm_runs, native(), watts.data(), watts.rows());
    }

    /// Each appliance's errors in decoded `watts`, against its sub-meter in `truth`.
    std::vector<Score> evaluate(Rows truth, Rows watts) const {
        detail::require_count("columns of truth, one for each appliance", truth.columns(), appliance_count());
        detail::require_count("columns of watts, one for each appliance", watts.columns(), appliance_count());
        detail::require_count("rows of watts, one for each row of truth", watts.rows(), truth.rows());
        return detail::records<Score>(appliance_count(), gridlens_fhmm_evaluate, native(), truth.data(), watts.data(),
                                      watts.rows());
    }

    /// The means of scores from `evaluate`, of one home or several, over the appliances that were on for 20 minutes.
    Means mean_scores(Span<const Score> scores) const {
        return detail::result<Means>(gridlens_fhmm_mean_scores, native(), scores.data(), scores.size(), sizeof(Score),
                                     detail::out, sizeof(Means));
    }

    /// Where the energy of `mains` went, by `watts` that were decoded or come from sub-meters.
    Breakdown breakdown(Span<const double> mains, Rows watts) const {
        detail::require_count("columns of watts, one for each appliance", watts.columns(), appliance_count());
        detail::require_count("rows of watts, one for each sample of mains", watts.rows(), mains.size());
        Breakdown found{};
        found.appliances = detail::records<Usage>(appliance_count(), gridlens_fhmm_breakdown, native(), mains.data(),
                                                  watts.data(), mains.size(), &found.mains, sizeof found.mains);
        return found;
    }

private:
    static Fhmm fitted(Span<const double> mains, Rows submeters, const Names& names, const double* inputs,
                       const Names& input_names, std::chrono::milliseconds period, const FhmmOptions& options,
                       Control* control) {
        detail::require_count("rows of sub-meters, one for each sample of mains", submeters.rows(), mains.size());
        detail::require_count("names, one for each sub-meter", names.size(), submeters.columns());
        const auto& lengths = options.home_lengths;
        auto starts_ms =
            detail::or_null("starts_ms, one for each home", options.starts_ms, lengths.empty() ? 1 : lengths.size());
        auto states = detail::or_null("states, one for each appliance", options.states, names.size());
        auto on_watts = detail::or_null("on_watts, one for each appliance", options.on_watts, names.size());
        if (!inputs && !starts_ms)
            return detail::make<Fhmm>(gridlens_fhmm_fit, mains.data(), submeters.data(), mains.size(), names.size(),
                                      names.data(), period.count(), lengths.data(), lengths.size(), states, on_watts,
                                      &options, detail::out, detail::native(control));
        return detail::make<Fhmm>(gridlens_fhmm_fit_inputs, mains.data(), submeters.data(), inputs, mains.size(),
                                  names.size(), names.data(), input_names.size(), input_names.data(), period.count(),
                                  lengths.data(), lengths.size(), starts_ms, states, on_watts, &options, detail::out,
                                  detail::native(control));
    }

    const double* values_of(const MeterInputs& inputs, std::size_t n_samples) const {
        detail::require_count("values of the model's inputs", inputs.values.size(), n_samples * input_count());
        return inputs.values.data();
    }
};

}  // namespace gridlens

#endif
