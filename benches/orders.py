"""Judging orders of a few hours, beside a 10-of-10 baseline in pandas, on simulated heated sites."""

import ctypes
from collections.abc import Iterator

import numpy as np
import pandas as pd

from harness import LIBRARY, Row, call, seconds

N_SITES, N_DAYS = 1000, 200
HOUR_MS = 3_600_000
HOURS = pd.date_range("2021-01-04", periods=N_DAYS * 24, freq="h", unit="ms")
# A Wednesday of each of the last ten weeks, with the hours of its order.
ORDERS = [(HOURS[24 * (135 + 7 * week)], *[(14, 18), (17, 21), (6, 10)][week % 3]) for week in range(10)]
ADAPTIVE, CAISO = 0, 2
# Of gridlens_response_options and gridlens_response_row, in units of their fields.
OPTIONS_WORDS, BASELINE_WORD = 18, 6
ROW_DOUBLES, BASELINE_DOUBLE = 20, 7


def simulate() -> tuple[pd.DataFrame, np.ndarray]:
    """The hourly kW of each site, and the temperature."""
    random, hours = np.random.default_rng(0), np.arange(len(HOURS))
    celsius = np.repeat(random.normal(0, 6, N_DAYS), 24) - 4 * np.cos(2 * np.pi * hours / 24)
    shifts = np.where((hours // 24 % 7 < 5) & (hours % 24 >= 8) & (hours % 24 < 20), 200, 80)
    heating = np.outer(np.maximum(15 - celsius, 0), random.uniform(0, 6, N_SITES))
    return pd.DataFrame((shifts[:, None] + heating) * random.lognormal(0, 0.05, heating.shape), HOURS), celsius


def fill(load: pd.DataFrame, celsius: np.ndarray) -> ctypes.c_void_p:
    panel, times_ms = ctypes.c_void_p(), HOURS.to_numpy().astype(np.int64)
    call("panel_new", ctypes.byref(panel))
    call("panel_add_weather", panel, None, times_ms, None, celsius, len(HOURS))
    for site, kw in load.items():
        call("panel_add_site", panel, f"s{site}", None, None, float("nan"))
        call("panel_add_load", panel, f"s{site}", times_ms, None, np.ascontiguousarray(kw), len(HOURS), HOUR_MS)
    for day, *ends in ORDERS:
        call("panel_add_timed_order", panel, None, *(int(f"{day:%Y%m%d}{hour:02}00") for hour in ends), 0, 0.2)
    return panel


def judge(panel: ctypes.c_void_p, baseline: int) -> np.ndarray:
    """The baseline of each order and site, in kW."""
    options, response, n = np.zeros(OPTIONS_WORDS, np.uint32), ctypes.c_void_p(), ctypes.c_size_t()
    LIBRARY.gridlens_response_options_init(ctypes.c_void_p(options.ctypes.data), ctypes.c_size_t(options.nbytes))
    options[BASELINE_WORD] = baseline
    call("panel_response", panel, 20210101, 20211231, options, ctypes.byref(response), None)
    graded = np.zeros((len(ORDERS) * N_SITES, ROW_DOUBLES))
    call("response_rows", response, graded, len(graded), graded[0].nbytes, ctypes.byref(n))
    LIBRARY.gridlens_response_free(response)
    return graded[:, BASELINE_DOUBLE]


def ten_in_ten(load: pd.DataFrame) -> pd.DataFrame:
    """The same rule for all sites at once, with its error on the last ten days. It handles no gaps and no faults."""
    days, found = HOURS.normalize(), []
    is_free = (days.day_of_week < 5) & ~days.isin([day for day, _, _ in ORDERS])
    for day, start, end in ORDERS:
        used = (is_free & (days < day) & (days >= day - pd.Timedelta(days=45))) | (days == day)
        ordered, leading = (
            load[used & (HOURS.hour >= first) & (HOURS.hour < last)].groupby(pd.Timestamp.normalize).mean()
            for first, last in ((start, end), (start - 4, start - 1))
        )
        baselines = []
        for at in range(len(ordered) - 11, len(ordered)):
            ratio = leading.iloc[at] / leading.iloc[at - 10 : at].mean()
            baselines.append(ordered.iloc[at - 10 : at].mean() * ratio.clip(0.8, 1.2))
        errors = ordered.iloc[-11:-1] / np.array(baselines[:-1]) - 1
        found.append(pd.DataFrame({"baseline_kw": baselines[-1], "error": (errors**2).mean() ** 0.5}))
    return pd.concat(found)


def rows() -> Iterator[Row]:
    load, celsius = simulate()
    panel, n_rows = fill(load, celsius), len(ORDERS) * N_SITES
    difference = np.abs(judge(panel, CAISO) / ten_in_ten(load).baseline_kw.to_numpy() - 1).max()
    yield Row("The 10-of-10 rule: the largest difference from pandas", difference, "of the baseline", most=1e-6)
    rule, adaptive, peer = seconds(
        lambda: judge(panel, CAISO), lambda: judge(panel, ADAPTIVE), lambda: ten_in_ten(load), turns=3
    )
    for work, ours in (("The 10-of-10 rule", rule), ("The adaptive baseline, with weather", adaptive)):
        detail = f"{n_rows / ours:,.0f} rows a second, against {n_rows / peer:,.0f}"
        yield Row(work, peer / ours, "times pandas' 10 of 10", detail=detail)
    LIBRARY.gridlens_panel_free(panel)
