"""The monitor's ROC-AUC beside smoothed Hotelling's T², and with and without its curves."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter
from sklearn.metrics import roc_auc_score

from harness import Row, data
from monitor_plants import Monitor, Values, minutes, process, turbine, wander

Mask = NDArray[np.bool_]
HISTORY, RUN = 3000, 4000
INCIDENTS = ((400, 40), (1200, 120), (2000, 300), (3200, 120))


def smoothed_t2(history: Values, run: Values) -> Values:
    """The squared Mahalanobis distance, with its logarithm averaged over 8 rows."""
    mean, deviation = history.mean(0), np.where(np.ptp(history, axis=0) > 0, history.std(0), 1)
    covariance = np.atleast_2d(np.cov(((history - mean) / deviation).T)) + 1e-4 * np.eye(len(mean))
    standard = (run - mean) / deviation
    squares = (standard * np.linalg.solve(covariance, standard.T).T).sum(1)
    return np.asarray(lfilter([1 / 8], [1, -7 / 8], np.log1p(squares)))


def compared(work: str, pairs: list[tuple[float, float]], detail: str = "") -> Row:
    ours, theirs = np.mean(pairs, axis=0)
    return Row(work, ours, "ROC-AUC", least=theirs, detail=f"the target is smoothed T²'s{detail}")


def faults(random: np.random.Generator) -> list[Callable[[Values], Values]]:
    """Each gives what to add to an incident's rows, in units of a sensor's noise."""

    def some(rows: Values, count: int) -> Values:
        return np.asarray(random.choice([-1.0, 1.0], rows.shape[1]) * (random.permutation(rows.shape[1]) < count))

    return [
        lambda rows: 0.6 * some(rows, rows.shape[1]),
        lambda rows: 0.6 * random.normal(size=rows.shape),
        lambda rows: 3 * some(rows, 1),
        lambda rows: np.outer(np.linspace(0, 7, len(rows)), some(rows, 2)),
        lambda rows: np.outer(2 * np.sin(np.arange(len(rows)) / 2), some(rows, 1 + rows.shape[1] // 4)),
        lambda rows: np.outer(9.0 * (random.random(len(rows)) < 0.08), some(rows, 1)),
    ]


def simulated() -> Iterator[Row]:
    random, n_rows = np.random.default_rng(0), HISTORY + RUN
    day = np.sin(np.arange(n_rows) * 2 * np.pi / 288)[:, None]
    plants: dict[str, Callable[[], Values]] = {
        "30 tags with common causes": lambda: process(random, n_rows, 30),
        "20 independent tags": lambda: random.normal(size=(n_rows, 20)),
        "a daily round and heavy tails": lambda: 4 * day * random.random(25) + 0.6 * random.standard_t(3, (n_rows, 25)),
        "machines that switch": lambda: (
            process(random, n_rows, 14) + (wander(random, n_rows, 2, 0.99) > 0) @ random.normal(0, 10, (2, 14))
        ),
        "slow seasons": lambda: (
            process(random, n_rows, 12) + wander(random, n_rows, 12, 0.998) * 4 * (np.arange(12) < 4)
        ),
        "3 tags": lambda: process(random, n_rows, 3),
    }
    for name, plant in plants.items():
        pairs = []
        for fault in 3 * faults(random):
            history, run = np.split(plant(), [HISTORY])
            faulty = np.zeros(RUN, bool)
            for first, length in INCIDENTS:
                run[first : first + length] += fault(run[first : first + length])
                faulty[first : first + length] = True
            ours = Monitor(minutes(HISTORY), history).run(minutes(RUN), run)["score"]
            pairs.append((roc_auc_score(faulty, ours), roc_auc_score(faulty, smoothed_t2(history, run))))
        yield compared(f"Simulated: {name}", pairs)


def power_curve() -> Row:
    """Every 500 rows, the turbine gives a fifth too little for 72 rows."""
    history, run = np.split(turbine(np.random.default_rng(1), 30_000), [10_000])
    faulty = np.arange(len(run)) % 500 >= 428
    run[faulty, 1] *= 0.8
    aucs, caught = [], []
    for linear in (False, True):
        verdicts = Monitor(minutes(len(history)), history, linear).run(minutes(len(run)), run)
        aucs.append(roc_auc_score(faulty, verdicts["score"]))
        caught.append(int((starts(verdicts["alarm"] == 1) & faulty).reshape(-1, 500).any(1).sum()))
    detail = f"the target is the linear monitor's; {caught[0]} against {caught[1]} of 40 caught"
    return Row("A simulated turbine that gives too little", aucs[0], "ROC-AUC", least=aucs[1], detail=detail)


def starts(alarm: Mask) -> Mask:
    return np.asarray(alarm & ~np.r_[False, alarm[:-1]])


def series(path: Path) -> tuple[NDArray[np.int64], Values]:
    table = pd.read_csv(path)
    return pd.to_datetime(table.pop("timestamp")).to_numpy("M8[ms]").astype(np.int64), table.to_numpy(float)


def measured(folder: Path) -> Row:
    incidents, pairs, counts = pd.read_csv(folder / "incidents.csv"), [], np.zeros(3, int)
    for path in sorted(path for path in folder.glob("*.csv.gz") if "healthy" not in path.name):
        name = path.name.removesuffix(".csv.gz")
        own = folder / f"{name}.healthy.csv.gz"
        history, (times_ms, run) = series(own if own.exists() else folder / "healthy.csv.gz"), series(path)
        ends = incidents.loc[incidents.run == name, ["from", "to"]].to_numpy("M8[ms]").astype(np.int64)
        spans = (ends[:, :1] <= times_ms) & (times_ms <= ends[:, 1:])
        verdicts, faulty = Monitor(*history).run(times_ms, run), spans.any(0)
        started = starts(verdicts["alarm"] == 1)
        counts += [(spans & started).any(1).sum(), (started & ~faulty).sum(), (~faulty).sum()]
        if faulty.any():
            pairs.append(
                (roc_auc_score(faulty, verdicts["score"]), roc_auc_score(faulty, smoothed_t2(history[1], run)))
            )
    detail = f"; {counts[0]} of {len(incidents)} caught; {1000 * counts[1] / counts[2]:.2f} false alarms in 1,000 rows"
    return compared(folder.name, pairs, detail)


def labelled(name: str) -> Row:
    """Fits to the healthy training rows of a table of faults, and scores its test rows."""
    train, test = (pd.read_csv(data(f"fault/{name}-{part}.csv.gz")) for part in ("train", "test"))
    healthy, label = train[train.pop("label") == 0].to_numpy(float), test.pop("label")
    scores = [Monitor(None, healthy, linear).run(None, test.to_numpy(float))["score"] for linear in (False, True)]
    curved, straight = (roc_auc_score(label, score) for score in scores)
    return Row(f"Independent rows: {name}", curved, "ROC-AUC", detail=f"{straight:.3f} with no curves")


def rows() -> Iterator[Row]:
    yield from simulated()
    yield power_curve()
    for name in ("transformer", "machine", "pump", "water", "chemical"):
        yield measured(data(f"telemetry/{name}"))
    yield from map(labelled, ("wind", "ai4i"))
