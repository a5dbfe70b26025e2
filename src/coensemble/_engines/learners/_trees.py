"""Forests and gradient boosting, reduced to flat arrays."""

from typing import Any

import numpy as np

from coensemble._engines.learners._labeled import Labeled
from coensemble._engines.transforms import Chain, Log, Transform, Trees, join_trees, pack_nodes
from coensemble._engines.trees import Grower, bootstrap, mean_of_trees


def forest(
    data: Labeled, *, extra: bool = True, trees: int = 100, features: float = 0.5, leaf: int = 1
) -> Transform:
    """Fit extremely randomised trees or a random forest, trying `n ** features` of `n` columns."""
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
    """Fit scikit-learn's regression trees, since the tree engine knows classes only."""
    from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

    model = (ExtraTreesRegressor if extra else RandomForestRegressor)(
        trees,
        max_features=max(1, round(data.X.shape[1] ** features)),
        min_samples_leaf=max(leaf, len(data) // 5000),
        random_state=data.seed,
    )
    y = data.targets[:, 0] if data.targets.shape[1] == 1 else data.targets
    fitted = [each.tree_ for each in model.fit(data.X, y, data.weight).estimators_]
    return join_trees([Trees.from_sklearn(tree, tree.value[..., 0]) for tree in fitted], 1 / trees)


def boosting(
    data: Labeled,
    *,
    rounds: int | None = None,
    leaves: int = 8,
    leaf: int = 5,
    features: float = 0.5,
) -> Transform:
    """Fit LightGBM's gradient-boosted trees, each on a share `features` of the columns."""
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
    booster = lightgbm.train(settings, rows, rounds, keep_training_booster=True)
    return _read_boosted_trees(booster.dump_model(), n_outputs)


def _read_boosted_trees(model: dict[str, Any], n_outputs: int) -> Trees:
    """Convert the result of LightGBM's `dump_model` to flat arrays."""
    # The queue grows as it is read, which numbers the nodes of all trees breadth first.
    queue = [
        (tree["tree_structure"], 1 if n_outputs == 2 else number % n_outputs)
        for number, tree in enumerate(model["tree_info"])
    ]
    roots, nodes, columns = np.arange(len(queue), dtype=np.int32), [], []
    values: list[float] = []
    for node, column in queue:
        if "leaf_value" in node:
            nodes.append((-1, 0.0, len(values)))
            columns.append(column)
            values.append(node["leaf_value"])
        else:
            nodes.append((node["split_feature"], node["threshold"], len(queue)))
            queue += [(node["left_child"], column), (node["right_child"], column)]
    feature, threshold, first = map(np.array, zip(*nodes, strict=True))
    packed = pack_nodes(feature, np.array(0), threshold, np.c_[first, first + 1])
    return Trees(roots, packed, np.array(columns, "i4"), np.array(values, "f4"), n_outputs)
