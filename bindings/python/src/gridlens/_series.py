"""One meter's samples on a regular grid, as the calls of disaggregation take them."""

from typing import Any, NamedTuple

import numpy as np

from gridlens._arrays import Floats, floats, index_times, is_frame
from gridlens.errors import BadDataError, InvalidArgumentError

UNKNOWN_TIME = int(np.iinfo(np.int64).min)


class Series(NamedTuple):
    watts: Floats
    start_ms: int
    period_ms: int


def series_of(mains: Any, period_ms: int | None, start_ms: int | None = None) -> Series:
    """An index of times gives the start and the period. It must have no gap, or later samples would move in time."""
    watts, times = floats(mains, "mains", None), index_times(mains)
    if times is not None and len(times) > 1:
        steps = np.diff(times)
        period_ms = int(steps[0]) if period_ms is None else period_ms
        if (uneven := steps != period_ms).any():
            raise BadDataError(
                f"the times of mains must be {period_ms} ms apart, and are not after {mains.index[uneven.argmax()]}; "
                "put them on a grid first, with gridlens.resample or pandas's asfreq"
            )
        start_ms = int(times[0]) if start_ms is None else start_ms
    if period_ms is None:
        raise TypeError("mains needs `period_ms`, or an index of times")
    return Series(watts, UNKNOWN_TIME if start_ms is None else start_ms, period_ms)


def columns_beside(mains: Any, table: Any, what: str, names: list[str]) -> Floats:
    """A table with a row for each sample of mains, and the columns `names`. A frame's are found by name."""
    if table is None and names:
        raise InvalidArgumentError(f"{what} must be given, with the columns {', '.join(names)}")
    if table is None:
        return np.empty((len(mains), 0))
    if is_frame(table):
        own = [str(name) for name in table.columns]
        if lacking := [name for name in names if own.count(name) != 1]:
            raise InvalidArgumentError(f"{what} must have one column of each of these names: {', '.join(lacking)}")
        if hasattr(mains, "iloc") and not table.index.equals(mains.index):
            raise InvalidArgumentError(f"{what} has another index than mains")
        table = table.iloc[:, [own.index(name) for name in names]]
    return floats(table, what, len(mains), len(names))
