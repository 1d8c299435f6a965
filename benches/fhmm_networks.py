"""The default disaggregation model with its networks, and those beside the same layers in PyTorch.

The networks have no call of their own. So their time is the difference between two calls that differ only by them, and
includes their features, and in training the remixing and its decoding. PyTorch is given its features ready.
"""

import ctypes
from collections.abc import Callable, Iterator

import numpy as np

from fhmm import AUTO, DAY_MINUTES, MINUTE_MS, REFINED, Home, real, simulated
from fhmm_accuracy import averaged
from harness import Row, Skipped, added_peak_bytes, seconds

NETWORKS, CHANNELS, DILATIONS, HEADS = 4, 24, (1, 2, 4, 8, 16, 32, 64), 4
WINDOWS, WINDOW_ROWS = 4, 512
MAINS_FEATURES = 17
TIMED_STEPS = 100
# Fewer days than a model needs for networks.
TREES_ONLY_MINUTES = 4 * DAY_MINUTES - 1


def torch_works(width: int, samples: int) -> tuple[Callable[[], None], Callable[[], None]]:
    """Training every network for TIMED_STEPS, and running every one over `samples`."""
    try:
        import torch
    except ImportError as error:
        raise Skipped("PyTorch is not installed") from error
    torch.set_num_threads(1)
    nn, features = torch.nn, MAINS_FEATURES + 2 * width
    first = nn.Conv1d(features, CHANNELS, 1)
    blocks = [nn.Conv1d(CHANNELS, CHANNELS, 3, padding=distance, dilation=distance) for distance in DILATIONS]
    last = nn.Sequential(nn.Conv1d(CHANNELS, CHANNELS, 1), nn.ReLU(), nn.Conv1d(CHANNELS, HEADS * width, 1))
    optimiser = torch.optim.AdamW(nn.ModuleList([first, *blocks, last]).parameters(), 0.001, fused=True)
    windows, truth = torch.randn(WINDOWS, features, WINDOW_ROWS), torch.rand(WINDOWS, width, WINDOW_ROWS)
    # Pieces that fit the cache are quicker than one long series. Their overlap is left out, in PyTorch's favour.
    piece = torch.randn(1, features, 4096)

    def forward(rows: torch.Tensor) -> torch.Tensor:
        rows = first(rows)
        for block in blocks:
            rows = rows + block(rows).relu()
        outputs: torch.Tensor = last(rows)
        return outputs

    def train() -> None:
        for _ in range(NETWORKS * TIMED_STEPS):
            logit, if_on, if_off, mean = forward(windows).chunk(HEADS, dim=1)
            is_on = truth > 0.1
            loss = (torch.where(is_on, if_on, if_off) - truth).abs().mean()
            loss = loss + 0.5 * nn.functional.poisson_nll_loss(mean, truth)
            loss = loss + 0.3 * nn.functional.binary_cross_entropy_with_logits(logit, is_on.float())
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    def run() -> None:
        with torch.inference_mode():
            for _ in range(NETWORKS * samples // piece.shape[2]):
                forward(piece)

    return train, run


def peer_rows() -> Iterator[Row]:
    home = real("ukdale-2")
    train, run = torch_works(home.width, len(home.mains))
    few, more = (home.fitting(REFINED, 5 * DAY_MINUTES, steps) for steps in (20, 20 + TIMED_STEPS))
    theirs, before, after = seconds(train, few, more, turns=3)
    detail = f"{1e3 * (after - before) / NETWORKS / TIMED_STEPS:.1f} ms a step"
    yield Row("The networks, training", theirs / (after - before), "times PyTorch", 2, detail=detail)

    models = (home.fit(REFINED, minutes, 20) for minutes in (TREES_ONLY_MINUTES, 5 * DAY_MINUTES))
    theirs, before, after = seconds(run, *(home.decoding(model, home.mains) for model in models))
    detail = f"{1e6 * (after - before) / len(home.mains):.1f} µs a sample for all four"
    yield Row("The networks, running", theirs / (after - before), "times PyTorch", 2, detail=detail)


def decoding_rows() -> Iterator[Row]:
    """The time of decoding does not depend on how long the networks were trained."""
    for minutes, least in ((1, 100), (15, 1500)):
        home = averaged(real("ukdale-2"), minutes * MINUTE_MS)
        days = len(home.mains) * minutes / DAY_MINUTES
        (taken,) = seconds(home.decoding(home.fit(AUTO, steps=20), home.mains))
        yield Row(f"The default model, decoding ukdale-2 at {minutes} min", days / taken, "meter-days a second", least)


def year_rows() -> Iterator[Row]:
    year = 365 * DAY_MINUTES
    home: Home = simulated(5, year)
    model, sizes = ctypes.c_void_p(), []

    def fit_year() -> None:
        sizes.append(added_peak_bytes(lambda: setattr(model, "value", home.fit(AUTO, year).value)))

    tenth, whole = seconds(home.fitting(AUTO, year // 10), fit_year, turns=1)
    yield Row("The default model, fitting a simulated year of minutes", whole, "s", most=60)
    given = home.mains.nbytes + home.appliances.nbytes
    yield Row("Its peak memory, with the data", (sizes[0] + given) / 1e6, "MB", most=500)
    yield Row("Fitting that year against a tenth of it", whole / tenth, "times the time", most=12)
    tenth, whole = seconds(
        home.decoding(model, np.copy(home.mains[: year // 10])), home.decoding(model, home.mains), turns=5
    )
    yield Row("Decoding that year against a tenth of it", whole / tenth, "times the time", most=12)


def rows() -> Iterator[Row]:
    yield from year_rows()
    yield from decoding_rows()
    yield from peer_rows()
