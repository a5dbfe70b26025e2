"""Times one peer's estimator, in that peer's own environment."""

import contextlib
import json
import sys
import tempfile
import time
from importlib import import_module

import numpy as np
from sklearn.tree import DecisionTreeClassifier

EPOCHS = 20


def tree(depth=6):
    return DecisionTreeClassifier(max_depth=depth, random_state=0)


def sslearn(name, X, y):
    settings = {
        "CoForest": {"n_estimators": 7},
        "TriTraining": {"base_estimator": tree()},
        "Rasco": {"base_estimator": tree(), "n_estimators": 30, "max_iterations": 10},
        "DemocraticCoLearning": {"base_estimator": [tree(4), tree(6), tree(8)]},
    }
    model = getattr(import_module("sslearn.wrapper"), name.split(":")[0])(
        random_state=0, **settings.get(name, {})
    )
    return lambda: model.fit(X, y).predict(X[y < 0])


def perceptron(n_features, n_classes):
    nn = import_module("torch.nn")
    layers = [nn.Linear(n_features, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, 128)]
    return nn.Sequential(*layers, nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, n_classes))


def lamda_network(name, X, y):
    """Our network, batch sizes and number of steps, with as few transforms per row as it allows."""

    def part(path, **settings):
        return getattr(import_module(f"LAMDA_SSL.{path}"), path.split(".")[-1])(**settings)

    def loader(kind, **settings):
        made = getattr(import_module(f"LAMDA_SSL.Dataloader.{kind}Dataloader"), f"{kind}DataLoader")
        return made(prefetch_factor=None, **settings)

    n_steps, tensor = EPOCHS * (len(X) // 128), part("Transform.ToTensor")
    model = part(
        f"Algorithm.Classification.{name}",
        network=perceptron(X.shape[1], y.max() + 1),
        labeled_dataset=part("Dataset.LabeledDataset", transform=tensor),
        unlabeled_dataset=part("Dataset.UnlabeledDataset", transform=tensor),
        test_dataset=part("Dataset.UnlabeledDataset", transform=tensor),
        labeled_dataloader=loader("Labeled", batch_size=64, drop_last=True),
        unlabeled_dataloader=loader("Unlabeled", drop_last=True),
        test_dataloader=loader("Unlabeled", batch_size=1000),
        labeled_sampler=part("Sampler.RandomSampler", replacement=True, num_samples=64 * n_steps),
        augmentation=part("Augmentation.Tabular.Noise", noise_level=0.3),
        optimizer=part("Opitimizer.Adam", lr=0.003),
        scheduler=None,
        **{"mu": 2, "lambda_u": 0.1, "ema_decay": 0.97},
        **{"num_it_epoch": n_steps, "num_it_total": n_steps},
    )
    return lambda: model.fit(X[y >= 0], y[y >= 0], X[y < 0]).predict(X[y < 0])


def lamda(name, X, y):
    if name == "MeanTeacher":
        return lamda_network(name, X, y)
    three = {"base_estimator": tree(), "base_estimator_2": tree(), "base_estimator_3": tree()}
    # Its default widths ignore the data's scale, so it gets scikit-learn's rule.
    gamma = 1 / (X.shape[1] * X.var())
    settings = {
        "Tri_Training": three,
        "TSVM": {"kernel": "rbf", "gamma": gamma, "Cl": 10, "Cu": 0.001},
        "LapSVM": {"gamma_d": gamma, "gamma_k": gamma, "gamma_A": 0.001, "gamma_I": 0.1},
    }.get(name, {"base_estimator": tree(), "T": 20})
    module = import_module(f"LAMDA_SSL.Algorithm.Classification.{name}")
    model = getattr(module, name)(**settings)
    return lambda: model.fit(X[y >= 0], y[y >= 0], X[y < 0]).predict(X[y < 0])


def graphlearning(name, X, y):
    library, labeled = import_module("graphlearning"), np.flatnonzero(y >= 0)
    # Duplicate rows would give it NaN weights.
    X = X + np.random.default_rng(0).normal(0, 1e-6 * X.std(), X.shape)

    def run():
        model = getattr(library.ssl, name)(library.weightmatrix.knn(X, 10))
        return model.fit_predict(labeled, y[labeled])[y < 0]

    return run


def sklearn(name, X, y):
    model = getattr(import_module("sklearn.semi_supervised"), name)(kernel="knn", n_jobs=-1)
    return lambda: model.fit(X, y).transduction_[y < 0]


def autogluon(name, X, y):
    """Only the prediction is timed."""
    frame = import_module("pandas").DataFrame(X).add_prefix("x")
    folder = tempfile.TemporaryDirectory()
    model = import_module("autogluon.tabular").TabularPredictor("y", path=folder.name, verbosity=0)
    settings = {"presets": "best_quality", "num_stack_levels": 0, "dynamic_stacking": False}
    model.fit(frame[y >= 0].assign(y=y[y >= 0]), time_limit=60, **settings).persist()
    return lambda folder=folder: model.predict(frame[y < 0])


def measure(peer, name, X, y):
    run = globals()[peer](name, X, y)
    start = time.perf_counter()
    labels = run()
    return {"seconds": time.perf_counter() - start, "labels": np.asarray(labels).tolist()}


if __name__ == "__main__":
    table = np.load(sys.argv[2])
    with contextlib.redirect_stdout(sys.stderr):
        results = [measure(*sys.argv[1].split()[:2], table["X"], y) for y in table["ys"]]
    print(json.dumps(results))
