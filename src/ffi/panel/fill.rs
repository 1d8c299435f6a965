//! Site profiling: filling a panel.

use std::ffi::c_char;
use std::ops::RangeInclusive;

use crate::base::{Result, fail};
use crate::ffi::guard::{free, guard, peek};
use crate::ffi::options::stated;
use crate::ffi::resample::keeps_readings;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::profile::{Date, DayKind, GroupBy, Order, Panel, Readings, Site, Temperatures, Time, TimedOrder, Weekend};

/// Sites with their calendar, their orders to cut load, their interval load and their weather.
///
/// A day is a local day, written as the number YYYYMMDD. A time is a minute on the local wall clock, written as the
/// number YYYYMMDDhhmm. Where `site` may be NULL, that means every site, and what is said of one site overrides what
/// is said of all. Results number sites and orders from 0, in the order of their adding.
///
/// Any number of threads may analyse a panel at once, while none changes it. End it with `gridlens_panel_free`.
pub struct gridlens_panel(pub(super) Panel);

/// A total for each site: the list for the regulator.
pub const GRIDLENS_BY_SITE: u32 = 0;
/// A total for each day.
pub const GRIDLENS_BY_DAY: u32 = 1;
/// A total for each region.
pub const GRIDLENS_BY_REGION: u32 = 2;
/// A total for each industry.
pub const GRIDLENS_BY_INDUSTRY: u32 = 3;
/// One total, of all rows.
pub const GRIDLENS_BY_ALL: u32 = 4;

pub(super) fn group_by(by: u32) -> Result<GroupBy> {
    Ok(match by {
        GRIDLENS_BY_SITE => GroupBy::Site,
        GRIDLENS_BY_DAY => GroupBy::Day,
        GRIDLENS_BY_REGION => GroupBy::Region,
        GRIDLENS_BY_INDUSTRY => GroupBy::Industry,
        GRIDLENS_BY_ALL => GroupBy::All,
        other => fail!(InvalidArgument, "by {other} is not a GRIDLENS_BY_ constant"),
    })
}

pub(super) fn day(digits: i32, name: &str) -> Result<Date> {
    Date::from_digits(digits).map_err(|error| error.within(format_args!("{name} is {digits}, read as YYYYMMDD")))
}

fn time(digits: i64, name: &str) -> Result<Time> {
    Time::from_digits(digits).map_err(|error| error.within(format_args!("{name} is {digits}, read as YYYYMMDDhhmm")))
}

pub(super) fn period(first_day: i32, last_day: i32) -> Result<RangeInclusive<Date>> {
    Ok(day(first_day, "first_day")?..=day(last_day, "last_day")?)
}

/// Makes an empty panel, whose weekend is Saturday and Sunday.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_new(
    out: *mut *mut gridlens_panel,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.new_handle(out, "out")?.put(gridlens_panel(Panel::new())) })
}

/// Ends a panel. Results that came from it live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_free(panel: *mut gridlens_panel) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(panel) }
}

/// Adds a site. `industry` and `region` are labels, or NULL. `capacity_kw` is the contract capacity, or NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_add_site(
    panel: *mut gridlens_panel,
    id: *const c_char,
    industry: *const c_char,
    region: *const c_char,
    capacity_kw: f64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.handle_mut(panel, "panel")?.0.add_site(Site {
            id: args.text(id, "id")?,
            industry: args.optional_text(industry, "industry")?.unwrap_or_default(),
            region: args.optional_text(region, "region")?.unwrap_or_default(),
            capacity_kw: (!capacity_kw.is_nan()).then_some(capacity_kw),
        })
    })
}

/// Says which days of the week are not worked: one bit each, from 1 for Monday to 64 for Sunday. `site` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_set_weekend(
    panel: *mut gridlens_panel,
    site: *const c_char,
    weekdays: u32,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        panel.set_weekend(args.optional_text(site, "site")?.as_deref(), Weekend::from_bits(weekdays)?)
    })
}

/// A day that is not worked. It is compared with the weekend.
pub const GRIDLENS_DAY_HOLIDAY: u32 = 0;
/// A day that is worked, although it may fall on the weekend.
pub const GRIDLENS_DAY_WORKING: u32 = 1;

/// Makes a day a holiday or a working day; `kind` is a `GRIDLENS_DAY_` constant. `site` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_set_day(
    panel: *mut gridlens_panel,
    site: *const c_char,
    date: i32,
    kind: u32,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        let kind = match kind {
            GRIDLENS_DAY_HOLIDAY => DayKind::Holiday,
            GRIDLENS_DAY_WORKING => DayKind::Working,
            other => fail!(InvalidArgument, "kind {other} is not a GRIDLENS_DAY_ constant"),
        };
        panel.set_day(args.optional_text(site, "site")?.as_deref(), day(date, "date")?, kind)
    })
}

/// Adds an order to give up `required_cut` (above 0, at most 1) of the usual energy on each day. `site` may be NULL.
///
/// Where orders overlap, a site's own comes before a general one, and otherwise the stricter holds. Add past orders
/// too: their days are no part of any baseline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_add_order(
    panel: *mut gridlens_panel,
    site: *const c_char,
    first_day: i32,
    last_day: i32,
    required_cut: f64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        let (first, last) = period(first_day, last_day)?.into_inner();
        panel.add_order(args.optional_text(site, "site")?.as_deref(), Order { first, last, required_cut })
    })
}

/// Adds an order from one time until another, as `gridlens_panel_add_order` does for whole days.
///
/// Both must lie on edges of the load's intervals, or grading fails. `notice` is when the site was told, or 0. No later
/// load of the site enters the adaptive baseline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_add_timed_order(
    panel: *mut gridlens_panel,
    site: *const c_char,
    from: i64,
    to: i64,
    notice: i64,
    required_cut: f64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        let notice = stated(notice).map(|notice| time(notice, "notice")).transpose()?;
        let order = TimedOrder { from: time(from, "from")?, to: time(to, "to")?, notice, required_cut };
        panel.add_order(args.optional_text(site, "site")?.as_deref(), order)
    })
}

/// Adds `n` reports of the outside temperature, in any order and at most six hours apart. One for a minute that the
/// panel holds replaces it, unless it is NaN or an error code.
///
/// A new `station` is made, even with no reports. NULL is the station of every site that names none. The times and the
/// offsets are as in `gridlens_panel_add_load`. Temperatures that cannot be in degrees Celsius are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_add_weather(
    panel: *mut gridlens_panel,
    station: *const c_char,
    times_ms: *const i64,
    utc_offsets_s: *const i32,
    celsius: *const f64,
    n: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        let temperatures = Temperatures {
            times_ms: args.input(times_ms, n, "times_ms")?,
            utc_offsets_s: args.optional_input(utc_offsets_s, n, "utc_offsets_s")?.unwrap_or_default(),
            celsius: args.input(celsius, n, "celsius")?,
        };
        panel.add_weather(args.optional_text(station, "station")?.as_deref(), temperatures)
    })
}

/// Says which station's weather a site has. `gridlens_panel_add_weather` must have made the station.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_set_station(
    panel: *mut gridlens_panel,
    site: *const c_char,
    station: *const c_char,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.handle_mut(panel, "panel")?.0.set_station(&args.text(site, "site")?, &args.text(station, "station")?)
    })
}

/// Adds `n` readings of one site, in any order. One for an interval that the panel holds replaces it, unless it is NaN.
///
/// `kw[i]` is the mean power over the `interval_ms` from `times_ms[i]`, when the site's clock was `utc_offsets_s[i]`
/// seconds ahead of UTC. With NULL offsets, the times are those of the wall clock. The interval is a whole number of
/// minutes that divides an hour. `gridlens_resample` makes such readings from energy, registers and irregular stamps.
///
/// The analyses take impossible readings for missing ones: error codes and spikes far beyond the site's capacity and
/// its load of the 63 days up to then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_add_load(
    panel: *mut gridlens_panel,
    site: *const c_char,
    times_ms: *const i64,
    utc_offsets_s: *const i32,
    kw: *const f64,
    n: usize,
    interval_ms: i64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let panel = &mut args.handle_mut(panel, "panel")?.0;
        let readings = Readings {
            times_ms: args.input(times_ms, n, "times_ms")?,
            utc_offsets_s: args.optional_input(utc_offsets_s, n, "utc_offsets_s")?.unwrap_or_default(),
            kw: args.input(kw, n, "kw")?,
            interval_ms,
        };
        panel.add_load(&args.text(site, "site")?, readings)
    })
}

/// With `keep_readings` 1, the analyses take error codes and spikes for real load. With 0, the default, they do not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_keep_readings(
    panel: *mut gridlens_panel,
    keep_readings: u32,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.handle_mut(panel, "panel")?.0.keep_readings(keeps_readings(keep_readings)?);
        Ok(())
    })
}

/// The impossible readings of all sites and days that the panel holds; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_impossible_count(panel: *const gridlens_panel) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(panel, 0, |panel| panel.0.impossible().map(|impossible| impossible.count).sum()) }
}

/// Drops the load and the weather of days before `date`, so that a panel fed for years stays the same size. Keep at
/// least 90 days before the first day of any order that is still to be judged; the adaptive baseline uses up to 130.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_panel_forget_before(
    panel: *mut gridlens_panel,
    date: i32,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        args.handle_mut(panel, "panel")?.0.forget_before(day(date, "date")?);
        Ok(())
    })
}
