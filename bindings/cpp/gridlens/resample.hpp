// Meter readings to a regular grid.

#ifndef GRIDLENS_RESAMPLE_HPP
#define GRIDLENS_RESAMPLE_HPP

#include <chrono>

#include "handle.hpp"

namespace gridlens {

using ResampleOptions = Options<gridlens_resample_options, gridlens_resample_options_init>;

/// The readings that are taken for missing: error codes, and spikes far beyond all that a channel really does.
struct Impossible {
    /// 1 for each such reading, and 0 for the others.
    std::vector<std::uint8_t> flags;
    std::size_t count = 0;
};

/// Finds the readings that `resample` takes for missing.
inline Impossible screen(Span<const std::int64_t> times_ms, Span<const double> values,
                         const ResampleOptions& options = {}) {
    detail::require_count("values, one for each time", values.size(), times_ms.size());
    Impossible found{std::vector<std::uint8_t>(values.size())};
    detail::call(gridlens_screen, times_ms.data(), values.data(), values.size(), &options, found.flags.data(),
                 found.flags.size(), &found.count);
    return found;
}

/// Fills `power` with the time-weighted mean of each `period` from `start_ms` on, or NaN where readings are lacking.
inline void resample_into(Span<const std::int64_t> times_ms, Span<const double> values, std::int64_t start_ms,
                          std::chrono::milliseconds period, Span<double> power, const ResampleOptions& options = {}) {
    detail::require_count("values, one for each time", values.size(), times_ms.size());
    detail::call(gridlens_resample, times_ms.data(), values.data(), values.size(), start_ms, period.count(), &options,
                 power.data(), power.size());
}

inline std::vector<double> resample(Span<const std::int64_t> times_ms, Span<const double> values, std::int64_t start_ms,
                                    std::chrono::milliseconds period, std::size_t n_cells,
                                    const ResampleOptions& options = {}) {
    std::vector<double> power(n_cells);
    resample_into(times_ms, values, start_ms, period, power, options);
    return power;
}

}  // namespace gridlens

#endif
