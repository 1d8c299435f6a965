"""Exact factorial Viterbi beside hmmlearn's on the joint chain, and the cost of adapting a model."""

import ctypes
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np
from hmmlearn.hmm import GaussianHMM

from fhmm import EDGES, MINUTE_MS, Floats, Handle, simulated
from harness import LIBRARY, Buffer, Row, added_peak_bytes, call, seconds

CHAINS = 5
VARIANCE = 25.0
SAMPLES = 50_000
YEAR_SECONDS = 365 * 86_400


class Circuit:
    """Five simulated loads with the same number of levels, as a gridlens model and as one hidden Markov chain."""

    def __init__(self, states: int) -> None:
        self.rng, self.states = np.random.default_rng(states), states
        self.means = np.c_[np.zeros(CHAINS), self.rng.uniform(50, 2000, (CHAINS, states - 1))]
        self.steps = 0.97 * np.eye(states) + 0.03 / states
        self.model, size = Handle(), self.means.size
        names, counts = [f"load {n}" for n in range(CHAINS)], np.full(CHAINS, states, np.uint32)
        levels = (self.means, np.full(size, VARIANCE), np.full(size, 1 / states), size)
        steps = np.tile(self.steps.ravel(), CHAINS)
        given = (names, CHAINS, 1000, counts, CHAINS, *levels, steps, steps.size)
        call("fhmm_from_chains", *given, ctypes.byref(self.model))

    def peer(self) -> GaussianHMM:
        joint = self.states**CHAINS
        digits = np.indices([self.states] * CHAINS).reshape(CHAINS, joint)
        peer = GaussianHMM(joint, "diag")
        peer.startprob_ = np.full(joint, 1 / joint)
        peer.transmat_ = np.prod(self.steps[digits[:, :, None], digits[:, None, :]], axis=0)
        peer.means_ = reduce(np.add.outer, self.means).reshape(-1, 1)
        peer.covars_ = np.full((joint, 1), CHAINS * VARIANCE)
        return peer

    def mains(self, samples: int) -> Floats:
        total = self.rng.normal(0, np.sqrt(CHAINS * VARIANCE), samples)
        for levels in self.means:
            draws = np.cumsum(self.rng.random(samples) < 0.03)
            total += self.rng.choice(levels, draws[-1] + 1)[draws]
        return total

    def decoding(self, mains: Floats, watts: Floats) -> Callable[[], None]:
        return lambda: call("fhmm_decode", self.model, mains, len(mains), 1000, watts, watts.size, None)


def viterbi_row(states: int, peer_samples: int, least: float) -> Row:
    """hmmlearn's time per sample does not depend on the length, so it gets a short series, which both must agree on."""
    circuit = Circuit(states)
    peer, mains, watts = circuit.peer(), circuit.mains(SAMPLES), np.ones((SAMPLES, CHAINS))
    short = mains[:peer_samples]
    circuit.decoding(short, watts)()
    # gridlens never gives the appliances more than the meter read.
    expected = np.minimum(peer.means_[peer.predict(short[:, None]), 0], short.clip(0))
    if not np.allclose(watts[:peer_samples].sum(axis=1), expected):
        raise RuntimeError(f"gridlens and hmmlearn find different paths through chains of {states} states")
    theirs, ours = seconds(lambda: peer.predict(short[:, None]), circuit.decoding(mains, watts), turns=3)
    theirs, ours = 1e6 * theirs / peer_samples, 1e6 * ours / SAMPLES
    work, detail = f"Exact Viterbi, 5 chains of {states} states", f"{ours:.2f} µs a sample against {theirs:,.0f}"
    return Row(work, theirs / ours, "times hmmlearn", least, detail=detail)


def year_row() -> Row:
    circuit = Circuit(3)
    mains, watts = np.resize(circuit.mains(1 << 20), YEAR_SECONDS), np.ones((YEAR_SECONDS, CHAINS))
    added = added_peak_bytes(circuit.decoding(mains, watts))
    return Row("Exact Viterbi, a year at 1 Hz on 243 states", added / 1e6, "MB beyond input and output", most=64)


def adaptation_rows() -> Iterator[Row]:
    month = 30 * 1440
    model, mains = simulated(4, month).fit(EDGES), simulated(5, 10 * month).mains
    adapted, stored = Handle(), Buffer()

    def adapting(samples: int) -> Callable[[], None]:
        def work() -> None:
            LIBRARY.gridlens_fhmm_free(adapted)
            call("fhmm_adapt", model, mains, samples, MINUTE_MS, ctypes.byref(adapted), None)

        return work

    def loading() -> None:
        meter = Handle()
        call("fhmm_load_adaptation", model, Handle(stored.data), stored.len, ctypes.byref(meter))
        LIBRARY.gridlens_fhmm_free(meter)

    long, usual = seconds(adapting(10 * month), adapting(month), turns=2)
    call("fhmm_save_adaptation", adapted, stored)
    detail = f"{usual:.2f} s for a month by the minute"
    yield Row("Adapting to ten months against one", long / usual, "times the time", most=12, detail=detail)
    yield Row("One meter's adaptation", stored.len / 1e3, "kB", detail=f"loaded in {1e3 * seconds(loading)[0]:.1f} ms")


def rows() -> Iterator[Row]:
    yield viterbi_row(3, 4000, 30)
    yield viterbi_row(4, 200, 800)
    yield from adaptation_rows()
    yield year_row()
