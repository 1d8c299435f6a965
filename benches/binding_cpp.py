"""What the C++ binding adds to a batch call, with the vector that it returns.

The models are the small golden ones. They do the least work for a row, so the binding's share is at its largest.
"""

import ctypes
import time
from collections.abc import Iterator

import numpy as np

from harness import ROOT, Row, argument, call, compiled, seconds

ROWS = 10_000
# The difference is small beside the noise of one turn.
TURNS = 100


def compare(calls: ctypes.CDLL, noun: str, verb: str, golden: str, typical: list[float]) -> Row:
    file, model = (ROOT / "tests" / "golden" / golden).read_bytes(), ctypes.c_void_p()
    call(f"{noun}_load", file, len(file), ctypes.byref(model))
    values = np.random.default_rng(0).normal(typical, 1, (ROWS, len(typical)))
    results = np.ones((ROWS, 8))
    batch = [model, *map(argument, (values, *values.shape))]
    bare, bound = calls[f"{verb}_bare"], calls[f"{verb}_bound"]
    bare.restype = bound.restype = ctypes.c_double
    place = argument(results)
    if bare(*batch, place) != bound(*batch):
        raise RuntimeError(f"{verb} failed, or differs through the binding")
    in_c, in_cpp = seconds(lambda: bare(*batch, place), lambda: bound(*batch), turns=TURNS, clock=time.process_time)
    return Row(f"C++ binding: {noun} {verb}, {ROWS:,} rows", in_cpp / in_c, "times the C call", most=1.05)


def rows() -> Iterator[Row]:
    calls = compiled("binding_cpp.cpp", "-std=c++17", "-lstdc++")
    yield compare(calls, "iforest", "score", "iforest/forest.model", [230, 10, 35])
    yield compare(calls, "diagnoser", "predict", "diagnosis/single.model", [12, 12, 12, 12, 2, 10])
