"""The monitor's speed and memory on simulated plants, beside scikit-learn's Mahalanobis distance."""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.covariance import EmpiricalCovariance

from harness import Row, added_peak_bytes, argument, compiled, seconds
from monitor_plants import Monitor, minutes, process

HISTORY, PUSHES, PEER_ROWS = 10_000, 20_000, 200
YEAR = 525_600


def scoring(n_tags: int, n_rows: int, is_series: bool, least: float | None) -> Iterator[Row]:
    values = process(np.random.default_rng(n_tags), HISTORY + n_rows, n_tags)
    history, run, times_ms = values[:HISTORY], values[HISTORY:], minutes(n_rows)
    monitor, peer = Monitor(minutes(HISTORY) if is_series else None, history), EmpiricalCovariance().fit(history)
    what = f"{n_tags} tags, {'a series' if is_series else 'independent rows'}"
    verdicts = monitor.run(times_ms, run)
    ours, theirs = seconds(lambda: monitor.run(times_ms, run, verdicts), lambda: peer.mahalanobis(run), turns=15)
    detail = f"{1e6 * ours / n_rows:.2f} against {1e6 * theirs / n_rows:.2f} µs a row"
    yield Row(f"A whole table, {what}", theirs / ours, "times scikit-learn", least=least, detail=detail)

    loop, singles = compiled("monitor_one_row.c").push_one_by_one, run[:PUSHES]
    gappy = np.where(np.random.default_rng(0).random(singles.shape) < 0.05, np.nan, singles)
    for name, rows in ((f"A push, {what}", singles), ("The same with 5 % of the cells empty", gappy)):

        def push(rows: np.ndarray = rows) -> None:
            if loop(monitor.handle, *map(argument, (times_ms, rows, *rows.shape))):
                raise RuntimeError("a row was refused")

        ours, theirs = seconds(push, lambda: [peer.mahalanobis(row) for row in run[:PEER_ROWS, None]], turns=3)
        ours, theirs = 1e6 * ours / len(rows), 1e6 * theirs / PEER_ROWS
        detail, most = f"{ours:.2f} against {theirs:.0f} µs", 0.1 if n_tags == 50 else None
        yield Row(name, ours / theirs, "of scikit-learn's time", most=most, detail=detail)


def growth() -> Iterator[Row]:
    values = process(np.random.default_rng(1), 200_000, 50)

    def work(n_rows: int) -> None:
        Monitor(minutes(n_rows), values[:n_rows]).run(minutes(n_rows), values[:n_rows])

    small, large = seconds(lambda: work(20_000), lambda: work(200_000), turns=3)
    detail = f"{small:.2f} s for 20,000 rows of 50 tags"
    yield Row("Fitting and running ten times the rows", large / small, "times the time", most=12, detail=detail)


def year() -> Row:
    values, times_ms, start = process(np.random.default_rng(2), YEAR, 500), minutes(YEAR), time.process_time()
    added = added_peak_bytes(lambda: Monitor(times_ms, values))
    detail = f"the table is {values.nbytes / 1e9:.1f} GB; {time.process_time() - start:.0f} s"
    return Row(
        "Fitting a year of minutes, 500 tags", 1 + added / values.nbytes, "times the table", most=2, detail=detail
    )


def rows() -> Iterator[Row]:
    yield from scoring(50, 100_000, is_series=True, least=2)
    yield from scoring(50, 100_000, is_series=False, least=None)
    yield from scoring(8, 100_000, is_series=True, least=None)
    yield from scoring(500, 2000, is_series=True, least=2)
    yield from growth()
    yield year()
