"""The isolation forest."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gridlens._arrays import Floats, floats, integers, labelled_like, name_list, training_table
from gridlens._columns import TableModel
from gridlens._native import Control, call, constant, get
from gridlens._structs import Option, Record, Records, as_record, given_back, options_for, room_for


class IForest(TableModel):
    """Scores rows of any features by how strange they are."""

    _kind = "iforest"

    @classmethod
    def fit(
        cls, rows: ArrayLike, names: Iterable[str] | None = None, *, control: Control | None = None, **options: Option
    ) -> Self:
        """Learns from unlabelled rows. `options` are the fields of `gridlens_iforest_options`, such as `trees`."""
        values, columns = training_table(rows, names)
        settings = options_for("iforest", options)
        return cls._made_by("iforest_fit", values, *values.shape, columns, settings, ..., control)

    @classmethod
    def from_sklearn(cls, forest: Any) -> Self:
        """Takes over a fitted `sklearn.ensemble.IsolationForest`, with its scores and its threshold."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        n_cols = forest.n_features_in_
        # A tree that was grown on some of the columns numbers only those.
        used = [part if len(part) < n_cols else np.arange(n_cols) for part in forest.estimators_features_]
        columns = [
            np.where(tree.feature < 0, -1, part[tree.feature.clip(0)]) for tree, part in zip(trees, used, strict=True)
        ]
        sizes = integers([tree.node_count for tree in trees], "node counts", np.int64, None)
        n_nodes = int(sizes.sum())

        def joined(field: str, dtype: type = np.int64) -> Any:
            return integers(np.concatenate([getattr(tree, field) for tree in trees]), field, dtype, n_nodes)

        names = getattr(forest, "feature_names_in_", None)
        return cls._made_by(
            "iforest_from_trees",
            *(sizes, len(sizes), joined("children_left"), joined("children_right")),
            integers(np.concatenate(columns), "features", np.int64, n_nodes),
            floats(np.concatenate([tree.threshold for tree in trees]), "thresholds", n_nodes),
            *(joined("n_node_samples"), joined("missing_go_to_left", np.uint8), n_nodes),
            *(None if names is None else name_list(names, n_cols), n_cols, forest.max_samples_, -forest.offset_),
            *(constant("IFOREST_SINGLE_PRECISION"), ...),
        )

    def calibrate(self, rows: ArrayLike, contamination: float = 0, *, control: Control | None = None) -> Self:
        """The same trees, with the threshold and ranges that `fit` would take from `rows`."""
        model, values = self._reading(rows)
        return self._made_by("iforest_calibrate", model, values, *values.shape, contamination, ..., control)

    @property
    def threshold(self) -> float:
        """The score above which a row is an anomaly."""
        return float(get("iforest_threshold", self))

    @property
    def impossible_count(self) -> int:
        """The error codes and absurd values that fitting left out."""
        return int(get("iforest_impossible_count", self))

    @property
    def ranges(self) -> Floats:
        """A row for each column, with the least and the most that it was in training."""
        ranges = np.empty((get("iforest_column_count", self), 2))
        call("iforest_ranges", self, ranges, ranges.size)
        return ranges

    def score(self, rows: ArrayLike, *, control: Control | None = None) -> Floats:
        """A score from 0 to 1 for each row. Larger is stranger, and 0.5 or less is ordinary."""
        model, values = self._reading(rows)
        scores = np.empty(len(values))
        call("iforest_score", model, values, *values.shape, scores, len(scores), control)
        return scores

    def judge(self, rows: ArrayLike, *, control: Control | None = None) -> Records:
        """A `gridlens_iforest_verdict` for each row. Use this, not the score alone, to raise alarms."""
        model, values = self._reading(rows)
        room = room_for("iforest_verdict", len(values))
        call("iforest_judge", model, values, *values.shape, *room, control)
        return room[0]

    def explain(self, rows: ArrayLike, *, control: Control | None = None) -> Any:
        """Each column's share in isolating each row: an array, or a frame for a frame."""
        model, values = self._reading(rows)
        shares = np.empty(values.shape)
        call("iforest_explain", model, values, *values.shape, shares, shares.size, control)
        return labelled_like(rows, shares)

    def totals(self, rows: ArrayLike, *, control: Control | None = None) -> tuple[Record, Records]:
        """Counts the verdicts on rows: a `gridlens_iforest_total`, and each column's `gridlens_iforest_blame`."""
        model, values = self._reading(rows)
        verdicts = given_back("iforest_verdict", model.judge(values, control=control))
        total, _, size = room_for("iforest_total", 1)
        blame = room_for("iforest_blame", values.shape[1])
        call("iforest_totals", model, *verdicts, total, size, *blame)
        return as_record(total), blame[0]
