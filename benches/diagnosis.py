"""Fault diagnosis beside LightGBM, XGBoost and oneDAL, on the charging-pile data."""

import ctypes
from collections.abc import Iterator
from functools import partial
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from numpy.typing import NDArray

from diagnosis_peer import COMMON, Floats, fit_stack, leaves_of
from harness import LIBRARY, Row, Skipped, added_peak_bytes, argument, call, compiled, data, seconds

ROUNDS, DEPTH = 150, 8
STACK, SINGLE = 0, 1
MOST_CLASSES = 32
Labels = NDArray[np.int32]


class Options(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("struct_size", "preset", "healthy_class", "reserved")),
        ("threshold", ctypes.c_double),
        ("seed", ctypes.c_uint64),
        ("rounds", ctypes.c_uint32),
        ("max_depth", ctypes.c_uint32),
        ("rate", ctypes.c_double),
    )


class Info(ctypes.Structure):
    _fields_ = (
        ("preset", ctypes.c_uint32),
        ("stages", ctypes.c_uint32),
        ("threshold", ctypes.c_double),
        ("trees", ctypes.c_uint64),
        ("leaves", ctypes.c_uint64),
    )


class Handle:
    def __init__(self) -> None:
        self.handle = ctypes.c_void_p()

    def __del__(self) -> None:
        LIBRARY.gridlens_diagnoser_free(self.handle)

    def predict(self, table: Floats, out: Floats) -> None:
        call("diagnoser_predict", self.handle, table, *table.shape, out, out.size, None)


class Diagnoser(Handle):
    """The whole stack, or 150 trees of depth 8."""

    def __init__(self, table: Floats, labels: Labels, preset: int) -> None:
        super().__init__()
        options, self.info = Options(), Info()
        LIBRARY.gridlens_diagnoser_options_init(ctypes.byref(options), ctypes.c_size_t(ctypes.sizeof(options)))
        if preset == SINGLE:
            options.preset, options.rounds, options.max_depth = SINGLE, ROUNDS, DEPTH
        out = ctypes.byref(self.handle)
        call("diagnoser_fit", table, *table.shape, None, labels, None, ["0", "1"], 2, options, out, None)
        call("diagnoser_describe", self.handle, self.info, ctypes.sizeof(Info), None, 0)


def read(part: str) -> tuple[Floats, Labels]:
    table = pd.read_csv(data(f"fault/pile-{part}.csv.gz"))
    return np.ascontiguousarray(table.drop(columns="label"), np.float64), np.array(table["label"], np.int32)


def fit_lightgbm(table: Floats, labels: Labels) -> lgb.Booster:
    settings = {"max_depth": DEPTH, "num_leaves": 2**DEPTH, "learning_rate": 0.1, "lambda_l2": 1}
    return lgb.train(COMMON | settings, lgb.Dataset(table, labels), ROUNDS)


def fit_xgboost(table: Floats, labels: Labels) -> xgb.Booster:
    settings = {"objective": "binary:logistic", "max_depth": DEPTH, "eta": 0.1, "subsample": 0.8, "nthread": 1}
    return xgb.train(settings, xgb.QuantileDMatrix(table, labels, nthread=1), ROUNDS)


def one_row_seconds(model: Handle, peer: lgb.Booster, table: Floats, *, flags: bool = False) -> list[float]:
    """The time for one row of our model, perhaps with its flag, and of LightGBM's fast path, in loops written in C."""
    loops, library, config = compiled("diagnosis_rows.c"), vars(lgb.basic)["_LIB"], ctypes.c_void_p()
    normal, float64 = 0, 1
    prepare = library.LGBM_BoosterPredictForMatSingleRowFastInit
    if prepare(vars(peer)["_handle"], normal, 0, 0, float64, table.shape[1], b"num_threads=1", ctypes.byref(config)):
        raise RuntimeError("LightGBM refused its fast path")
    fast_path = library.LGBM_BoosterPredictForMatSingleRowFast
    return row_seconds(table, (loops.gridlens_rows, model.handle, int(flags)), (loops.lightgbm_rows, fast_path, config))


def row_seconds(table: Floats, *loops: tuple[Any, ...]) -> list[float]:
    """The time for each row of some loops of `diagnosis_rows.c`, each given with its first arguments."""
    out = np.zeros(MOST_CLASSES)
    tail = [argument(value) for value in (table, *table.shape, out)]

    def run(function: Any, *head: Any) -> None:
        if function(*head, *tail):
            raise RuntimeError("scoring one row failed")

    return [time / len(table) for time in seconds(*(partial(run, *loop) for loop in loops))]


def single_rows(train: Floats, labels: Labels, test: Floats) -> Iterator[Row]:
    ours, lightgbm, xgboost = Diagnoser(train, labels, SINGLE), fit_lightgbm(train, labels), fit_xgboost(train, labels)
    xgboost_leaves = sum(tree.count("leaf=") for tree in xgboost.get_dump())
    leaves = f"leaves: ours {ours.info.leaves:,}, LightGBM {leaves_of(lightgbm):,}, XGBoost {xgboost_leaves:,}"
    model = f"{ROUNDS} trees of depth {DEPTH}"

    out, narrow = np.zeros((len(test), 2)), test.astype(np.float32)
    own, peer = seconds(lambda: ours.predict(test, out), lambda: xgboost.inplace_predict(narrow))
    detail = f"{len(test) / own:,.0f} rows/s; {leaves}"
    yield Row(f"Diagnosis: scoring {model}", peer / own, "times XGBoost's rows per second", least=12, detail=detail)

    own, peer = one_row_seconds(ours, lightgbm, test)
    detail = f"{own * 1e6:.2f} µs against {peer * 1e6:.2f}"
    yield Row("Diagnosis: one row of that model", own / peer, "of LightGBM's fast path", most=0.25, detail=detail)

    own, *peers = seconds(
        lambda: Diagnoser(train, labels, SINGLE),
        lambda: fit_lightgbm(train, labels),
        lambda: fit_xgboost(train, labels),
        turns=3,
    )
    detail = f"{own:.3f} s; LightGBM {peers[0]:.3f}, XGBoost {peers[1]:.3f}"
    yield Row("Diagnosis: fitting that model", own / min(peers), "of the faster peer's time", most=1, detail=detail)


def onedal_row(train: Floats, labels: Labels, test: Floats) -> Row:
    """oneDAL scores XGBoost's trees, from rows in single precision."""
    try:
        import daal4py
    except ImportError as error:
        raise Skipped("oneDAL is not installed") from error
    daal4py.daalinit(1)
    ours, converted = Diagnoser(train, labels, SINGLE), daal4py.mb.convert_model(fit_xgboost(train, labels))
    out, narrow = np.zeros((len(test), 2)), test.astype(np.float32)
    own, peer = seconds(lambda: ours.predict(test, out), lambda: converted.predict_proba(narrow))
    return Row(f"Diagnosis: scoring {ROUNDS} trees of depth {DEPTH}", peer / own, "times oneDAL", least=5)


def growth_rows(train: Floats, labels: Labels) -> Iterator[Row]:
    # Ten copies, of which the two distortion columns are jittered so that no row repeats another.
    many, many_labels = np.tile(train, (10, 1)), np.tile(labels, 10)
    many[:, -2:] *= np.random.default_rng(0).normal(1, 0.01, (len(many), 2))
    few, ten = seconds(lambda: Diagnoser(train, labels, SINGLE), lambda: Diagnoser(many, many_labels, SINGLE), turns=2)
    detail = f"{len(many):,} rows in {ten:.2f} s"
    yield Row("Diagnosis: fitting ten times the rows", ten / few, "times the time", most=12, detail=detail)

    few, ten = (
        added_peak_bytes(lambda: Diagnoser(train, labels, SINGLE)),
        added_peak_bytes(lambda: Diagnoser(many, many_labels, SINGLE)),
    )
    detail = f"{few / 1e6:.1f} MB, then {ten / 1e6:.1f} MB"
    yield Row("Diagnosis: memory of that fit", ten / few, "times the memory", most=12, detail=detail)

    wide = np.tile(many, (1, 10))
    more = added_peak_bytes(lambda: Diagnoser(wide, many_labels, SINGLE)) - ten
    detail = f"{wide.shape[1]} columns against {many.shape[1]}"
    yield Row("Diagnosis: memory for more columns", more / (wide.size - many.size), "bytes a value", detail=detail)


def stack_rows(train: Floats, labels: Labels, test: Floats) -> Iterator[Row]:
    stacks: list[Diagnoser] = []
    leaves: list[int] = []
    own, peer = seconds(
        lambda: stacks.append(Diagnoser(train, labels, STACK)), lambda: leaves.append(fit_stack(train, labels)), turns=1
    )
    detail = f"{own:.1f} s against {peer:.1f}; leaves: ours {stacks[0].info.leaves:,}, LightGBM {leaves[0]:,}"
    yield Row("Diagnosis: fitting the whole stack", own / peer, "of the recipe on LightGBM", most=0.5, detail=detail)

    own, peer = one_row_seconds(stacks[0], fit_lightgbm(train, labels), test, flags=True)
    detail = f"{own * 1e6:.1f} µs for {stacks[0].info.trees:,} trees"
    yield Row("Diagnosis: one row of the stack, flagged", own / peer, "of LightGBM's one model", most=1, detail=detail)


def width_rows() -> Iterator[Row]:
    """The default stack on 1,000 simulated rows, whose class depends on the first five columns."""
    random = np.random.default_rng(0)
    wide = random.normal(size=(1000, 2000))
    labels = np.array(wide[:, :3].sum(axis=1) + wide[:, 3] * wide[:, 4] + random.normal(size=1000) > 0, np.int32)
    narrow = np.ascontiguousarray(wide[:, :125])
    few, many = seconds(lambda: Diagnoser(narrow, labels, STACK), lambda: Diagnoser(wide, labels, STACK), turns=1)
    detail = f"{few:.1f} s for 125 columns, {many:.1f} s for 2,000"
    yield Row("Diagnosis: fitting 16 times the columns", many / few, "times the time", most=20, detail=detail)
    peak = wide.nbytes + added_peak_bytes(lambda: Diagnoser(wide, labels, STACK))
    detail = f"{peak / 1e6:.0f} MB with the table"
    yield Row("Diagnosis: memory of that fit", peak / wide.nbytes, "times the table's", most=3, detail=detail)


def rows() -> Iterator[Row]:
    yield from width_rows()
    (train, labels), (test, _) = read("train"), read("test")
    yield from single_rows(train, labels, test)
    yield from growth_rows(train, labels)
    yield from stack_rows(train, labels, test)
    yield onedal_row(train, labels, test)
