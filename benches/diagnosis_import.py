"""Imported models beside the libraries that trained them, each with its default size of trees."""

import ctypes
from collections.abc import Iterator
from functools import partial

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb

from diagnosis import Handle, Labels, one_row_seconds, read, row_seconds
from diagnosis_peer import Floats
from harness import LIBRARY, Row, call, compiled, data, seconds

ROUNDS, TIMED_ROWS, ROWS_ALONE = 100, 8000, 1000


class Imported(Handle):
    def __init__(self, file: bytes, table: Floats, expected: Floats) -> None:
        """Imports a model, which must give the table its own library's probabilities."""
        super().__init__()
        no_class = -1
        call("diagnoser_import", file, len(file), None, 0, None, 0, no_class, ctypes.byref(self.handle), None)
        self.out = np.zeros((len(table), LIBRARY.gridlens_diagnoser_class_count(self.handle)))
        self.predict(table, self.out)
        if np.abs((self.out if expected.ndim == 2 else self.out[:, 1]) - expected).max() > 1e-5:
            raise RuntimeError("the imported model gives other probabilities")


def faster(work: str, peer: str, times: list[float]) -> Row:
    detail = f"{times[0] * 1e6:.2f} µs a row against {times[1] * 1e6:.2f}"
    return Row(f"Import: {work}", times[1] / times[0], f"times {peer}", least=5, detail=detail)


def compared(name: str, train: Floats, labels: Labels, test: Floats) -> Iterator[Row]:
    classes, alone = int(labels.max()) + 1, test[:ROWS_ALONE]
    kind = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    lightgbm = lgb.train(kind | {"num_threads": 1, "verbose": -1}, lgb.Dataset(train, labels), ROUNDS)
    ours = Imported(lightgbm.model_to_string().encode(), test, np.asarray(lightgbm.predict(test)))
    times = seconds(partial(ours.predict, test, ours.out), partial(lightgbm.predict, test, num_threads=1), turns=3)
    yield faster(f"{name}, a batch", "LightGBM", [time / len(test) for time in times])
    yield faster(f"{name}, one row", "LightGBM", one_row_seconds(ours, lightgbm, alone))

    kind = {"objective": "binary:logistic"} if classes == 2 else {"objective": "multi:softprob", "num_class": classes}
    xgboost = xgb.train(kind | {"nthread": 1}, xgb.QuantileDMatrix(train, labels, nthread=1), ROUNDS)
    ours, narrow = Imported(bytes(xgboost.save_raw("json")), test, xgboost.inplace_predict(test)), test.astype("f")
    times = seconds(partial(ours.predict, test, ours.out), partial(xgboost.inplace_predict, narrow), turns=3)
    yield faster(f"{name}, a batch", "XGBoost", [time / len(test) for time in times])
    loops, library, proxy = compiled("diagnosis_rows.c"), vars(xgb.core)["_LIB"], ctypes.c_void_p()
    library.XGProxyDMatrixCreate(ctypes.byref(proxy))
    in_place = (loops.xgboost_rows, library.XGBoosterPredictFromDense, xgboost.handle, proxy)
    yield faster(f"{name}, one row", "XGBoost", row_seconds(alone, (loops.gridlens_rows, ours.handle, 0), in_place))


def rows() -> Iterator[Row]:
    yield from compared("piles, 6 columns", *read("train"), read("test")[0][:TIMED_ROWS])
    for name, file in (("air handler, 13 columns", "ahu"), ("plant, 52 columns", "tep")):
        table = pd.read_csv(data(f"field/{file}.csv.gz"))
        signals = table.drop(columns=["time", "label", "run", "part"], errors="ignore").to_numpy(np.float64)
        # Shuffled, as the near copies in a log would let the CPU foresee every branch of a tree.
        order = np.random.default_rng(0).permutation(len(table))
        signals, labels = (
            np.ascontiguousarray(signals[order]),
            np.array(pd.factorize(table.label)[0][order] % 4, np.int32),
        )
        yield from compared(name, signals[TIMED_ROWS:], labels[TIMED_ROWS:], signals[:TIMED_ROWS])
