"""Load disaggregation. Mains is in watts: an array with its `period_ms`, or a series with evenly spaced times."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlens._arrays import Floats, floats, integers, labelled_like, milliseconds, name_list, training_table
from gridlens._native import Control, Model, buffer_from, call, counted, ffi, get, names_from
from gridlens._series import UNKNOWN_TIME, columns_beside, series_of
from gridlens._structs import (
    Option,
    Record,
    Records,
    as_record,
    given_back,
    list_from,
    options_for,
    record_from,
    room_for,
    word_for,
)
from gridlens.errors import InvalidArgumentError
from gridlens.stream import Stream


class Details(NamedTuple):
    """A decoded series: a row for each sample and a column for each appliance, and how well the model fits."""

    watts: Floats
    states: NDArray[np.uint8]
    on_probability: Floats
    log_likelihood: float


class Energy(NamedTuple):
    """A `gridlens_fhmm_bill` for each period, and a `gridlens_fhmm_kwh` for each period and appliance."""

    bills: Records
    appliances: Records


class FHMM(Model):
    """Splits the power at a mains meter into that of each appliance."""

    _kind = "fhmm"

    @classmethod
    def fit(
        cls,
        mains: ArrayLike,
        appliances: ArrayLike,
        names: Iterable[str] | None = None,
        *,
        period_ms: int | None = None,
        inputs: ArrayLike | None = None,
        input_names: Iterable[str] | None = None,
        home_lengths: ArrayLike = (),
        starts: ArrayLike | None = None,
        states: ArrayLike | None = None,
        on_watts: ArrayLike | None = None,
        control: Control | None = None,
        **options: Option,
    ) -> Self:
        """Learns appliances from their sub-meters, as `gridlens_fhmm_fit_inputs`. `options` has `method` and `seed`.

        Several homes lie one after another in arrays, with their `home_lengths`, and the time at which each `starts`.
        """
        series, lengths = series_of(mains, period_ms), integers(home_lengths, "home_lengths", np.uintp, None)

        def named(table: Any, given: Iterable[str] | None, what: str) -> tuple[Floats, list[str]]:
            values, columns = training_table(table, given)
            if columns is None:
                raise TypeError(f"{what} needs names, or must be a frame")
            return columns_beside(mains, values if given else table, what, columns), columns

        submeters, columns = named(appliances, names, "appliances")
        extras, extra_names = (None, []) if inputs is None else named(inputs, input_names, "inputs")
        n_homes = max(len(lengths), 1)
        if starts is None:
            starts = [series.start_ms if n_homes == 1 else UNKNOWN_TIME] * n_homes
        return cls._made_by(
            "fhmm_fit_inputs",
            *(series.watts, submeters, extras, len(submeters), len(columns), columns),
            *(len(extra_names), extra_names or None, series.period_ms),
            *(lengths if len(lengths) else None, len(lengths), milliseconds(starts, "starts", n_homes)),
            None if states is None else integers(states, "states", np.uint32, len(columns)),
            None if on_watts is None else floats(on_watts, "on_watts", len(columns)),
            *(options_for("fhmm", options), ..., control),
        )

    @classmethod
    def from_chains(cls, names: Iterable[str], period_ms: int, chains: Sequence[Any]) -> Self:
        """Makes a level model from hmmlearn's `GaussianHMM`s: one for each name, and perhaps one for the other load."""
        listed, counts = name_list(names), np.array([chain.n_components for chain in chains], np.uint32)
        n_states = int(counts.sum())

        def joined(field: str, length: int | None) -> Floats:
            return floats(np.concatenate([getattr(chain, field) for chain in chains], axis=None), field, length)

        transitions = joined("transmat_", None)
        return cls._made_by(
            "fhmm_from_chains",
            *(listed, len(listed), period_ms, counts, len(counts)),
            *(joined("means_", n_states), joined("covars_", n_states), joined("startprob_", n_states), n_states),
            *(transitions, len(transitions), ...),
        )

    def bind(self, names: Iterable[str]) -> Self:
        """A model whose results have a column for each of `names`, in that order."""
        listed = name_list(names)
        return self._made_by("fhmm_bind", self, listed, len(listed), ...)

    def keep_readings(self) -> Self:
        """A model that takes error codes and spikes for real readings."""
        return self._made_by("fhmm_keep_readings", self, ...)

    def adapt(self, mains: ArrayLike, period_ms: int | None = None, *, control: Control | None = None) -> Self:
        """Fits the model to a home that has no sub-meters. Give it two weeks or more."""
        series = series_of(mains, period_ms)
        return self._made_by("fhmm_adapt", self, series.watts, len(series.watts), series.period_ms, ..., control)

    def save_adaptation(self) -> bytes:
        """Only what an adapted model differs by from the one that was trained."""
        return buffer_from("fhmm_save_adaptation", self, ...)

    def load_adaptation(self, data: bytes) -> Self:
        return self._made_by("fhmm_load_adaptation", self, *counted(data), ...)

    @property
    def method(self) -> str:
        return word_for("fhmm_method", get("fhmm_method", self))

    @property
    def period_ms(self) -> int:
        return int(get("fhmm_period_ms", self))

    @property
    def appliance_names(self) -> list[str]:
        return names_from("fhmm_appliance_name", self, self._width)

    @property
    def input_names(self) -> list[str]:
        """What the model needs beside mains, such as reactive power."""
        return names_from("fhmm_input_name", self, get("fhmm_input_count", self))

    @property
    def exports(self) -> bool:
        """Whether it was trained on a home that exports."""
        return bool(get("fhmm_exports", self))

    @property
    def impossible_count(self) -> int:
        """The error codes and spikes that fitting or adapting left out."""
        return int(get("fhmm_impossible_count", self))

    @property
    def scales(self) -> Floats:
        """Each appliance's power in the adapted home over its trained power; 0 if the home seems to lack it."""
        scales = np.empty(self._width)
        call("fhmm_scales", self, scales, len(scales))
        return scales

    @property
    def _width(self) -> int:
        return int(get("fhmm_appliance_count", self))

    def appliances(self) -> Records:
        """A `gridlens_fhmm_appliance` for each, which says how well it can be seen."""
        room = room_for("fhmm_appliance", self._width)
        call("fhmm_appliances", self, *room)
        return room[0]

    def state_watts(self, appliance: int) -> Floats:
        watts = np.empty(self.appliances()["n_states"][appliance])
        call("fhmm_state_watts", self, appliance, watts, len(watts))
        return watts

    def screen(self, mains: ArrayLike) -> NDArray[np.bool_]:
        """Which samples decoding takes for missing."""
        watts = floats(mains, "mains", None)
        impossible = np.empty(len(watts), np.bool_)
        call("fhmm_screen", self, watts, len(watts), impossible, len(impossible), ffi.new("size_t *"))
        return impossible

    def _given(self, mains: Any, period_ms: int | None, start_ms: int | None, inputs: Any) -> tuple[Any, ...]:
        series = series_of(mains, period_ms, start_ms)
        extras = columns_beside(mains, inputs, "inputs", self.input_names)
        return self, series.watts, extras if extras.size else None, *extras.shape, series.start_ms, series.period_ms

    def decode(
        self,
        mains: ArrayLike,
        period_ms: int | None = None,
        *,
        start_ms: int | None = None,
        inputs: ArrayLike | None = None,
        control: Control | None = None,
    ) -> Any:
        """Each appliance's watts in each sample: an array, or a frame for a series. For kWh, use `energy`."""
        given = self._given(mains, period_ms, start_ms, inputs)
        watts = np.empty((len(given[1]), self._width))
        call("fhmm_decode_inputs", *given, watts, watts.size, None, 0, None, 0, None, control)
        return labelled_like(mains, watts, self.appliance_names)

    def decode_details(
        self,
        mains: ArrayLike,
        period_ms: int | None = None,
        *,
        start_ms: int | None = None,
        inputs: ArrayLike | None = None,
        control: Control | None = None,
    ) -> Details:
        given, fit = self._given(mains, period_ms, start_ms, inputs), ffi.new("double *")
        shape = len(given[1]), self._width
        watts, states, on = np.empty(shape), np.empty(shape, np.uint8), np.empty(shape)
        call("fhmm_decode_inputs", *given, watts, watts.size, states, states.size, on, on.size, fit, control)
        return Details(watts, states, on, fit[0])

    def decode_fleet(
        self,
        meters: Sequence[ArrayLike],
        period_ms: int,
        adaptations: Sequence[bytes] | None = None,
        *,
        control: Control | None = None,
    ) -> list[Floats]:
        """Decodes many meters side by side. `adaptations` has each one's saved adaptation, or empty bytes."""
        if not len(meters):
            return []
        series = [series_of(mains, period_ms).watts for mains in meters]
        mains, lengths = np.concatenate(series), np.array([len(watts) for watts in series], np.uintp)
        adapted: tuple[object, ...] = None, 0, None
        if adaptations is not None:
            sizes = integers([len(data) for data in adaptations], "adaptations", np.uintp, len(series))
            adapted = *counted(b"".join(adaptations)), sizes
        watts = np.empty((len(mains), self._width))
        given = mains, len(mains), period_ms, lengths, len(lengths)
        call("fhmm_decode_fleet", self, *given, *adapted, watts, watts.size, None, 0, control)
        return np.split(watts, lengths.cumsum()[:-1].tolist())

    def energy(
        self,
        mains: ArrayLike,
        starts: ArrayLike,
        ends: ArrayLike,
        period_ms: int | None = None,
        *,
        start_ms: int | None = None,
        inputs: ArrayLike | None = None,
        control: Control | None = None,
    ) -> Energy:
        """Each appliance's kWh, with a 90 % interval, in the billing periods from `starts` to `ends`."""
        first = milliseconds(starts, "starts")
        periods, n = np.column_stack([first, milliseconds(ends, "ends", len(first))]), len(first)
        bills, energies = room_for("fhmm_bill", n), room_for("fhmm_kwh", n * self._width)
        call("fhmm_energy", *self._given(mains, period_ms, start_ms, inputs), periods, n, *bills, *energies, control)
        return Energy(bills[0], energies[0].reshape(n, self._width))

    def runs(self, watts: Any) -> Records:
        """A `gridlens_fhmm_run` for each use of an appliance in decoded watts."""
        values = columns_beside(watts, watts, "watts", self.appliance_names)
        return list_from("fhmm_run", "fhmm_runs", self, values, len(values))

    def evaluate(self, truth: Any, watts: Any) -> Records:
        """Scores decoded watts against sub-meters: a `gridlens_fhmm_scores` for each appliance."""
        tables = [
            columns_beside(watts, table, what, self.appliance_names)
            for table, what in ((truth, "truth"), (watts, "watts"))
        ]
        room = room_for("fhmm_scores", self._width)
        call("fhmm_evaluate", self, *tables, len(tables[0]), *room)
        return room[0]

    def mean_scores(self, scores: Records) -> Record:
        return record_from("fhmm_means", "fhmm_mean_scores", self, *given_back("fhmm_scores", scores), ...)

    def breakdown(self, mains: ArrayLike, watts: ArrayLike) -> tuple[Record, Records]:
        """Where the energy of mains went: a `gridlens_fhmm_mains_usage`, and a `gridlens_fhmm_usage` for each."""
        total, _, size = room_for("fhmm_mains_usage", 1)
        values, room = columns_beside(mains, watts, "watts", self.appliance_names), room_for("fhmm_usage", self._width)
        call("fhmm_breakdown", self, floats(mains, "mains", None), values, len(values), total, size, *room)
        return as_record(total), room[0]

    def stream(
        self, saved: bytes | None = None, *, live_only: bool = False, delay_ms: int = 0, **readings: Option
    ) -> Stream:
        """Starts a stream, or goes on from a saved one. `readings` are the fields of `gridlens_resample_options`."""
        if saved is None:
            settings = options_for("fhmm_stream", {"live_only": live_only, "delay_ms": delay_ms})
            stream = Stream._made_by("fhmm_stream_new", self, options_for("resample", readings), settings, ...)
        elif live_only or delay_ms or readings:
            raise InvalidArgumentError("a saved stream keeps the options that it had")
        else:
            stream = Stream._made_by("fhmm_stream_load", self, *counted(saved), ...)
        stream._width = self._width
        return stream
