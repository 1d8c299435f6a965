"""The edge model and its refinement, beside hmmlearn."""

import ctypes
import logging
import time
from collections.abc import Callable, Iterator
from functools import cache, reduce
from typing import Any

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray

from harness import LIBRARY, Buffer, Row, added_peak_bytes, call, control, data, seconds

Floats = NDArray[np.float64]
Handle = ctypes.c_void_p

AUTO, EDGES, REFINED = 0, 1, 3
MINUTE_MS, DAY_MINUTES = 60_000, 1440
# hmmlearn's time per sample does not depend on the length, and it would take a quarter of a minute on all of redd-3.
PEER_SAMPLES = 10_000


class Options(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("method", ctypes.c_uint32),
        ("seed", ctypes.c_uint64),
        ("keep_readings", ctypes.c_uint32),
        ("steps", ctypes.c_uint32),
    )


class StreamOptions(ctypes.Structure):
    _fields_ = (("struct_size", ctypes.c_uint32), ("live_only", ctypes.c_uint32))


class Home:
    """Mains and sub-meters. The first 70 % is for training."""

    def __init__(self, mains: Floats, appliances: Floats, period_ms: int) -> None:
        self.mains, self.appliances = np.ascontiguousarray(mains), np.ascontiguousarray(appliances)
        self.period_ms, self.width, self.cut = period_ms, appliances.shape[1], len(mains) * 7 // 10

    def fit(self, method: int, samples: int | None = None, steps: int = 0) -> Handle:
        model, names = Handle(), [f"load {n}" for n in range(self.width)]
        options = Options(ctypes.sizeof(Options), method, steps=steps)
        given = (self.mains, self.appliances, samples or self.cut, self.width, names, self.period_ms)
        call("fhmm_fit", *given, None, 0, None, None, options, ctypes.byref(model), None)
        return model

    def fitting(self, method: int, samples: int | None = None, steps: int = 0) -> Callable[[], None]:
        return lambda: LIBRARY.gridlens_fhmm_free(self.fit(method, samples, steps))

    def decoding(self, model: Handle, mains: Floats, threads: int = 1) -> Callable[[], None]:
        watts, workers = np.ones((len(mains), self.width)), control(threads)
        return lambda: call("fhmm_decode", model, mains, len(mains), self.period_ms, watts, watts.size, workers)


@cache
def real(name: str) -> Home:
    table = pd.read_csv(data(f"nilm/{name}.csv.gz")).to_numpy(float)
    return Home(table[:, 1], table[:, 2:], 1000 * int(table[1, 0] - table[0, 0]))


def simulated(width: int, samples: int, period_ms: int = MINUTE_MS) -> Home:
    """Loads of three levels that each run for a tenth of the time, under as much again with no sub-meter."""
    rng = np.random.default_rng(width)

    def load() -> Floats:
        levels = np.r_[0, rng.uniform(60, 2500, 3)]
        states = np.arange(samples // 40) % 4
        watts = np.repeat(levels[states], rng.geometric(np.where(states == 0, 1 / 300, 1 / 11)))
        return np.resize(watts, samples) * rng.normal(1, 0.01, samples)

    appliances = np.stack([load() for _ in range(width)], axis=1)
    other = sum(load() for _ in range(5)) + rng.normal(90, 2, samples)
    return Home(appliances.sum(axis=1) + other, appliances, period_ms)


def joint_chain() -> GaussianHMM:
    """Five chains of three states as one of 243, which is how NILMTK decodes them."""
    rng = np.random.default_rng(0)
    model = GaussianHMM(243, "full")
    model.startprob_ = np.full(243, 1 / 243)
    chains: list[Any] = [0.97 * np.eye(3) + 0.01] * 5
    model.transmat_ = reduce(np.kron, chains)
    model.means_ = reduce(np.add.outer, [np.r_[0, rng.uniform(50, 2000, 2)] for _ in range(5)]).reshape(-1, 1)
    model.covars_ = np.full((243, 1, 1), 5.0)
    return model


def decoding_rows() -> Iterator[Row]:
    home, peer = real("redd-3"), joint_chain()
    present = home.mains[~np.isnan(home.mains)]
    works = [home.decoding(home.fit(method), home.mains) for method in (EDGES, REFINED)]
    theirs, *ours = seconds(lambda: peer.predict(present[:PEER_SAMPLES, None]), *works, turns=9)
    for name, own, least in zip(("Edge model", "Refined model"), ours, (100, 5), strict=True):
        ratio = theirs / PEER_SAMPLES / (own / len(present))
        detail = f"{1e6 * own / len(present):.2f} µs a sample"
        yield Row(f"{name}, decoding redd-3", ratio, "times hmmlearn's Viterbi on 243 states", least, detail=detail)


def screening_rows() -> Iterator[Row]:
    """The edge model is the quickest decoder of a real home, so screening takes the largest share of its time."""
    home, count = real("redd-3"), ctypes.c_size_t()
    model = home.fit(EDGES)

    def screen() -> None:
        call("fhmm_screen", model, home.mains, len(home.mains), None, 0, ctypes.byref(count))

    screening, decoding = seconds(screen, home.decoding(model, home.mains))
    detail = f"{1e9 * screening / len(home.mains):.1f} ns a sample; {count.value} are impossible"
    yield Row("Screening redd-3", 100 * screening / decoding, "% of the edge model's decoding", most=5, detail=detail)


def fitting_rows() -> Iterator[Row]:
    home = real("redd-1")
    columns = [column[~np.isnan(column), None] for column in home.appliances[: home.cut].T]

    def nilmtk() -> None:
        for column in columns:
            GaussianHMM(2, "full", random_state=42).fit(column)

    theirs, edges, refined = seconds(nilmtk, home.fitting(EDGES), home.fitting(REFINED), turns=2)
    unit = "times hmmlearn's fit with NILMTK's settings"
    yield Row("Edge model, fitting redd-1", theirs / edges, unit, 20, detail=f"{1e3 * edges:.0f} ms")
    yield Row("Refined model, fitting redd-1", theirs / refined, unit, detail=f"{refined:.1f} s")


def scaling_rows() -> Iterator[Row]:
    few, many = simulated(5, 100_000), simulated(20, 100_000)
    five, twenty = seconds(*(home.decoding(home.fit(EDGES), home.mains[home.cut :]) for home in (few, many)), turns=40)
    yield Row("Edge model, 20 simulated appliances against 5", twenty / five, "times the time", most=8)

    home = simulated(5, 900_000)
    model, usual = home.fit(EDGES, 90_000), 90_000
    for name, small, large in (
        ("fitting", home.fitting(EDGES, usual), home.fitting(EDGES, 10 * usual)),
        ("decoding", home.decoding(model, home.mains[:usual]), home.decoding(model, home.mains)),
    ):
        once, tenfold = seconds(small, large, turns=3)
        detail = f"{added_peak_bytes(small) / 1e6:.1f} MB and {added_peak_bytes(large) / 1e6:.1f} MB"
        yield Row(f"Edge model, {name} 20 months against 2", tenfold / once, "times the time", most=12, detail=detail)

    one, two = seconds(*(home.decoding(model, home.mains, n) for n in (1, 2)), turns=25, clock=time.perf_counter)
    yield Row("Edge model, decoding 20 months on two threads", one / two, "times one thread", 1.7)

    home = simulated(2, 200_000, 1000)
    year = home.decoding(home.fit(EDGES), np.resize(home.mains, 365 * 86_400), threads=2)
    yield Row("Edge model, a year at 1 Hz", added_peak_bytes(year) / 1e6, "MB beyond input and output", most=64)


def open_streams(home: Home, model: Handle, live_only: int, count: int) -> list[Handle]:
    """Streams that have each taken a day and more of readings, and handed their settled rows over."""
    streams, options = [Handle() for _ in range(count)], StreamOptions(ctypes.sizeof(StreamOptions), live_only)
    times, watts, taken = np.ones(256, np.int64), np.ones(256 * home.width), ctypes.c_size_t()
    for number, stream in enumerate(streams):
        call("fhmm_stream_new", model, None, options, ctypes.byref(stream))
        for minute, mains in enumerate(home.mains[1000 * number :][:1600].tolist()):
            call("fhmm_stream_push", stream, minute * MINUTE_MS, mains)
            if minute % 100 == 0:
                call("fhmm_stream_take", stream, times, 256, watts, watts.size, None, 0, None, 0, ctypes.byref(taken))
    return streams


def fleet_rows() -> Iterator[Row]:
    home = real("ukdale-2")
    lengths = np.full(len(home.mains) // DAY_MINUTES, DAY_MINUTES, np.uintp)
    watts = np.ones(home.appliances.shape)
    for name, method in (("Edge model", EDGES), ("Refined model", REFINED)):
        model = home.fit(method)

        def fleet(model: Handle = model) -> None:
            given = (model, home.mains, len(home.mains), MINUTE_MS, lengths, len(lengths), None, 0, None)
            call("fhmm_decode_fleet", *given, watts, watts.size, None, 0, None)

        yield Row(f"{name}, a fleet at 60 s (ukdale-2)", len(lengths) / seconds(fleet)[0], "meter-days a second")

    for name, live_only in (("An open stream of the refined model", 0), ("An open stream, live values only", 1)):
        streams: list[Handle] = []

        def open_many(streams: list[Handle] = streams, live_only: int = live_only) -> None:
            streams.extend(open_streams(home, model, live_only, 50))

        size, saved = added_peak_bytes(open_many) / 50, Buffer()
        call("fhmm_stream_save", streams[0], saved)
        yield Row(name, size, "bytes", detail=f"{saved.len:,} bytes saved")


def rows() -> Iterator[Row]:
    logging.disable(logging.WARNING)
    yield from scaling_rows()
    yield from decoding_rows()
    yield from screening_rows()
    yield from fitting_rows()
    yield from fleet_rows()
