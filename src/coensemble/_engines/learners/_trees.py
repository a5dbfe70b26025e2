"""Forests and gradient boosting, reduced to flat arrays."""

from typing import Any

import numpy as np

from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Log, Transform, Trees, join_trees, pack_nodes
from coensemble._engines.trees import Grower, bootstrap, mean_of_trees
from coensemble._utils.typing import Array


def _round_down(threshold: Array) -> Array:
    """Single-precision thresholds that split single-precision values as the originals do."""
    single = np.clip(threshold, -1e38, 1e38).astype(np.float32)
    return np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)


def forest(
    data: Labeled, *, extra: bool = True, trees: int = 100, features: float = 0.5, leaf: int = 1
) -> Transform:
    """Extremely randomised trees or a random forest that try `n ** features` of `n` columns."""
    if data.values is not None:
        return _regression_forest(data, extra, trees, features, leaf)
    grower = Grower(
        data.X,
        data.n_classes,
        max_features=max(1, round(data.X.shape[1] ** features)),
        min_leaf=leaf,
        random_cuts=extra,
    )
    rows, seeds = np.arange(len(data)), range(data.seed, data.seed + trees)
    weights = (data.weight * (1 if extra else bootstrap(len(data), seed)) for seed in seeds)
    votes = mean_of_trees(
        [
            grower.grow(rows, data.y, weight, seed)
            for weight, seed in zip(weights, seeds, strict=True)
        ]
    )
    return Chain([votes, Log(0.5 / trees)])


def _regression_forest(
    data: Labeled, extra: bool, trees: int, features: float, leaf: int
) -> Transform:
    """The tree engine knows classes only, so these are scikit-learn's trees."""
    from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

    model = (ExtraTreesRegressor if extra else RandomForestRegressor)(
        trees,
        max_features=max(1, round(data.X.shape[1] ** features)),
        min_samples_leaf=max(leaf, len(data) // 5000),
        random_state=data.seed,
    )
    parts = []
    for member in model.fit(data.X, data.targets[:, 0], data.weight).estimators_:
        tree, own = member.tree_, np.arange(member.tree_.node_count)[:, None]
        children = np.c_[tree.children_left, tree.children_right]
        children = np.where(children < 0, own + np.arange(2), children)
        nodes = pack_nodes(tree.feature, np.array(0), _round_down(tree.threshold), children)
        zeros = np.zeros(len(own), dtype=np.int32)
        parts.append(Trees(zeros[:1], nodes, zeros, tree.value.ravel().astype(np.float32), 1))
    return join_trees(parts, 1 / trees)


def boosting(
    data: Labeled,
    *,
    rounds: int | None = None,
    leaves: int = 8,
    leaf: int = 5,
    features: float = 0.5,
) -> Transform:
    """LightGBM's gradient-boosted trees, each on a share `features` of the columns."""
    import lightgbm

    n_outputs = data.targets.shape[1]
    # A round grows a tree per class, so many classes get fewer and bolder rounds.
    rounds = rounds or min(100, max(15, 400 // n_outputs))
    settings = {
        "objective": {1: "regression", 2: "binary"}.get(n_outputs, "multiclass"),
        "num_class": 1 if n_outputs == 2 else n_outputs,
        "learning_rate": min(0.3, 10 / rounds),
        "num_leaves": leaves,
        "min_data_in_leaf": min(leaf, max(1, len(data) // (2 * max(n_outputs, 2)))),
        "min_data_in_bin": 1,
        "max_bin": 255 if data.X.shape[1] <= 30 else 63,
        "feature_fraction": features,
        "feature_pre_filter": False,
        "lambda_l2": 0.1,
        "seed": data.seed,
        "num_threads": 1,
        "force_col_wise": True,
        "verbosity": -1,
    }
    y = data.targets[:, 0] if n_outputs == 1 else data.y
    rows = lightgbm.Dataset(data.X.astype(np.float32), y, weight=data.weight)
    text = lightgbm.train(settings, rows, rounds, keep_training_booster=True).model_to_string()
    return _read_boosted_trees(text, n_outputs)


def _read_boosted_trees(text: str, n_classes: int) -> Trees:
    """Read LightGBM's model text, in which leaf `i` of a tree is written as the child `~i`."""
    parts: list[list[Any]] = [[] for _ in range(6)]
    roots, feature, threshold, children, columns, values = parts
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
        pack_nodes(
            np.array(feature), np.array(0), _round_down(np.array(threshold)), np.array(children)
        ),
        np.array(columns, dtype=np.int32),
        np.array(values, dtype=np.float32),
        n_classes,
    )
