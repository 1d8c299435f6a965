"""What the monitor's benchmarks share: its C calls, and simulated plants."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from harness import LIBRARY, argument, call

Values = NDArray[np.float64]
Times = NDArray[np.int64] | None
VERDICT = np.dtype([("score", "f8"), ("expected", "f8"), ("tag", "i8"), ("alarm", "u4"), ("others", "u4", 3)])
OPTIONS = np.dtype([("first", "u4", 4), ("linear", "u4"), ("reserved", "u4"), ("others", "u8", 5)])


def minutes(n_rows: int) -> NDArray[np.int64]:
    return 60_000 * np.arange(n_rows, dtype=np.int64)


class Monitor:
    """A fitted monitor: of a series, or of independent rows if there are no times."""

    def __init__(self, times_ms: Times, values: Values, linear: bool = False) -> None:
        options, self.handle = np.zeros(1, OPTIONS), ctypes.c_void_p()
        LIBRARY.gridlens_monitor_options_init(*map(argument, (options, OPTIONS.itemsize)))
        options["linear"], values = linear, np.ascontiguousarray(values)
        call("monitor_fit", times_ms, values, *values.shape, None, options, ctypes.byref(self.handle), None)

    def __del__(self) -> None:
        LIBRARY.gridlens_monitor_free(self.handle)

    def run(self, times_ms: Times, values: Values, into: NDArray[Any] | None = None) -> NDArray[Any]:
        verdicts, values = np.empty(len(values), VERDICT) if into is None else into, np.ascontiguousarray(values)
        call("monitor_run", self.handle, times_ms, values, *values.shape, verdicts, len(values), VERDICT.itemsize, None)
        return verdicts


def wander(random: np.random.Generator, n_rows: int, n_series: int, memory: float) -> Values:
    """Series of unit variance in which each value keeps this share of the last."""
    series = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=(n_rows + 1000, n_series)), axis=0)
    return np.ascontiguousarray(series[1000:])


def process(random: np.random.Generator, n_rows: int, n_tags: int, memory: float = 0.95) -> Values:
    """Tags that follow a few hidden causes, each with noise of size 1."""
    causes = wander(random, n_rows, max(2, n_tags // 6), memory)
    values = causes @ random.normal(0, 3 / np.sqrt(causes.shape[1]), (causes.shape[1], n_tags))
    for rows in np.array_split(values, 1 + n_rows // 10_000):
        rows += random.normal(size=rows.shape)
    return values


def turbine(random: np.random.Generator, n_rows: int) -> Values:
    """Wind speed (m/s), power (kW) and air temperature."""
    east, north, weather = wander(random, n_rows, 3, 0.97).T
    wind, celsius = 6 * np.hypot(east, north), 10 + 6 * weather
    power = 2000 * np.clip((wind**3 * 283 / (273 + celsius) - 27) / 1700, 0, 1)
    return np.asarray(np.column_stack([wind, power, celsius]) + random.normal(size=(n_rows, 3)) * [0.1, 15, 0.1])
