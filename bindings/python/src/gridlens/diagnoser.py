"""Fault diagnosis."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlens._arrays import (
    Floats,
    floats,
    holds_dates,
    holds_numbers,
    index_times,
    integers,
    is_frame,
    labelled_like,
    milliseconds,
    name_list,
    numbers_of,
    shaped,
    training_table,
)
from gridlens._columns import TableModel
from gridlens._native import Control, Handle, call, constant, counted, ffi, get, names_from, text_of
from gridlens._structs import Option, Record, Records, as_record, list_from, options_for, room_for
from gridlens.errors import BadDataError, InvalidArgumentError

Codes = NDArray[np.int32]


def coded(values: Any, what: str, length: int) -> tuple[list[str], Codes]:
    """The distinct values as text, in their own order, and each row's position among them; -1 where one is missing."""
    array = shaped(np.asarray(values), what, (length,))
    if hasattr(values, "isna"):
        known = ~np.asarray(values.isna())
    else:
        known = array == array if array.dtype != object else (array == array) & np.not_equal(array, np.array(None))
    distinct, positions = np.unique(array[known], return_inverse=True)
    codes = np.full(length, -1, np.int32)
    codes[known] = positions
    # A gap turns a column of whole numbers into floats, which must not rename its values.
    return [str(int(value) if isinstance(value, float) and value.is_integer() else value) for value in distinct], codes


def fully_coded(values: Any, what: str, length: int) -> tuple[list[str], Codes]:
    names, codes = coded(values, what, length)
    if (codes < 0).any():
        raise BadDataError(f"{what} lacks a value in row {codes.argmin()}")
    return names, codes


def class_number(name: str, class_names: list[str]) -> int:
    if name not in class_names:
        raise InvalidArgumentError(f"there is no class {name!r}; the classes are {', '.join(class_names)}")
    return class_names.index(name)


def table_with_categories(frame: Any) -> tuple[Floats, NDArray[np.uint32], list[str]]:
    """A frame's values with codes in its columns of text, the number of values of each column, and those values."""
    numeric = holds_numbers(frame)
    values, sizes, texts = numbers_of(frame, numeric), np.zeros(len(numeric), np.uint32), []
    for index in np.flatnonzero(np.logical_not(numeric)):
        column = frame.iloc[:, index]
        if holds_dates(column):
            raise TypeError(f"the column {column.name!r} holds times: pass it as `times`, and not among the rows")
        names, codes = coded(column, "a column", len(values))
        values[:, index], sizes[index] = np.where(codes < 0, np.nan, codes), len(names)
        texts += names
    return values, sizes, texts


class Diagnosis(NamedTuple):
    """For each row: its class (None if the row is empty), the probabilities, and whether it may be a new fault."""

    verdict: NDArray[np.object_]
    probabilities: Floats
    unknown: NDArray[np.bool_]
    strangeness: Floats


class Evaluation(Handle):
    """A diagnoser's record on some labelled rows. Each list has the records of the C call of its name."""

    _kind = "diagnoser_evaluation"
    _class_names: list[str]

    def stages(self) -> Records:
        """Each stage's scores. The last stage gives the answers."""
        return list_from("diagnoser_scores", "diagnoser_evaluation_stages", self)

    def classes(self) -> Records:
        return list_from("diagnoser_class_scores", "diagnoser_evaluation_classes", self)

    def confusion(self) -> NDArray[np.uint64]:
        """A row for each true class, and a column for each verdict."""
        counts = np.empty((len(self._class_names),) * 2, np.uint64)
        call("diagnoser_evaluation_confusion", self, counts, counts.size)
        return counts

    def curve(self, class_name: str | None = None) -> Records:
        """Precision against recall for one class, or by default for all faults together."""
        number = constant("ANY_FAULT") if class_name is None else class_number(class_name, self._class_names)
        return list_from("diagnoser_operating_point", "diagnoser_evaluation_curve", self, number)

    def calibration(self) -> Records:
        return list_from("diagnoser_calibration_band", "diagnoser_evaluation_calibration", self)


class Diagnoser(TableModel):
    """Turns a machine's signals into a fault class with probabilities. A frame's columns of text are categories."""

    _kind = "diagnoser"

    @classmethod
    def fit(
        cls,
        rows: ArrayLike,
        labels: ArrayLike,
        names: Iterable[str] | None = None,
        *,
        healthy: str | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        control: Control | None = None,
        **options: Option,
    ) -> Self:
        """Learns from labelled rows. Pass a log in its order. `options` are those of `gridlens_diagnoser_options`.

        `groups`, and `times` or a frame's index of times, say which rows are held out together.
        """
        sizes, texts, frame = None, None, rows
        if is_frame(frame):
            names = getattr(frame, "columns") if names is None else names  # noqa: B009
            rows, sizes, texts = table_with_categories(frame)
        values, columns = training_table(rows, names)
        n_rows = len(values)
        class_names, codes = fully_coded(labels, "labels", n_rows)
        if healthy is not None:
            options["healthy_class"] = class_number(healthy, class_names)
        return cls._made_by(
            "diagnoser_fit_table",
            *(values, *values.shape, columns, codes),
            None if weights is None else floats(weights, "weights", n_rows),
            None if groups is None else integers(fully_coded(groups, "groups", n_rows)[1], "groups", np.int64, n_rows),
            index_times(frame) if times is None else milliseconds(times, "times", n_rows),
            *(sizes, texts or None, class_names, len(class_names), options_for("diagnoser", options), ..., control),
        )

    @classmethod
    def import_model(
        cls,
        data: bytes,
        names: Iterable[str] | None = None,
        class_names: Iterable[str] | None = None,
        *,
        healthy: str | None = None,
        control: Control | None = None,
    ) -> Self:
        """Reads LightGBM's text or XGBoost's JSON. Without names, the file's own are used and classes are numbered."""
        columns, classes = name_list(names or ()), name_list(class_names or ())
        healthy_class = constant("NO_CLASS") if healthy is None else class_number(healthy, classes)
        lists = columns or None, len(columns), classes or None, len(classes)
        return cls._made_by("diagnoser_import", *counted(data), *lists, healthy_class, ..., control)

    def bind(self, names: Iterable[str], class_names: Iterable[str] | None = None) -> Self:
        """A diagnoser for arrays whose columns are `names`, which gives its classes in the order of `class_names`."""
        columns, classes = name_list(names), None if class_names is None else name_list(class_names)
        return self._made_by("diagnoser_bind", self, columns, len(columns), classes, len(classes or ()), ...)

    def with_threshold(self, threshold: float) -> Self:
        """The same trees, which name a fault once all faults together are this probable."""
        return self._made_by("diagnoser_with_threshold", self, threshold, ...)

    @property
    def class_names(self) -> list[str]:
        return names_from("diagnoser_class_name", self, get("diagnoser_class_count", self))

    @property
    def healthy_class(self) -> str | None:
        number = get("diagnoser_healthy_class", self)
        return None if number < 0 else self.class_names[number]

    def describe(self) -> Record:
        """A `gridlens_diagnoser_info`, and the training rows of each class as `class_rows`."""
        info, _, size = room_for("diagnoser_info", 1)
        class_rows = np.empty(get("diagnoser_class_count", self), np.uint64)
        call("diagnoser_describe", self, info, size, class_rows, len(class_rows))
        return as_record(info) | {"class_rows": class_rows.tolist()}

    def signals(self) -> Records:
        """A `gridlens_diagnoser_signal` for each column."""
        room = room_for("diagnoser_signal", get("diagnoser_column_count", self))
        call("diagnoser_signals", self, *room)
        return room[0]

    def class_runs(self) -> Records:
        """For each class, the runs or groups on which its held-out scores rest."""
        room = room_for("diagnoser_runs", get("diagnoser_class_count", self))
        call("diagnoser_class_runs", self, *room)
        return room[0]

    def held_out_scores(self) -> Records:
        """Each stage's scores on the rows that fitting held out."""
        room = room_for("diagnoser_scores", self.describe()["stages"])
        call("diagnoser_held_out_scores", self, *room)
        return room[0]

    def held_out_details(self) -> Evaluation:
        """The whole record on those rows. Only a diagnoser straight from `fit` has it."""
        return self._evaluation("diagnoser_held_out_details", self, ...)

    def evaluate(self, rows: ArrayLike, labels: ArrayLike, *, control: Control | None = None) -> Evaluation:
        model, values = self._reading(rows)
        truths = self._class_numbers(labels, len(values))
        return self._evaluation("diagnoser_evaluate_details", model, values, *values.shape, truths, ..., control)

    def category_values(self, column: int) -> list[str]:
        """The values that a category knows; none for a column of measurements."""
        values: list[str] = []
        keep_alive = self._pointer
        while text := get("diagnoser_category_value", self, column, len(values)):
            values.append(text_of(text))
        del keep_alive
        return values

    def category_code(self, column: int, value: str) -> float:
        """What an array holds in a category's column for `value`: its code, or NaN if it was not learned."""
        code = ffi.new("double *")
        call("diagnoser_category_code", self, column, value, code)
        return float(code[0])

    def predict(self, rows: ArrayLike, *, control: Control | None = None) -> Any:
        """The probability of each of `class_names`: an array, or a frame for a frame."""
        model, values = self._reading(rows)
        probabilities = np.empty((len(values), get("diagnoser_class_count", model)))
        call("diagnoser_predict", model, values, *values.shape, probabilities, probabilities.size, control)
        return labelled_like(rows, probabilities, self.class_names) if is_frame(rows) else probabilities

    def diagnose(self, rows: ArrayLike, *, control: Control | None = None) -> Diagnosis:
        model, values = self._reading(rows)
        probabilities, n = model.predict(values, control=control), len(values)
        strangeness, unknown = np.empty(n), np.empty(n, np.int32)
        given = values, *values.shape, probabilities, probabilities.shape[1]
        call("diagnoser_unknown", model, *given, strangeness, n, unknown, n, control)
        verdicts = np.array([*self.class_names, None], object)[self._decide(probabilities)]
        return Diagnosis(verdicts, probabilities, unknown == 1, strangeness)

    def explain(self, rows: ArrayLike, classes: ArrayLike | None = None, *, control: Control | None = None) -> Any:
        """How much each column raised the probability of each row's class, which by default is its verdict."""
        model, values = self._reading(rows)
        if classes is None:
            numbers = self._decide(model.predict(values, control=control))
        else:
            numbers = self._class_numbers(classes, len(values))
        effects = np.empty(values.shape)
        call("diagnoser_explain", model, values, *values.shape, numbers, effects, effects.size, control)
        return labelled_like(rows, effects)

    def _decide(self, probabilities: Floats) -> Codes:
        numbers = np.empty(len(probabilities), np.int32)
        call("diagnoser_decide", self, probabilities, *probabilities.shape, numbers, len(numbers))
        return numbers

    def _class_numbers(self, labels: ArrayLike, length: int) -> Codes:
        names, codes = fully_coded(labels, "labels", length)
        own = self.class_names
        return np.array([class_number(name, own) for name in names], np.int32)[codes]

    def _evaluation(self, name: str, *arguments: object) -> Evaluation:
        evaluation = Evaluation._made_by(name, *arguments)
        evaluation._class_names = self.class_names
        return evaluation

    def _reading(self, rows: Any) -> tuple[Self, Floats]:
        if not is_frame(rows):
            return super()._reading(rows)
        model, numeric = self._bound_to(name_list(rows.columns)), holds_numbers(rows)
        values = numbers_of(rows, numeric)
        roles = model.signals()["role"]
        if constant("COLUMN_CATEGORY") in roles:
            values = values.copy()  # They may be the frame's own.
        for index, role in enumerate(roles):
            if role == constant("COLUMN_CATEGORY"):
                names, codes = coded(rows.iloc[:, index], "a column", len(values))
                values[:, index] = np.array([*(model.category_code(index, name) for name in names), np.nan])[codes]
            elif role == constant("COLUMN_MEASUREMENT") and not numeric[index]:
                raise TypeError(f"the column {rows.columns[index]!r} must hold numbers, as it did in training")
        return model, values
