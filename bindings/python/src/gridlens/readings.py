"""A meter's readings as they come. `options` are the fields of `gridlens_resample_options`, such as `quantity`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlens._arrays import Floats, floats, milliseconds
from gridlens._native import call, ffi
from gridlens._structs import Option, options_for


def resample(
    times: ArrayLike, values: ArrayLike, start_ms: int, period_ms: int, count: int, **options: Option
) -> Floats:
    """The mean power in `count` cells of a regular grid; NaN where under half of a cell is covered."""
    readings, power = floats(values, "values", None), np.empty(count)
    given = milliseconds(times, "times", len(readings)), readings, len(readings)
    call("resample", *given, start_ms, period_ms, options_for("resample", options), power, count)
    return power


def screen(times: ArrayLike, values: ArrayLike, **options: Option) -> NDArray[np.bool_]:
    """Which readings are impossible: error codes such as 65535, and spikes far beyond all that the meter does."""
    readings = floats(values, "values", None)
    given = milliseconds(times, "times", len(readings)), readings, len(readings)
    impossible = np.empty(len(readings), np.bool_)
    call("screen", *given, options_for("resample", options), impossible, len(impossible), ffi.new("size_t *"))
    return impossible
