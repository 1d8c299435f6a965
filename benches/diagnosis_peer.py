"""The default stack's recipe on LightGBM, for two classes: the peer in the benchmark of fitting the whole stack.

It does the same work as gridlens with the same stopping rule, and bins the data once for each stage. It leaves out the
third stage's network, which only favours it.
"""

from typing import Any

import lightgbm as lgb
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold

Floats = NDArray[np.float64]

COMMON = {"objective": "binary", "num_threads": 1, "verbose": -1, "bagging_fraction": 0.8, "bagging_freq": 1}
BINNING = {"verbose": -1, "min_data_in_bin": 1, "feature_pre_filter": False}
SETTINGS = ("num_leaves", "extra_trees", "feature_fraction", "min_data_in_leaf", "learning_rate")
MEMBERS = (
    (6, False, 1.0, 20, 0.1),
    (31, False, 0.7, 10, 0.1),
    (95, False, 1.0, 20, 0.1),
    (8, True, 1.0, 3, 0.2),
    (48, True, 1.0, 3, 0.1),
)
TOLERANCE = 1e-5


def stopped_early(
    settings: dict[str, Any], data: lgb.Dataset, rows: Floats, folds: list[Any], rounds: int, patience: int
) -> tuple[lgb.Booster, Floats]:
    """A model of all rows, and each row's logit from the model that did not see its fold."""
    stop = lgb.early_stopping(patience, verbose=False, min_delta=TOLERANCE)
    found: Any = lgb.cv(COMMON | settings, data, rounds, folds=folds, callbacks=[stop], return_cvbooster=True)
    best = len(found["valid binary_logloss-mean"])
    held_out = np.zeros(len(rows))
    for booster, (_, fold) in zip(found["cvbooster"].boosters, folds, strict=True):
        held_out[fold] = booster.predict(rows[fold], raw_score=True, num_iteration=best, num_threads=1)
    return lgb.train(COMMON | settings, data, round(1.1 * best)), held_out


def blend_weights(logits: Floats, labels: NDArray[np.int32]) -> Floats:
    def objective(weights: Floats) -> tuple[float, Floats]:
        blend, pull = logits @ weights, weights - 0.2
        loss = np.sum(np.logaddexp(0, blend) - labels * blend) + 5 * pull @ pull
        return float(loss), (expit(blend) - labels) @ logits + 10 * pull

    return np.asarray(minimize(objective, np.full(5, 0.2), jac=True, bounds=[(0, None)] * 5).x)


def fit_stack(rows: Floats, labels: NDArray[np.int32]) -> int:
    """Fits the stack, and returns the number of leaves that it keeps. A member of weight 0 is fitted but not kept."""
    first_folds, second_folds = (
        list(StratifiedKFold(3, shuffle=True, random_state=seed).split(rows, labels)) for seed in (0, 1)
    )
    data = lgb.Dataset(rows, labels, params=BINNING, free_raw_data=False)
    members = [
        stopped_early(dict(zip(SETTINGS, member, strict=True)) | {"lambda_l2": 1}, data, rows, first_folds, 1000, 30)
        for member in MEMBERS
    ]
    logits = np.column_stack([held_out for _, held_out in members])
    weights = blend_weights(logits, labels)
    blend, logits = logits @ weights, logits[:, weights > 0]

    models = [model for (model, _), weight in zip(members, weights, strict=True) if weight > 0]
    narrow, wide = np.column_stack([logits, blend]), np.column_stack([logits, blend, rows])
    for features, kinds in ((narrow, [(4, False)]), (wide, [(8, False), (8, True)])):
        data = lgb.Dataset(features, labels, init_score=blend, params=BINNING | {"max_bin": 63}, free_raw_data=False)
        for leaves, is_random in kinds:
            settings = dict(zip(SETTINGS, (leaves, is_random, 1.0, 20, 0.05), strict=True)) | {"lambda_l2": 10}
            models.append(stopped_early(settings, data, features, second_folds, 200, 10)[0])
    return sum(map(leaves_of, models))


def leaves_of(model: lgb.Booster) -> int:
    lines = model.model_to_string().splitlines()
    return sum(int(line.partition("=")[2]) for line in lines if line.startswith("num_leaves="))
