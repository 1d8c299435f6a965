"""Prints the first accuracy table of docs/fhmm.md, from the staged library and the homes under GRIDLENS_DATA."""

import numpy as np
import pandas as pd

from fhmm import AUTO, EDGES, Home, real
from harness import call, data

HOMES = ("redd-1", "redd-3", "ukdale-2", "refit-2", "ideal-65")
HIGH_POWER = {"microwave", "kettle", "shower"}
LEAST_ON_MS = 1_200_000


def averaged(home: Home, period_ms: int) -> Home:
    """The means over each period, which are missing if any of their samples is."""
    rows = max(1, period_ms // home.period_ms)
    table = np.c_[home.mains, home.appliances][: len(home.mains) // rows * rows]
    means = table.reshape(-1, rows, 1 + home.width).mean(axis=1)
    return Home(means[:, 0], means[:, 1:], rows * home.period_ms)


def scores(name: str, home: Home, method: int) -> tuple[float, float]:
    """NMAE and F1 on the last 30 %, as means over the appliances that ran in both parts."""
    appliances = pd.read_csv(data(f"nilm/{name}.csv.gz"), nrows=0).columns[2:]
    mains, truth = home.mains[home.cut :], home.appliances[home.cut :]
    said = np.empty_like(truth)
    call("fhmm_decode", home.fit(method), mains, len(mains), home.period_ms, said, said.size, None)
    whole = ~np.isnan(truth + said).any(axis=1)
    truth, said = truth[whole], said[whole]
    limits = np.array([200 if appliance in HIGH_POWER else 50 for appliance in appliances])
    trained_on = (home.appliances[: home.cut] >= limits).sum(axis=0)
    ran = np.minimum((truth >= limits).sum(axis=0), trained_on) * home.period_ms >= LEAST_ON_MS
    truth, said, limits = truth[:, ran], said[:, ran], limits[ran]
    on, said_on = truth >= limits, said >= limits
    nmae = np.abs(said - truth).sum(axis=0) / truth.sum(axis=0)
    f1 = 2 * (on & said_on).sum(axis=0) / (on.sum(axis=0) + said_on.sum(axis=0))
    return float(nmae.mean()), float(f1.mean())


def line(label: str, homes: tuple[str, ...], period_ms: int = 0) -> None:
    at_period = [(name, averaged(real(name), period_ms)) for name in homes]
    means = (np.mean([scores(name, home, method) for name, home in at_period], axis=0) for method in (EDGES, AUTO))
    print(f"| {label} | {' | '.join(f'{nmae:.2f} / {f1:.2f}' for nmae, f1 in means)} |", flush=True)


def main() -> None:
    for name in HOMES:
        line(name, (name,))


if __name__ == "__main__":
    main()
