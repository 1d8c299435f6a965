"""Site profiling. Days and times of orders are on the site's wall clock: a `date`, a `datetime` or ISO text."""

import datetime
import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gridlens._arrays import Floats, floats, integers, milliseconds
from gridlens._native import Changing, Control, Handle, call, constant, get
from gridlens._structs import Option, Records, choice, list_from, options_for
from gridlens.errors import InvalidArgumentError

When: TypeAlias = datetime.date | str

HOURS_A_DAY = 24


def minute_number(when: When) -> int:
    """A time as the C API writes it: YYYYMMDDhhmm."""
    time = datetime.datetime.fromisoformat(when if isinstance(when, str) else when.isoformat())
    if time.tzinfo or time.second or time.microsecond:
        raise InvalidArgumentError(f"{when} must be a whole minute on the site's wall clock, without a zone")
    return int(time.strftime("%Y%m%d%H%M"))


def day_number(when: When) -> int:
    """A day as the C API writes it: YYYYMMDD."""
    day, time_of_day = divmod(minute_number(when), 10_000)
    if time_of_day:
        raise InvalidArgumentError(f"{when} must be a day, without a time")
    return day


def series_arguments(values: Any, times: Any, what: str) -> tuple[object, ...]:
    """The times, their offsets from UTC, the values and their number. Times without a zone are on the wall clock."""
    readings = floats(values, what, None)
    times = getattr(values, "index", None) if times is None else times
    if times is None or (times is getattr(values, "index", None) and np.asarray(times).dtype.kind in "iu"):
        raise TypeError(f"{what} needs `times`, or an index of times")
    times_ms, offsets_s = milliseconds(times, "times", len(readings)), None
    if getattr(getattr(times, "dtype", None), "tz", None):
        wall_ms = milliseconds(times.array.tz_localize(None), "times")
        offsets_s = integers((wall_ms - times_ms) // 1000, "offsets", np.int32, len(readings))
    return times_ms, offsets_s, readings, len(readings)


class Response(Handle):
    """The grades of a period. In its records, `site` is a position in `sites`."""

    _kind = "response"
    _panel: "Panel"
    sites: list[str]

    def rows(self) -> Records:
        """A `gridlens_response_row` for each site, order and day."""
        return list_from("response_row", "response_rows", self)

    def totals(self, by: str = "site") -> Records:
        """The rows summed up by "site", "day", "region", "industry" or "all"."""
        return list_from("response_total", "response_totals", self, choice("by", by, "by"))

    def clusters(self) -> Records:
        return list_from("response_cluster", "response_clusters", self)

    def trials(self) -> Records:
        return list_from("response_trial", "response_trials", self)

    def curve(self, row: int) -> Records:
        """The audit trail of the row at this position: each interval, with the terms that add up to its baseline."""
        return list_from("response_point", "response_curve", self, self._panel, row)

    def reference_days(self, row: int) -> Records:
        """The days that the row's baseline rests on, with their weights."""
        return list_from("response_reference_day", "response_reference_days", self, self._panel, row)


class Abnormal(Handle):
    """The scores and flags of a period. In its records, `site` is a position in `sites`."""

    _kind = "abnormal"
    sites: list[str]

    def rows(self) -> Records:
        """A `gridlens_abnormal_row` for each site and day."""
        return list_from("abnormal_row", "abnormal_rows", self)

    def totals(self, by: str = "site") -> Records:
        """The rows summed up by "site", "day", "region", "industry" or "all"."""
        return list_from("abnormal_total", "abnormal_totals", self, choice("by", by, "by"))

    def curves(self, row: int) -> Floats:
        """For a flagged row, three rows of hourly kW: its load, its usual load and its peers' load."""
        kw = np.empty((3, HOURS_A_DAY))
        call("abnormal_curves", self, row, kw, kw.size)
        return kw


class Panel(Changing):
    """Sites with their calendar, orders, load and weather. Where `site` is left out, every site is meant."""

    _kind = "panel"

    def __init__(self, *, keep_readings: bool = False) -> None:
        self._open("panel_new", ...)
        self._sites: list[str] = []
        call("panel_keep_readings", self, keep_readings)

    def add_site(
        self, site: str, industry: str | None = None, region: str | None = None, capacity_kw: float = math.nan
    ) -> None:
        with self._alone():
            call("panel_add_site", self, site, industry, region, capacity_kw)
            self._sites.append(site)

    def set_weekend(self, weekdays: Iterable[int], site: str | None = None) -> None:
        """Says which days are not worked, from 0 for Monday to 6 for Sunday."""
        call("panel_set_weekend", self, site, sum(1 << day for day in set(weekdays)))

    def set_day(self, day: When, *, working: bool, site: str | None = None) -> None:
        """Makes a day a holiday or a working day."""
        call("panel_set_day", self, site, day_number(day), constant("DAY_WORKING" if working else "DAY_HOLIDAY"))

    def add_order(self, first_day: When, last_day: When, required_cut: float, site: str | None = None) -> None:
        """Adds an order to give up a share of the usual energy on whole days. Add past orders too."""
        call("panel_add_order", self, site, day_number(first_day), day_number(last_day), required_cut)

    def add_timed_order(
        self, start: When, end: When, required_cut: float, site: str | None = None, notice: When | None = None
    ) -> None:
        """Adds an order from one time until another. `notice` is when the site was told."""
        times = minute_number(start), minute_number(end), 0 if notice is None else minute_number(notice)
        call("panel_add_timed_order", self, site, *times, required_cut)

    def add_load(self, site: str, kw: ArrayLike, interval_ms: int, times: ArrayLike | None = None) -> None:
        """Adds the mean power over the interval from each of `times`, which default to the index of a series."""
        call("panel_add_load", self, site, *series_arguments(kw, times, "kw"), interval_ms)

    def add_weather(self, celsius: ArrayLike, times: ArrayLike | None = None, station: str | None = None) -> None:
        """Adds outside temperatures. Without a station, they are those of every site that names none."""
        call("panel_add_weather", self, station, *series_arguments(celsius, times, "celsius"))

    def set_station(self, site: str, station: str) -> None:
        call("panel_set_station", self, site, station)

    def forget_before(self, day: When) -> None:
        """Drops older load and weather, so that a panel that is fed for years stays the same size."""
        call("panel_forget_before", self, day_number(day))

    @property
    def impossible_count(self) -> int:
        """The error codes and spikes among the readings, which the analyses leave out."""
        return int(get("panel_impossible_count", self))

    def response(
        self, first_day: When, last_day: When, *, control: Control | None = None, **options: Option
    ) -> Response:
        """Grades each order in a period. `options` are the fields of `gridlens_response_options`."""
        period, settings = (day_number(first_day), day_number(last_day)), options_for("response", options)
        response = Response._made_by("panel_response", self, *period, settings, ..., control)
        response._panel, response.sites = self, list(self._sites)
        return response

    def abnormal(
        self, first_day: When, last_day: When, *, control: Control | None = None, **options: Option
    ) -> Abnormal:
        """Scores each site on each day of a period, against its own history and its peers."""
        period, settings = (day_number(first_day), day_number(last_day)), options_for("abnormal", options)
        abnormal = Abnormal._made_by("panel_abnormal", self, *period, settings, ..., control)
        abnormal.sites = list(self._sites)
        return abnormal
