"""The Python package, called as users call it, beside the bare C call and beside its peers. The rows are simulated."""

import ctypes
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import xgboost
from sklearn.ensemble import IsolationForest

from harness import ROOT, STAGE, Row, call, seconds

N_ROWS, N_COLS = 200_000, 10


def installed_package() -> Any:
    folder = ROOT / "build" / "bench-python"
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps", f"--target={folder}"]
    environment = os.environ | {"GRIDLENS_LIBRARY": str((STAGE / "lib" / "libgridlens.so").resolve())}
    subprocess.run([*command, str(ROOT / "bindings" / "python")], env=environment, check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module("gridlens")


def beside_c(kind: str, method: str, model: Any, table: np.ndarray, width: int) -> Row:
    data, handle = np.frombuffer(model.save(), np.uint8), ctypes.c_void_p()
    call(f"{kind}_load", data, len(data), ctypes.byref(handle))

    def bare() -> None:
        results = np.empty((len(table), width))
        call(f"{kind}_{method}", handle, table, *table.shape, results, results.size, None)

    ours, theirs = seconds(lambda: getattr(model, method)(table), bare, turns=40)
    return Row(f"Python: {kind} {method}", ours / theirs, "times the C call's time", most=1.05)


def rows() -> Iterator[Row]:
    gridlens, draw = installed_package(), np.random.default_rng(0)
    table = draw.normal(size=(N_ROWS, N_COLS))
    history = table[:10_000]

    forest, peer = gridlens.IForest.fit(history), IsolationForest(random_state=0).fit(history)
    yield beside_c("iforest", "score", forest, table, 1)
    ours, theirs = seconds(lambda: forest.score(table), lambda: peer.score_samples(table), turns=3)
    yield Row("Python: the forest's scores", theirs / ours, "times scikit-learn", least=15)

    labels = history[:, 0] * history[:, 1] + np.sin(history[:, 2]) + draw.normal(0, 0.3, len(history)) > 0
    trees = xgboost.XGBClassifier(n_jobs=1).fit(history, labels)
    imported = gridlens.Diagnoser.import_model(bytes(trees.get_booster().save_raw("json")))
    yield beside_c("diagnoser", "predict", imported, table, 2)
    ours, theirs = seconds(lambda: imported.predict(table), lambda: trees.predict_proba(table), turns=3)
    yield Row("Python: an imported model's probabilities", theirs / ours, "times XGBoost", least=5)
