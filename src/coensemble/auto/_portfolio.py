"""The candidates that every search starts from, in the order in which they are tried."""

from dataclasses import dataclass
from functools import partial

from coensemble.auto._candidate import Candidate
from coensemble.auto._problem import Problem


@dataclass(frozen=True)
class Portfolio:
    """Candidates by their role.

    `last_resort` is so fast that it can run in the calling process when nothing else finished in
    time. The `unscored` ones vote with equal weights when no label can be held out. `sparse` ones
    go first if the table has free text or is a wide sparse matrix. The `first` are cheap and
    varied: they run on every fold, and set the bar that the `second` must approach on their first
    folds. `students` learn from the ensemble's pseudo-labels, and may then join it.
    """

    last_resort: Candidate
    unscored: list[Candidate]
    sparse: list[Candidate]
    first: list[Candidate]
    second: list[Candidate]
    students: list[Candidate]


_gaussian = partial(Candidate, "kernel_ridge", width=0.7, ridge=0.05)
_laplace = partial(Candidate, "kernel_ridge", kernel="laplace", width=2.0, ridge=0.01)

LAST_RESORT = Candidate("gaussians", reduce=60, covariance="tied", shrinkage=0.1)

UNSCORED = [
    _gaussian(),
    _laplace("ranges"),
    Candidate("logistic"),
    Candidate("poisson", "ranges", reduce=50),
    Candidate("poisson"),
    Candidate("spreading"),
]

#: Tried first if the table has free text or is a wide sparse matrix.
SPARSE = [
    Candidate("logistic", "sparse", cost=30.0),
    Candidate("kernel_ridge", "sparse", width=1.5, ridge=0.05),
    Candidate("kernel_ridge", "sparse", width=2.0, ridge=0.5),
]

#: Cheap and varied. They run on every fold, and set the bar that later candidates must approach.
FIRST = [
    Candidate("logistic", cost=0.1),
    _gaussian(distance="association", width=0.8, ridge=0.1),
    _laplace("ranks", distance="within_classes"),
    Candidate("boosting"),
    Candidate("harmonic", "ranges", reduce=50, k=20, decay=12.0),
    Candidate("mixture", reduce=60, covariance="tied", shrinkage=0.05),
    _laplace("rows", reduce=30, whiten=0.5),
    _laplace("ranks", distance="gradients"),
    _gaussian("correlated", width=0.6, ridge=0.3),
    _laplace(distance="column_gradients"),
    _gaussian(distance="within_classes", ridge=0.03),
    Candidate("spreading", "rows", reduce=30),
    Candidate("gaussians", "ranges", reduce=30, pooling=0.1, shrinkage=0.2),
    Candidate("gaussians", reduce=60, covariance="tied", shrinkage=0.003),
    Candidate("gaussians", reduce=40, pooling=0.5, shrinkage=0.01),
    Candidate("gaussians", "ranges", covariance="diagonal", pooling=0.5, shrinkage=0.2),
]

#: Dropped after their first folds if they are far behind.
SECOND = [
    Candidate("harmonic", "ranges", distance="soft_within_classes", k=7),
    Candidate("forest", extra=False, features=0.65),
    Candidate("harmonic", distance="within_classes", decay=7.0),
    Candidate("forest", features=0.85),
    Candidate("harmonic", "ranges", distance="separation", k=7),
    Candidate("boosting", leaves=4, leaf=3, features=1.0),
    Candidate("spreading", distance="soft_gradients"),
    Candidate("spreading", distance="strong_discriminant", alpha=0.9, k=15),
    Candidate("mixture", "ranks", reduce=12, components=2, shrinkage=0.05),
    _laplace("ranks", distance="strong_association"),
    _laplace("ranks", distance="column_gradients"),
    _laplace("ranks"),
    _gaussian(distance="best_columns", width=0.6, ridge=0.3),
    _gaussian("ranges", distance="soft_within_classes", ridge=0.03),
    _gaussian("ranges", distance="soft_column_gradients"),
    _gaussian(reduce=5, width=0.5, ridge=0.3),
    _gaussian(reduce=60, whiten=1.0, width=0.6, ridge=0.03),
    _gaussian("levels", width=1.0, ridge=0.1),
    Candidate("svm", width=3.0, cost=300.0),
    Candidate("logistic", "ranks", distance="best_columns", cost=0.3),
    Candidate("logistic", "rows", cost=1.0),
    Candidate("logistic", "rows", reduce=100, whiten=1.0, cost=30.0),
    Candidate("logistic", "products", cost=1.0),
    Candidate("neighbors", "rows", reduce=30, k=5),
    Candidate("spreading", "correlated", alpha=0.9, k=15),
    Candidate("spreading", "local"),
    _gaussian("local", all_rows=True, width=0.6, ridge=0.03),
    Candidate("poisson", alpha=0.999),
    Candidate("harmonic"),
    Candidate("poisson", "ranges", reduce=50, k=20, decay=12.0),
    Candidate("laplacian_ridge", "rows", reduce=30),
    Candidate("mixture", reduce=25, pooling=0.1, shrinkage=0.01, heat=2.0),
    Candidate("mixture", "rows", reduce=30, covariance="tied", shrinkage=0.3),
    Candidate("mixture", "ranges", covariance="diagonal", pooling=0.5, shrinkage=0.3),
    Candidate("mixture", reduce=20, pooling=0.2, shrinkage=0.002),
]

#: The co-ensembling step: these learn from the ensemble's pseudo-labels, and may then join it.
STUDENTS = [
    Candidate("spreading", distance="discriminant", taught="distance"),
    _gaussian("ranges", distance="soft_within_classes", taught="model"),
    Candidate(
        "gaussians", "ranges", reduce=40, components=3, pooling=0.1, shrinkage=0.1, taught="model"
    ),
    _laplace(distance="gradients", taught="distance"),
    Candidate("neighbors", distance="discriminant", k=15, taught="model"),
    Candidate("neighbors", "rows", reduce=30, taught="model"),
    Candidate("gaussians", covariance="tied", shrinkage=0.05, taught="model"),
    Candidate("gaussians", reduce=30, pooling=0.1, shrinkage=0.01, taught="model"),
]

NETWORKS = [Candidate("neural", method=name) for name in ("VAEClassifier", "PseudoLabelClassifier")]

CLASSES = Portfolio(LAST_RESORT, UNSCORED, SPARSE, FIRST, SECOND, STUDENTS)
NUMBERS = Portfolio(
    Candidate("ridge", reduce=60),
    [Candidate("ridge"), _laplace()],
    [Candidate("ridge", "sparse", cost=3.0), Candidate("kernel_ridge", "sparse", width=1.5)],
    [
        Candidate("ridge"),
        _gaussian(width=2.0, ridge=0.03),
        _laplace("ranks", distance="column_gradients", width=4.0, ridge=0.03),
        Candidate("boosting", leaves=6, features=0.7),
        Candidate("forest", features=0.9),
        _laplace(distance="gradients", width=4.0, ridge=0.03),
        _gaussian(distance="association", width=1.5, ridge=0.3),
        _gaussian(reduce=60, whiten=1.0, width=2.0, ridge=0.1),
    ],
    [
        Candidate("forest", extra=False, features=0.6),
        Candidate("forest", features=0.7, leaf=2),
        Candidate("boosting", rounds=300, leaves=4, leaf=3, features=1.0),
        Candidate("boosting", rounds=200, leaves=16, leaf=10),
        Candidate("ridge", "ranks", cost=0.1),
        Candidate("ridge", "products", cost=0.05),
        Candidate("ridge", "levels", cost=0.3),
        Candidate("svm", width=1.5, cost=2.0),
        Candidate("network", depth=2, units=64, decay=0.3),
        _laplace(width=4.0, ridge=0.1),
        _laplace(distance="soft_column_gradients"),
        _laplace("ranges", distance="soft_gradients", width=4.0, ridge=0.1),
        _gaussian(distance="soft_column_gradients", width=1.0, ridge=0.01),
        _gaussian(distance="soft_gradients", width=1.5, ridge=0.1),
        _gaussian("ranks", width=1.5, ridge=0.3),
        _gaussian("local", all_rows=True, width=1.5, ridge=0.1),
        Candidate("harmonic", "ranks", distance="association"),
        Candidate("laplacian_ridge", width=1.0, smoothness=1.0, ridge=0.03),
    ],
    [
        _laplace(distance="gradients", width=4.0, ridge=0.03, taught="distance"),
        _laplace("ranks", distance="column_gradients", width=4.0, taught="distance"),
        Candidate("boosting", leaves=8, features=0.7, taught="model"),
    ],
)


def portfolio_for(problem: Problem) -> Portfolio:
    return CLASSES if problem.values is None else NUMBERS
