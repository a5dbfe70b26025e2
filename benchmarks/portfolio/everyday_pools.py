"""The candidates that the portfolios for text, pictures, mixed tables and numbers come from."""

from copy import copy
from functools import partial

from coensemble import Candidate
from coensemble.auto._candidates._portfolio import ranked

_gaussian = partial(Candidate, "kernel_ridge", width=0.7, ridge=0.05)
_laplace = partial(Candidate, "kernel_ridge", kernel="laplace", width=2.0, ridge=0.01)
_kernel = partial(Candidate, "ridge", "kernel", cost=10.0)
DENSE, WORDS, EMBEDDING = ["dense"], ["sparse"], ["embedding"]
BOTH, ALL = WORDS + EMBEDDING, DENSE + WORDS + EMBEDDING
_embedded = partial(Candidate, scaling="none", blocks=EMBEDDING)


def _with(candidate, **options):
    changed = copy(candidate)
    vars(changed).update(options)
    return changed


TEXT = [
    *(
        _kernel(blocks=blocks, names=True, smooth=smooth)
        for blocks in (BOTH, EMBEDDING, WORDS)
        for smooth in (0.0, 0.05, 0.5, 0.8)
    ),
    _kernel(blocks=BOTH),
    _kernel(blocks=BOTH, smooth=0.6),
    _kernel(blocks=WORDS, cost=1.0),
    _kernel(blocks=ALL),
    _kernel(blocks=BOTH, names=True, cost=1.0, smooth=0.6),
    _kernel(blocks=BOTH, names=True, smooth=0.92),
    Candidate("logistic", "kernel", blocks=BOTH, names=True, cost=100.0),
    Candidate("logistic", "kernel", blocks=BOTH, names=True, cost=100.0, smooth=0.6),
    _embedded("logistic", names=True, cost=30.0),
    _embedded("gaussians", reduce=100, names=True, covariance="tied", shrinkage=0.7, smooth=0.6),
    _embedded("kernel_ridge", names=True, width=0.5, ridge=0.1, smooth=0.7),
    _embedded("poisson"),
    _embedded("spreading", alpha=0.9),
    _embedded("mixture", covariance="tied", shrinkage=0.5, rounds=4),
    Candidate("ridge", blocks=WORDS, all_rows=True, cost=0.01),
    Candidate("ridge", "none", blocks=WORDS, cost=30.0, smooth=0.6),
    Candidate("spreading", "rows", blocks=WORDS, reduce=30),
    Candidate("poisson", "none", blocks=WORDS),
    _gaussian("none", blocks=WORDS, all_rows=True, width=1.0, ridge=0.3),
    Candidate("gaussians", blocks=WORDS, all_rows=True, covariance="tied", shrinkage=0.3),
    Candidate("mixture", blocks=WORDS, reduce=30, covariance="tied", shrinkage=0.3, rounds=4),
]
TEXT_STUDENTS = [
    _kernel(blocks=BOTH, names=True, cost=3.0, taught="model"),
    _embedded("gaussians", covariance="tied", shrinkage=0.5, taught="model"),
    _embedded("gaussians", covariance="tied", shrinkage=0.5, taught="model", smooth=0.6),
    _embedded("ridge", cost=3.0, taught="model"),
    Candidate("gaussians", blocks=WORDS, covariance="tied", shrinkage=0.3, taught="model"),
]

PICTURES = [
    *(_kernel(blocks=EMBEDDING, smooth=smooth) for smooth in (0.0, 0.05, 0.5, 0.8, 0.92)),
    *(_embedded("logistic", cost=30.0, smooth=smooth) for smooth in (0.0, 0.7)),
    *(
        _embedded("ridge", reduce=n, whiten=whiten, all_rows=True, cost=0.1, smooth=smooth)
        for n in (12, 25, 50)
        for whiten in (0.0, 0.5)
        for smooth in (0.0, 0.7)
    ),
    *(
        _embedded(name, reduce=n, k=k)
        for name in ("poisson", "spreading", "harmonic")
        for n, k in ((20, 10), (50, 7), (100, 15))
    ),
    *(_embedded("mixture", reduce=n, covariance="tied", shrinkage=0.3) for n in (12, 25, 50)),
    _embedded("mixture", reduce=25, pooling=0.7, shrinkage=0.3, heat=2.0),
    _embedded("laplacian_ridge", reduce=50),
    _embedded("gaussians", reduce=30, covariance="tied", shrinkage=0.5, smooth=0.7),
    _embedded("kernel_ridge", reduce=20, width=0.7, ridge=0.1, smooth=0.7),
    _embedded("kernel_ridge", width=0.4, ridge=0.1),
    _gaussian("smoothed", blocks=EMBEDDING, all_rows=True),
    _gaussian("local", blocks=EMBEDDING, smooth=0.5),
    Candidate("poisson", "local", blocks=EMBEDDING, k=7, alpha=0.95),
    Candidate("forest", blocks=EMBEDDING),
]
PICTURE_STUDENTS = [
    _embedded("gaussians", reduce=50, covariance="tied", shrinkage=0.3, taught="model"),
    _embedded("ridge", cost=1.0, taught="model"),
    _embedded("spreading", reduce=50, distance="discriminant", taught="distance"),
    _embedded("neighbors", reduce=30, k=15, taught="model"),
]

_BY_COLUMN = [
    Candidate("gaussian_process", "ranks", blocks=DENSE),
    Candidate("gaussian_process", blocks=DENSE),
    Candidate("gaussian_process", blocks=DENSE, pull=0.05),
    _laplace("ranks", blocks=DENSE, distance="likelihood", width=3.0, ridge=0.05),
    Candidate("forest", "none", blocks=DENSE, features=0.8),
    Candidate("forest", "none", blocks=DENSE, extra=False, features=0.7, leaf=2),
    Candidate("forest", "none", blocks=DENSE, distance="level_means", features=0.7, leaf=2),
    Candidate("forest", "none", blocks=DENSE, distance="level_means", extra=False, leaf=3),
    Candidate("boosting", "none", blocks=DENSE, leaves=4, leaf=5, features=0.5),
    Candidate("boosting", "none", blocks=DENSE, distance="level_means", leaves=4, features=0.3),
    _laplace("ranks", blocks=DENSE, distance="level_means", ridge=0.2),
    _laplace("ranks", blocks=DENSE, distance="strong_association", ridge=0.1),
    _laplace(blocks=DENSE, distance="column_gradients", ridge=0.1),
    _kernel(blocks=DENSE + WORDS),
    _kernel(blocks=DENSE + WORDS, cost=1.5),
    _kernel(blocks=ALL),
    _kernel(blocks=ALL, cost=2.0),
    _kernel(blocks=WORDS, cost=3.0),
    _kernel(blocks=BOTH, cost=3.0),
    Candidate("forest", "none", blocks=ALL, all_rows=True, features=0.7),
    Candidate("gaussian_process", blocks=ALL, all_rows=True),
]
MIXED = [
    *_BY_COLUMN,
    *(each for each in ranked("numeric")[:45] if not each.taught),
    Candidate("logistic", "sparse", cost=30.0),
    Candidate("logistic", "sparse", cost=3.0),
    Candidate("logistic", blocks=DENSE, cost=0.1),
    Candidate("logistic", "ranks", blocks=DENSE, distance="association", cost=0.3),
    Candidate("logistic", "ranks", blocks=DENSE, distance="likelihood", cost=0.1),
    Candidate("logistic", "kernel", blocks=ALL, cost=30.0),
    Candidate("harmonic", "ranks", blocks=DENSE, distance="likelihood", k=7),
    Candidate("ordinal", "ranks", blocks=DENSE),
    Candidate("ordinal", "ranks", blocks=DENSE, distance="likelihood"),
    Candidate("ordinal", "ranks", blocks=DENSE, distance="association", width=6.0, ridge=0.1),
    Candidate("logistic", "kernel", blocks=BOTH, names=True, cost=30.0),
    _kernel(blocks=EMBEDDING, cost=1.5),
    _kernel(blocks=ALL, smooth=0.3),
    _kernel(blocks=BOTH, names=True, smooth=0.5),
    _kernel(blocks=DENSE + WORDS, smooth=0.5),
]
MIXED_STUDENTS = [each for each in ranked("numeric")[:25] if each.taught]

_NUMBERS = [
    *_BY_COLUMN,
    Candidate("ridge"),
    Candidate("ridge", "ranks", blocks=DENSE, cost=0.1),
    Candidate("ridge", blocks=DENSE, cost=0.05),
    Candidate("ridge", "products", cost=0.05),
    Candidate("ridge", "levels", cost=0.3),
    Candidate("ridge", "sparse", cost=10.0),
    _gaussian(width=2.0, ridge=0.03),
    _gaussian(blocks=DENSE, distance="likelihood", width=3.0, ridge=0.01),
    _gaussian(distance="association", width=1.5, ridge=0.3),
    _gaussian(distance="soft_gradients", width=1.5, ridge=0.1),
    _gaussian(reduce=60, whiten=1.0, width=2.0, ridge=0.1),
    _laplace(distance="gradients", width=4.0, ridge=0.03),
    _laplace("ranks", distance="column_gradients", width=4.0, ridge=0.03),
    Candidate("boosting", leaves=6, features=0.7),
    Candidate("boosting", "none", blocks=DENSE, rounds=300, leaves=4, leaf=3, features=1.0),
    Candidate("boosting", "none", blocks=DENSE, rounds=200, leaves=16, leaf=5),
    Candidate("svm", width=1.5, cost=2.0),
    Candidate("network", depth=2, units=64, decay=0.3),
    Candidate("harmonic", "ranks", distance="association"),
    Candidate("laplacian_ridge", width=1.0, smoothness=1.0, ridge=0.03),
]
NUMBERS = _NUMBERS + [_with(each, log=True) for each in _NUMBERS]
NUMBER_STUDENTS = [
    _laplace(distance="gradients", width=4.0, ridge=0.03, taught="distance"),
    Candidate("boosting", "none", blocks=DENSE, leaves=8, features=0.7, taught="model"),
    _laplace("ranks", blocks=DENSE, distance="likelihood", width=4.0, taught="distance"),
]
