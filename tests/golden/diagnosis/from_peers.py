"""Writes the models in `peers`, each with simulated rows and the probabilities that its own library gives them.

They were made with LightGBM 4.7.0 and XGBoost 3.2.0. A row holds each column's cell, then each class's probability.
"""

import json
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb

FOLDER = Path(__file__).parent / "peers"
RANDOM = np.random.default_rng(0)
FIRMWARE, GRADES = ["v1.0", "v1.1", "v2 beta", "V3"], ["low", "mid", "hôt"]


def machines(count):
    table = pd.DataFrame(
        {
            "oil temp": RANDOM.normal(60, 10, count).round(3),
            "firmware": pd.Categorical(RANDOM.choice(FIRMWARE, count), FIRMWARE),
            "amps": np.where(RANDOM.random(count) < 0.3, 0, RANDOM.normal(0, 5, count).round(2)),
            "rating": pd.Categorical(RANDOM.choice([7, 22, 150], count), [7, 22, 150]),
            "grade": pd.Categorical(RANDOM.choice(GRADES, count), GRADES, ordered=True),
            "bay": RANDOM.integers(400, size=count).astype(float),
        }
    )
    score = (table["oil temp"] - 60) / 5 + 2 * (table.firmware == "v1.1") + (table.amps == 0) - (table.rating == 22)
    score += table.grade.cat.codes - 1 + 2 * (table.bay % 3 == 0) + RANDOM.normal(size=count)
    table.loc[RANDOM.random(count) < 0.05, "oil temp"] = np.nan
    return table, np.digitize(score, [0, 2])


def probes(columns, thresholds):
    """Rows with gaps, with values on and beside the thresholds, and with codes that are odd or new."""
    table = machines(80)[0][columns]
    edges = {"amps": [0, 1e-36, -1e-35, -1.1e-35], "bay": [-1, -0.5, 2.5, 2.99999999, 900]}
    for column, threshold in thresholds[:24]:
        beside = [np.nextafter(threshold, side) for side in (-np.inf, threshold, np.inf)]
        below = (float(np.nextafter(np.float32(threshold), -np.inf, dtype="f")) + threshold) / 2
        edges.setdefault(columns[column], []).extend([*beside, below])
    for column in columns:
        if table[column].dtype == float:
            values = edges.get(column, [])[:60]
            table.loc[: len(values) - 1, column] = values
        table.loc[70 + columns.index(column), column] = np.nan
    return table


def write(name, model, table, probabilities):
    if probabilities.ndim == 1:
        probabilities = np.c_[1 - probabilities, probabilities]
    (FOLDER / name).write_text(model, encoding="utf-8")
    rows = pd.concat([table, pd.DataFrame(probabilities).astype(float).round(8)], axis=1)
    rows.to_csv(FOLDER / f"{Path(name).stem}.csv", index=False, header=False)


def with_lightgbm(name, columns, classes, rounds, categories="auto", **settings):
    table, labels = machines(4000)
    kind = {"objective": "binary"} if classes == 1 else {"objective": "multiclass", "num_class": classes}
    settings = kind | {"num_leaves": 6, "min_data_per_group": 1, "cat_smooth": 1, "verbose": -1} | settings
    data = lgb.Dataset(table[columns], labels.clip(max=max(classes - 1, 1)), categorical_feature=categories)
    model = lgb.train(settings, data, rounds)
    splits = model.trees_to_dataframe().query("decision_type == '<='")
    names = model.feature_name()
    rows = probes(columns, [(names.index(split.split_feature), split.threshold) for split in splits.itertuples()])
    write(f"{name}.txt", model.model_to_string(), rows, model.predict(rows))


def with_xgboost(name, columns, classes, **settings):
    table, labels = machines(4000)
    table, labels = table[columns].astype({"bay": int} if "bay" in columns else {}), labels.clip(max=classes - 1)
    kinds = ["c" if column == "bay" else "q" for column in columns] if "bay" in columns else None
    model = xgb.XGBClassifier(max_depth=3, enable_categorical=True, feature_types=kinds, **settings)
    model.fit(table, labels, eval_set=[(table[:200], RANDOM.permutation(labels[:200]))], verbose=False)
    text = model.get_booster().save_raw("json").decode()
    booster = json.loads(text)["learner"]["gradient_booster"]
    tree = booster.get("gbtree", booster)["model"]["trees"][0]
    splits = zip(
        tree["split_indices"], tree["split_conditions"], tree["left_children"], tree["split_type"], strict=True
    )
    rows = probes(columns, [(at, float(np.float32(cut))) for at, cut, left, kind in splits if left > 0 and not kind])
    write(f"{name}.json", text, rows, model.predict_proba(rows))


FOLDER.mkdir(exist_ok=True)
with_lightgbm("lightgbm-names", ["oil temp", "firmware", "amps", "rating", "grade"], 3, 4)
with_lightgbm("lightgbm-codes", ["oil temp", "amps", "bay"], 2, 6, ["bay"], max_cat_threshold=200, max_bin=500)
with_lightgbm("lightgbm-zeros", ["oil temp", "amps"], 1, 2, zero_as_missing=True, sigmoid=1.7, num_leaves=12)
with_lightgbm("lightgbm-forest", ["oil temp", "amps"], 1, 3, boosting="rf", bagging_freq=1, bagging_fraction=0.5)
with_lightgbm("lightgbm-large", ["oil temp"], 1, 2, num_leaves=300, max_bin=4000, min_data_in_leaf=1, min_data_in_bin=1)
with_xgboost("xgboost-names", ["oil temp", "firmware", "amps", "rating"], 3, n_estimators=3, max_cat_to_onehot=1)
with_xgboost("xgboost-codes", ["oil temp", "amps", "bay"], 2, n_estimators=3, booster="dart", rate_drop=0.5, one_drop=1)
with_xgboost("xgboost-stopped", ["oil temp", "amps"], 2, n_estimators=9, early_stopping_rounds=2, num_parallel_tree=2)
