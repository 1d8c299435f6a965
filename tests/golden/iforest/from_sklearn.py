"""Writes a small scikit-learn forest on simulated rows, and its scores, to the current folder."""

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

random = np.random.default_rng(0)
# The register is too large for single precision to hold its last digits, which scikit-learn rounds away.
values = random.normal([230, 16, 1e8], [4, 5, 20], (80, 3)).round(2)
rows = pd.DataFrame(values, columns=["volts", "amps", "register"]).mask(random.random(values.shape) < 0.04)
forest = IsolationForest(n_estimators=5, max_samples=32, random_state=0).fit(rows)

nodes = [
    pd.DataFrame(
        {
            "tree": number,
            "left": tree.children_left,
            "right": tree.children_right,
            "column": rows.columns[tree.feature.clip(0)],
            "threshold": tree.threshold,
            "rows": tree.n_node_samples,
            "missing_left": tree.missing_go_to_left,
        }
    )
    for number, tree in enumerate(estimator.tree_ for estimator in forest.estimators_)
]
pd.concat(nodes).to_csv("sklearn-trees.csv", index=False)
rows.assign(sklearn=-forest.score_samples(rows)).to_csv("sklearn-rows.csv", index=False)
