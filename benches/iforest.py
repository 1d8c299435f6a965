"""The isolation forest beside scikit-learn, coniferest and isotree, on the shuttle data."""

import ctypes
from collections.abc import Callable, Iterator

import isotree
import numpy as np
import pandas as pd
from coniferest.isoforest import IsolationForest as Coniferest
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest

from harness import LIBRARY, Row, added_peak_bytes, argument, call, compiled, data, seconds

Values = NDArray[np.float64]
TREES, SAMPLE = 100, 256
SINGLE_PRECISION = 1
SINGLE_ROWS = 5000


def fit(values: Values) -> ctypes.c_void_p:
    forest = ctypes.c_void_p()
    call("iforest_fit", values, *values.shape, None, None, ctypes.byref(forest), None)
    return forest


def score(forest: ctypes.c_void_p, values: Values, scores: Values) -> None:
    call("iforest_score", forest, values, *values.shape, scores, len(scores), None)


def fit_isotree(values: Values, trees: int = TREES) -> isotree.IsolationForest:
    """The classic forest: one column to a split, and no handling of missing values."""
    options = {"ndim": 1, "ntrees": trees, "sample_size": SAMPLE, "max_depth": 8, "missing_action": "fail"}
    return isotree.IsolationForest(**options, nthreads=1).fit(values)


def imported(peer: IsolationForest) -> ctypes.c_void_p:
    trees = [estimator.tree_ for estimator in peer.estimators_]
    fields = ("children_left", "children_right", "feature", "threshold", "n_node_samples", "missing_go_to_left")
    arrays = [np.concatenate([getattr(tree, field) for tree in trees]) for field in fields]
    sizes, forest = np.array([tree.node_count for tree in trees]), ctypes.c_void_p()
    shape = (len(arrays[0]), None, peer.n_features_in_, int(peer.max_samples_))
    call("iforest_from_trees", sizes, len(sizes), *arrays, *shape, 0.6, SINGLE_PRECISION, ctypes.byref(forest))
    return forest


def batch(values: Values) -> Iterator[Row]:
    peer = IsolationForest(n_estimators=TREES, max_samples=SAMPLE, random_state=0).fit(values)
    forest, scores = imported(peer), np.zeros(len(values))
    ours, theirs = seconds(lambda: score(forest, values, scores), lambda: peer.score_samples(values))
    rates = f"the same trees; {len(values) / ours / 1e6:.2f} against {len(values) / theirs / 1e6:.2f} million rows/s"
    yield Row("Scoring shuttle, 100 trees", theirs / ours, "times scikit-learn", least=25, detail=rates)
    apart = float(np.abs(scores + peer.score_samples(values)).max())
    yield Row("Scores of scikit-learn's trees on shuttle", apart, "at most from its own", most=1e-6)

    # It is quickest in single precision, so it is given that.
    narrow = values.astype(np.float32)
    compiled_peer = Coniferest(n_trees=TREES, n_subsamples=SAMPLE, max_depth=8, n_jobs=1, random_seed=0).fit(narrow)
    ours, theirs = seconds(lambda: score(forest, values, scores), lambda: compiled_peer.score_samples(narrow))
    yield Row("Scoring shuttle, 100 trees of its own", theirs / ours, "times coniferest", least=2)


def one_row(values: Values) -> Iterator[Row]:
    singles, scores = values[:SINGLE_ROWS], np.zeros(SINGLE_ROWS)
    forest, loop = fit(values), compiled("iforest_one_row.c").score_one_by_one

    def ours() -> None:
        if loop(forest, *map(argument, (singles, *singles.shape, scores))):
            raise RuntimeError("a row was refused")

    def theirs(trees: int) -> Callable[[], object]:
        # The wheel does not export isotree's C API. This is the compiled call under its `predict`, without the checks.
        predict, apart = fit_isotree(values, trees)._cpp_obj.predict, list(singles[:, None, :])
        real, index = np.empty(0), np.empty(0, dtype=ctypes.c_size_t)
        return lambda: [predict(real, index, row, None, False, 1, 1, True, False, False) for row in apart]

    public = fit_isotree(values)
    works = (ours, theirs(TREES), theirs(1), lambda: [public.predict(row) for row in singles[:, None, :]])
    mine, whole, overhead, checked = (1e6 * time / SINGLE_ROWS for time in seconds(*works))
    times = f"{mine:.2f} against {whole:.1f} µs for its compiled call; its `predict` takes {checked:.0f} µs"
    yield Row("One row through the C ABI", whole / mine, "times isotree", least=15, detail=times)
    detail = f"its compiled call less the {overhead:.1f} µs that it takes with one tree"
    yield Row("One row, against isotree's walk alone", (whole - overhead) / mine, "times isotree", detail=detail)


def fitting(values: Values) -> Row:
    sample = np.ascontiguousarray(values[:SAMPLE])
    ours, theirs = seconds(lambda: LIBRARY.gridlens_iforest_free(fit(sample)), lambda: fit_isotree(sample), turns=30)
    detail = f"{1e3 * ours:.2f} against {1e3 * theirs:.2f} ms; ours includes the threshold and the ranges"
    return Row("Fitting 100 trees on 256 rows", theirs / ours, "times isotree", least=1, detail=detail)


def growth(values: Values) -> Iterator[Row]:
    tenfold = np.tile(values, (10, 1))
    scores = np.ones(len(tenfold))

    def work(rows: Values) -> None:
        forest = fit(rows)
        score(forest, rows, scores)
        LIBRARY.gridlens_iforest_free(forest)

    small, large = seconds(lambda: work(values), lambda: work(tenfold))
    yield Row("Fitting and scoring ten times shuttle", large / small, "times the time", most=12)
    small, large = added_peak_bytes(lambda: work(values)), added_peak_bytes(lambda: work(tenfold))
    yield Row(
        "Its memory beyond input and output", large / 1e6, "MB", detail=f"{small / 1e6:.1f} MB for shuttle itself"
    )


def rows() -> Iterator[Row]:
    table = pd.read_csv(data("profile/outliers/shuttle.csv.gz")).drop(columns="label")
    values = np.ascontiguousarray(table, dtype=np.float64)
    yield from batch(values)
    yield from one_row(values)
    yield fitting(values)
    yield from growth(values)
