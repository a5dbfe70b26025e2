"""Forests and gradient boosting, reduced to flat arrays."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from coensemble._typing import Array
from coensemble.forms import Chain, Form, Log, Trees
from coensemble.learners._labeled import Labeled


def _round_down(threshold: Array) -> Array:
    """Single-precision thresholds that split single-precision values as the originals do."""
    single = np.clip(threshold, -1e38, 1e38).astype(np.float32)
    return np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)


def forest(
    data: Labeled, *, extra: bool = True, trees: int = 100, features: float = 0.5, leaf: int = 1
) -> Form:
    """Extremely randomised trees or a random forest that try `n ** features` of `n` columns."""
    model = (ExtraTreesClassifier if extra else RandomForestClassifier)(
        trees,
        max_features=max(1, round(data.X.shape[1] ** features)),
        min_samples_leaf=leaf,
        random_state=data.seed,
    )
    model.fit(data.X, data.y, sample_weight=data.weight)
    grown = [member.tree_ for member in model.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]])
    feature = np.maximum(np.concatenate([tree.feature for tree in grown]), -1)
    children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in grown])
    children += np.repeat(roots, sizes)[:, None]
    shares = np.vstack([tree.value[tree.feature < 0, 0] for tree in grown])
    leaves, columns = np.nonzero(shares)
    bounds = np.searchsorted(leaves, np.arange(len(shares) + 1))
    children[feature < 0] = np.c_[bounds[:-1], bounds[1:]]
    votes = Trees(
        roots.astype(np.int32),
        feature.astype(np.int32),
        _round_down(np.concatenate([tree.threshold for tree in grown])),
        children.astype(np.int32),
        columns.astype(np.int32),
        (shares[leaves, columns] / trees).astype(np.float32),
        data.n_classes,
    )
    return Chain([votes, Log(0.5 / trees)])


def boosting(
    data: Labeled,
    *,
    rounds: int = 100,
    rate: float = 0.1,
    leaves: int = 8,
    leaf: int = 5,
    features: float = 0.5,
) -> Form:
    """LightGBM's gradient-boosted trees, each on a share `features` of the columns."""
    import lightgbm

    binary = data.n_classes == 2
    settings = {
        "objective": "binary" if binary else "multiclass",
        "num_class": 1 if binary else data.n_classes,
        "learning_rate": rate,
        "num_leaves": leaves,
        "min_data_in_leaf": min(leaf, max(1, len(data) // (2 * data.n_classes))),
        "min_data_in_bin": 1,
        "max_bin": 127,
        "feature_fraction": features,
        "feature_pre_filter": False,
        "lambda_l2": 0.1,
        "seed": data.seed,
        "num_threads": 1,
        "force_col_wise": True,
        "verbosity": -1,
    }
    rows = lightgbm.Dataset(data.X.astype(np.float32), data.y, weight=data.weight)
    text = lightgbm.train(settings, rows, rounds, keep_training_booster=True).model_to_string()
    return _read_boosted_trees(text, data.n_classes)


def _read_boosted_trees(text: str, n_classes: int) -> Trees:
    """Read LightGBM's model text, in which leaf `i` of a tree is written as the child `~i`."""
    roots, feature, threshold, children, columns, values = [], [], [], [], [], []  # type: ignore[var-annotated]
    for number, block in enumerate(text.split("end of trees")[0].split("\nTree=")[1:]):
        field = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        splits, leaves = field["split_feature"].split(), field["leaf_value"].split()
        root = len(feature)
        sides = zip(field["left_child"].split(), field["right_child"].split(), strict=True)
        for pair in sides:
            children.append([root + (c if c >= 0 else len(splits) + ~c) for c in map(int, pair)])
        children += [[i, i + 1] for i in range(len(values), len(values) + len(leaves))]
        roots.append(root)
        feature += [*map(int, splits), *[-1] * len(leaves)]
        threshold += [*map(float, field["threshold"].split()), *[0.0] * len(leaves)]
        columns += [1 if n_classes == 2 else number % n_classes] * len(leaves)
        values += map(float, leaves)
    return Trees(
        np.array(roots, dtype=np.int32),
        np.array(feature, dtype=np.int32),
        _round_down(np.array(threshold)),
        np.array(children, dtype=np.int32),
        np.array(columns, dtype=np.int32),
        np.array(values, dtype=np.float32),
        n_classes,
    )
