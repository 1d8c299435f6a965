"""Checks what users pass, and gives it the type and layout that C reads. An array that has them is not copied."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gridlens.errors import BadDataError, InvalidArgumentError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

NUMERIC_KINDS = "biuf"


def shaped(array: NDArray[Any], what: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """`array`, if it has the shape. None stands for any length."""
    if array.ndim != len(shape) or any(want not in (None, has) for want, has in zip(shape, array.shape, strict=False)):
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise InvalidArgumentError(f"{what} has the shape {array.shape}, and must have ({wanted})")
    return array if array.flags.c_contiguous and array.flags.aligned else np.array(array, order="C")


def floats(values: Any, what: str, *shape: int | None) -> Floats:
    """Numbers as float64. A masked value, None and pandas's NA are missing."""
    if hasattr(values, "to_numpy"):
        numeric = all(holds_numbers(values)) if is_frame(values) else values.dtype.kind in NUMERIC_KINDS
        values = values.to_numpy(dtype=np.float64, na_value=np.nan) if numeric else values
    array = np.asanyarray(values)
    if array.dtype == object and not any(isinstance(value, str | bytes) for value in array.flat):
        array = array.astype(np.float64)
    if array.dtype.kind not in NUMERIC_KINDS:
        raise TypeError(f"{what} must hold numbers, and holds {array.dtype}")
    return shaped(np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan)), what, shape)


def integers(values: ArrayLike, what: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "biu":
        raise TypeError(f"{what} must hold whole numbers, and holds {array.dtype}")
    converted = array.astype(dtype, copy=False)
    if converted is not array and (converted != array).any():
        raise InvalidArgumentError(f"{what} holds a number that is out of range")
    return shaped(converted, what, shape)


def holds_dates(values: Any) -> bool:
    return bool(getattr(getattr(values, "dtype", None), "kind", None) == "M")


def milliseconds(times: Any, what: str, length: int | None = None) -> Integers:
    """Unix milliseconds, from those or from NumPy's or pandas's times. A time without a zone is taken for UTC."""
    if not holds_dates(times):
        return integers(times, what, np.int64, length)
    dates = np.asarray(times, dtype="datetime64[ms]")
    if np.isnat(dates).any():
        raise BadDataError(f"{what} lacks a time at position {np.isnat(dates).argmax()}")
    return shaped(dates.view(np.int64), what, (length,))


def index_times(values: Any) -> Integers | None:
    """The times of a pandas series or frame that is indexed by them."""
    index = getattr(values, "index", None)
    return milliseconds(index, "the index") if holds_dates(index) else None


def name_list(names: Iterable[str], length: int | None = None) -> list[str]:
    if isinstance(names, str):
        raise TypeError(f"names must be a list of str, and is the one str {names!r}")
    listed = [str(name) for name in names]
    if length not in (None, len(listed)):
        raise InvalidArgumentError(f"there are {len(listed)} names for {length} columns")
    return listed


def is_frame(rows: object) -> bool:
    return hasattr(rows, "columns") and hasattr(rows, "dtypes")


def holds_numbers(frame: Any) -> list[bool]:
    return [kind.kind in NUMERIC_KINDS for kind in frame.dtypes]


def text_columns(frame: Any) -> list[str]:
    return [str(name) for name, numeric in zip(frame.columns, holds_numbers(frame), strict=True) if not numeric]


def numbers_of(frame: Any, numeric: list[bool]) -> Floats:
    """A frame's values, with NaN in each column that is not `numeric`."""
    if all(numeric):
        return floats(frame, "rows", None, None)
    values = np.full(frame.shape, np.nan)
    values[:, numeric] = floats(frame.loc[:, numeric], "rows", None, None)
    return values


def training_table(rows: Any, names: Iterable[str] | None, length: int | None = None) -> tuple[Floats, Any]:
    """Rows to learn from, and their column names: those given, or a frame's own, or None."""
    if is_frame(rows):
        if texts := text_columns(rows):
            raise TypeError(f"these columns do not hold numbers, so convert or drop them: {', '.join(texts)}")
        names = rows.columns if names is None else names
    values = floats(rows, "rows", length, None)
    return values, None if names is None else name_list(names, values.shape[1])


def labelled_like(source: Any, values: NDArray[Any], columns: list[str] | None = None) -> Any:
    """`values` as a frame with the index of `source`, and by default its columns, if `source` came from pandas."""
    if not hasattr(source, "iloc"):
        return values
    frame = type(source if is_frame(source) else source.iloc[:0].to_frame())
    return frame(values, index=source.index, columns=columns or source.columns, copy=False)
