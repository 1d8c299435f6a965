// Site profiling: the response to orders, and abnormal production.

#ifndef GRIDLENS_PROFILE_HPP
#define GRIDLENS_PROFILE_HPP

#include <chrono>
#include <limits>
#include <optional>

#include "control.hpp"

namespace gridlens {

using ResponseOptions = Options<gridlens_response_options, gridlens_response_options_init>;
using AbnormalOptions = Options<gridlens_abnormal_options, gridlens_abnormal_options_init>;

/// A local day, as the number YYYYMMDD.
using Date = std::int32_t;

/// A minute on the local wall clock, as the number YYYYMMDDhhmm.
using WallTime = std::int64_t;

/// In place of a site's id.
inline constexpr std::nullopt_t every_site = std::nullopt;

/// In place of a station's name: the weather of each site that names no station.
inline constexpr std::nullopt_t default_station = std::nullopt;

/// What rows are summed up by.
enum class By : std::uint32_t {
    site = GRIDLENS_BY_SITE,
    day = GRIDLENS_BY_DAY,
    region = GRIDLENS_BY_REGION,
    industry = GRIDLENS_BY_INDUSTRY,
    all = GRIDLENS_BY_ALL,
};

enum class Day : std::uint32_t { holiday = GRIDLENS_DAY_HOLIDAY, working = GRIDLENS_DAY_WORKING };

namespace detail {

/// The hourly means in a day's curve.
inline constexpr std::size_t curve_hours = 24;

inline const char* c_str(const std::optional<Name>& name) noexcept { return name ? name->c_str() : nullptr; }

}  // namespace detail

/// The grades of a period. It needs its panel only for a row's audit trail: see `Panel::curve`.
class Response : public Handle<gridlens_response, gridlens_response_free> {
public:
    using Row = gridlens_response_row;
    using Total = gridlens_response_total;
    using Cluster = gridlens_response_cluster;
    using Trial = gridlens_response_trial;
    using Point = gridlens_response_point;
    using ReferenceDay = gridlens_response_reference_day;

    using Handle::Handle;

    /// A row for each site, order and day, by day, then by site, and then by start.
    std::vector<Row> rows() const { return detail::list<Row>(gridlens_response_rows, native()); }

    std::vector<Total> totals(By by) const {
        return detail::list<Total>(gridlens_response_totals, native(), static_cast<std::uint32_t>(by));
    }

    /// Each day's clusters, and how well each number of them fitted. The baseline method has neither.
    std::vector<Cluster> clusters() const { return detail::list<Cluster>(gridlens_response_clusters, native()); }
    std::vector<Trial> trials() const { return detail::list<Trial>(gridlens_response_trials, native()); }
};

/// The scores and flags of a period. It does not need its panel.
class Abnormal : public Handle<gridlens_abnormal, gridlens_abnormal_free> {
public:
    using Row = gridlens_abnormal_row;
    using Total = gridlens_abnormal_total;

    using Handle::Handle;

    /// A row for each site and day, by day and then by site.
    std::vector<Row> rows() const { return detail::list<Row>(gridlens_abnormal_rows, native()); }

    std::vector<Total> totals(By by) const {
        return detail::list<Total>(gridlens_abnormal_totals, native(), static_cast<std::uint32_t>(by));
    }

    /// Three rows of hourly kW for a flagged position in `rows()`: the site's load, its usual load, and its peers'.
    Matrix<double> curves(std::size_t row) const {
        Matrix<double> kw(3, detail::curve_hours);
        detail::call(gridlens_abnormal_curves, native(), row, kw.values.data(), kw.values.size());
        return kw;
    }
};

/// Sites with their calendar, orders, load and weather. Results number sites and orders from 0, as they were added.
class Panel : public Handle<gridlens_panel, gridlens_panel_free> {
public:
    using Handle::Handle;

    /// A panel with no sites, whose weekend is Saturday and Sunday.
    Panel() : Handle(detail::result<Native*>(gridlens_panel_new, detail::out)) {}

    void add_site(const Name& id, const std::optional<Name>& industry = {}, const std::optional<Name>& region = {},
                  double capacity_kw = std::numeric_limits<double>::quiet_NaN()) {
        detail::call(gridlens_panel_add_site, native(), id.c_str(), detail::c_str(industry), detail::c_str(region),
                     capacity_kw);
    }

    /// The days that a site, or `every_site`, does not work: a bit each, from 1 for Monday to 64 for Sunday.
    void set_weekend(const std::optional<Name>& site, std::uint32_t weekdays) {
        detail::call(gridlens_panel_set_weekend, native(), detail::c_str(site), weekdays);
    }

    void set_day(const std::optional<Name>& site, Date date, Day kind) {
        detail::call(gridlens_panel_set_day, native(), detail::c_str(site), date, static_cast<std::uint32_t>(kind));
    }

    /// An order to give up `required_cut` (above 0, at most 1) of the usual energy on each day. Add past orders too.
    void add_order(const std::optional<Name>& site, Date first_day, Date last_day, double required_cut) {
        detail::call(gridlens_panel_add_order, native(), detail::c_str(site), first_day, last_day, required_cut);
    }

    /// An order from one time until another, both on edges of the load's intervals. `notice` is when the site was told.
    void add_timed_order(const std::optional<Name>& site, WallTime from, WallTime to, double required_cut,
                         std::optional<WallTime> notice = {}) {
        detail::call(gridlens_panel_add_timed_order, native(), detail::c_str(site), from, to, notice.value_or(0),
                     required_cut);
    }

    /// Outside temperatures at a station, or the `default_station`, at most six hours apart. Times are as in `add_load`.
    void add_weather(const std::optional<Name>& station, Span<const std::int64_t> times_ms, Span<const double> celsius,
                     Span<const std::int32_t> utc_offsets_s = {}) {
        detail::require_count("temperatures, one for each time", celsius.size(), times_ms.size());
        detail::call(gridlens_panel_add_weather, native(), detail::c_str(station), times_ms.data(),
                     detail::or_null("UTC offsets, one for each time", utc_offsets_s, celsius.size()), celsius.data(),
                     celsius.size());
    }

    /// Says which station's weather a site has. `add_weather` must have made the station.
    void set_station(const Name& site, const Name& station) {
        detail::call(gridlens_panel_set_station, native(), site.c_str(), station.c_str());
    }

    /// `kw[i]` is the mean power over the `interval` from `times_ms[i]`. Without offsets, times are the wall clock's.
    void add_load(const Name& site, Span<const std::int64_t> times_ms, Span<const double> kw,
                  std::chrono::milliseconds interval, Span<const std::int32_t> utc_offsets_s = {}) {
        detail::require_count("values of kw, one for each time", kw.size(), times_ms.size());
        detail::call(gridlens_panel_add_load, native(), site.c_str(), times_ms.data(),
                     detail::or_null("UTC offsets, one for each time", utc_offsets_s, kw.size()), kw.data(), kw.size(),
                     interval.count());
    }

    /// Says whether the analyses take error codes and spikes for real load. By default they do not.
    void keep_readings(bool keep) { detail::call(gridlens_panel_keep_readings, native(), keep ? 1U : 0U); }

    /// The impossible readings of all sites and days that the panel holds.
    std::size_t impossible_count() const { return gridlens_panel_impossible_count(native()); }

    /// Drops the load and weather of earlier days, so that a panel fed for years stays the same size.
    void forget_before(Date date) { detail::call(gridlens_panel_forget_before, native(), date); }

    /// Grades each site on each of these days on which it is under an order.
    Response response(Date first_day, Date last_day, const ResponseOptions& options = {},
                      Control* control = nullptr) const {
        return detail::make<Response>(gridlens_panel_response, native(), first_day, last_day, &options, detail::out,
                                      detail::native(control));
    }

    /// The load, the baseline and its parts in each interval of a position in `response.rows()`. It is an error if this
    /// panel no longer gives that row.
    std::vector<Response::Point> curve(const Response& response, std::size_t row) const {
        return detail::list<Response::Point>(gridlens_response_curve, response.native(), native(), row);
    }

    /// The days that the same row's baseline rests on, oldest first.
    std::vector<Response::ReferenceDay> reference_days(const Response& response, std::size_t row) const {
        return detail::list<Response::ReferenceDay>(gridlens_response_reference_days, response.native(), native(), row);
    }

    /// Two rows of hourly kW: a site's load on an ordered day, and its default baseline in the ordered hours.
    Matrix<double> response_curves(std::uint32_t site, Date date) const {
        Matrix<double> kw(2, detail::curve_hours);
        detail::call(gridlens_panel_response_curves, native(), site, date, kw.values.data(), kw.values.size());
        return kw;
    }

    /// Scores each site on each of these days, against its own history and its peers.
    Abnormal abnormal(Date first_day, Date last_day, const AbnormalOptions& options = {},
                      Control* control = nullptr) const {
        return detail::make<Abnormal>(gridlens_panel_abnormal, native(), first_day, last_day, &options, detail::out,
                                      detail::native(control));
    }
};

}  // namespace gridlens

#endif
