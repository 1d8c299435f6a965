"""Prints tests/golden/fhmm/hmmlearn.txt: simulated chains and mains, with hmmlearn's path on their joint chain."""

from functools import reduce

import numpy as np
from hmmlearn.hmm import GaussianHMM

SIZES = (3, 2, 4, 3, 2)
rng = np.random.default_rng(0)
means = [np.round(rng.uniform(0, 600, size)) for size in SIZES]
variances = [np.round(rng.uniform(20, 400, size)) for size in SIZES]
initial = [rng.dirichlet(np.ones(size)) for size in SIZES]
transitions = [0.9 * np.eye(size) + 0.1 * rng.dirichlet(np.ones(size), size) for size in SIZES]

joint = GaussianHMM(int(np.prod(SIZES)), "diag")
joint.n_features = 1
joint.means_ = reduce(np.add.outer, means).reshape(-1, 1)
joint.covars_ = reduce(np.add.outer, variances).reshape(-1, 1)
joint.startprob_ = reduce(np.kron, initial)
joint.transmat_ = reduce(np.kron, transitions)
mains = np.round(joint.sample(600, random_state=0)[0])

print("# From record_hmmlearn.py. Each chain's means, variances, initial and transitions; mains; each chain's path.")
parameters = [part for chain in zip(means, variances, initial, transitions, strict=True) for part in chain]
for line in (*parameters, mains, *np.unravel_index(joint.predict(mains), SIZES)):
    print(*(f"{value:.17g}" for value in line.ravel()))
