"""Draws docs/images/boundaries.png. Run `python docs/boundaries.py`."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import make_moons
from sklearn.svm import SVC

import coensemble as ce

METHODS = {
    "Labels alone": SVC(),
    "Graph: neighbours agree": ce.HarmonicClassifier(),
    "Manifold: smooth along the data": ce.LaplacianSVC(C=1000, smoothness=300, width=0.25),
    "Margin: a gap between classes": ce.TransductiveSVC(kernel="linear"),
    "Mixture: Gaussian classes": ce.GaussianMixtureClassifier(unlabeled_weight=1, n_iter=100),
    "Co-training: members agree": ce.CoEnsembleClassifier(random_state=0),
}


def tables():
    rng, side = np.random.default_rng(0), np.arange(400) % 2
    moons, truth = make_moons(400, noise=0.06, random_state=0)
    yield moons, truth, [moons[:, 0].argmin(), moons[:, 0].argmax()]
    bands = np.c_[rng.uniform(-2, 2, 400), rng.normal(2 * side - 1, 0.15)]
    bands[:2] = [[-0.7, -1], [0.7, 1]]
    yield bands, side, [0, 1]
    blobs = rng.normal(size=(400, 2)) + 3 * side[:, None] * [1, 0]
    blobs[:2] = [[0.3, -1], [2.7, 1]]
    yield blobs, side, [0, 1]


figure, axes = pyplot.subplots(3, len(METHODS), figsize=(14, 6), layout="constrained")
for row, (X, truth, labeled) in zip(axes, tables(), strict=True):
    y = np.where(np.isin(np.arange(len(X)), labeled), truth, -1)
    grid = np.meshgrid(*np.linspace(X.min(axis=0) - 0.3, X.max(axis=0) + 0.3, 150).T)
    for ax, model in zip(row, METHODS.values(), strict=True):
        rows = labeled if isinstance(model, SVC) else slice(None)
        regions = model.fit(X[rows], y[rows]).predict(np.reshape(grid, (2, -1)).T)
        ax.contourf(*grid, regions.reshape(150, 150), [-1, 0.5, 2], colors=["#cfe5f3", "#fae6bf"])
        ax.scatter(*X.T, s=3, color="#566170")
        ax.scatter(*X[labeled].T, s=70, c=["#0072b2", "#e69f00"], edgecolor="black")
        ax.set(xticks=[], yticks=[])
for ax, title in zip(axes[0], METHODS, strict=True):
    ax.set_title(title, fontsize=10)
figure.savefig(Path(__file__).parent / "images" / "boundaries.png", dpi=80)
