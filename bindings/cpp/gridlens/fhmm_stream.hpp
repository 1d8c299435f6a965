// Disaggregation: decoding readings as they come.

#ifndef GRIDLENS_FHMM_STREAM_HPP
#define GRIDLENS_FHMM_STREAM_HPP

#include <optional>

#include "fhmm.hpp"
#include "resample.hpp"

namespace gridlens {

using FhmmStreamOptions = Options<gridlens_fhmm_stream_options, gridlens_fhmm_stream_options_init>;

/// The decoding of one meter so far. Each sample gets a live answer at once, and a settled one later.
class FhmmStream : public Handle<gridlens_fhmm_stream, gridlens_fhmm_stream_free> {
public:
    /// Estimates, with the start of each row's sample.
    struct Samples : Estimates {
        Samples(std::size_t n_samples, std::size_t n_appliances)
            : Estimates(n_samples, n_appliances), times_ms(n_samples) {}

        std::vector<std::int64_t> times_ms;
    };

    /// Starts a stream, which keeps the model alive. `readings` says what the meter's values mean.
    explicit FhmmStream(const Fhmm& model, const ResampleOptions& readings = {}, const FhmmStreamOptions& options = {})
        : FhmmStream(model, detail::result<Native*>(gridlens_fhmm_stream_new, model.native(), &readings, &options,
                                                    detail::out)) {}

    /// Goes on from what `save` gave. `model` must be the one that the stream had, bound to the same names.
    static FhmmStream load(const Fhmm& model, Bytes file) {
        return {model, detail::result<Native*>(gridlens_fhmm_stream_load, model.native(), file.data(), file.size(),
                                               detail::out)};
    }

    std::vector<std::uint8_t> save() const { return detail::bytes(gridlens_fhmm_stream_save, native(), detail::out); }

    /// Takes one reading, NaN if the meter gave none.
    void push(std::int64_t time_ms, double value) { detail::call(gridlens_fhmm_stream_push, native(), time_ms, value); }

    /// The same, with a value for each of the model's inputs.
    void push(std::int64_t time_ms, double value, Span<const double> inputs) {
        detail::call(gridlens_fhmm_stream_push_inputs, native(), time_ms, value, inputs.data(), inputs.size());
    }

    /// The best guess at the newest sample, as one row; nothing while there is no reading to go by.
    std::optional<Samples> live() {
        Samples now(1, n_appliances_);
        auto time_ms = live_into(now.watts.values, now.states.values, now.on_probability.values);
        if (!time_ms) return std::nullopt;
        now.times_ms[0] = *time_ms;
        return now;
    }

    /// Writes that row, and returns the start of its sample.
    std::optional<std::int64_t> live_into(Span<double> watts, Span<std::uint8_t> states = {},
                                          Span<double> on_probability = {}) {
        return known(detail::result<std::int64_t>(gridlens_fhmm_stream_live, native(), detail::out, watts.data(),
                                                  watts.size(), detail::or_null(states), states.size(),
                                                  detail::or_null(on_probability), on_probability.size()));
    }

    /// Takes every settled row that waits, oldest first.
    Samples take() {
        Samples settled(waiting_count(), n_appliances_);
        take_into(settled.times_ms, settled.watts.values, settled.states.values, settled.on_probability.values);
        return settled;
    }

    /// Takes up to `times_ms.size()` of them, and returns how many.
    std::size_t take_into(Span<std::int64_t> times_ms, Span<double> watts, Span<std::uint8_t> states = {},
                          Span<double> on_probability = {}) {
        return detail::result<std::size_t>(gridlens_fhmm_stream_take, native(), times_ms.data(), times_ms.size(),
                                           watts.data(), watts.size(), detail::or_null(states), states.size(),
                                           detail::or_null(on_probability), on_probability.size(), detail::out);
    }

    std::size_t waiting_count() const { return gridlens_fhmm_stream_waiting_count(native()); }

    /// The readings that were dropped for an impossible value, or for a lone time in the future.
    std::size_t impossible_count() const { return gridlens_fhmm_stream_impossible_count(native()); }

    /// How often the meter's clock was set back. The times of rows then step back.
    std::size_t restart_count() const { return gridlens_fhmm_stream_restart_count(native()); }

    /// Every sample that starts before this time is settled; nothing until the stream begins to settle.
    std::optional<std::int64_t> settled_until_ms() const { return known(gridlens_fhmm_stream_settled_until(native())); }

    /// How well the model fits the samples settled so far.
    double log_likelihood() const { return gridlens_fhmm_stream_log_likelihood(native()); }

    /// The energy of the samples that have settled in the running period; nothing until one has.
    std::optional<Bill> energy() const { return bill(GRIDLENS_FHMM_PERIOD_RUNNING); }

    /// Has the running period end at a time that is not yet settled. The totals then start again.
    void end_period(std::int64_t end_ms) { detail::call(gridlens_fhmm_stream_end_period, native(), end_ms); }

    /// The energy of the last period that has ended, if any has.
    std::optional<Bill> ended_energy() const { return bill(GRIDLENS_FHMM_PERIOD_ENDED); }

    /// Settles every sample now. Later readings may follow.
    void flush() { detail::call(gridlens_fhmm_stream_flush, native()); }

    /// Forgets every reading, every waiting row and the totals.
    void reset() { detail::call(gridlens_fhmm_stream_reset, native()); }

private:
    FhmmStream(const Fhmm& model, Native* stream) : Handle(stream), n_appliances_(model.appliance_count()) {}

    static std::optional<std::int64_t> known(std::int64_t time_ms) noexcept {
        return time_ms == INT64_MIN ? std::nullopt : std::optional(time_ms);
    }

    std::optional<Bill> bill(std::uint32_t period) const {
        gridlens_fhmm_bill head{};
        auto energies = detail::records<gridlens_fhmm_kwh>(n_appliances_, gridlens_fhmm_stream_energy, native(), period,
                                                           &head, sizeof head);
        if (!known(head.start_ms)) return std::nullopt;
        return Bill{head, std::move(energies)};
    }

    std::size_t n_appliances_;
};

}  // namespace gridlens

#endif
