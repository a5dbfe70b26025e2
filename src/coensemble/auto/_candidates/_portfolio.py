"""The candidates that every search starts from, in the order in which they are tried."""

import json
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

from coensemble.auto._candidates._candidate import Candidate

_N_FIRST = 16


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


def _learned(lines: list[str]) -> Portfolio:
    """The portfolio for classes, around the list that `benchmarks/portfolio` ranks by merit."""
    ranked = [Candidate(**json.loads(line)) for line in lines]
    teachers = [candidate for candidate in ranked if not candidate.taught]
    return Portfolio(
        Candidate("gaussians", reduce=60, covariance="tied", shrinkage=0.1),
        [
            _gaussian(),
            _laplace("ranges"),
            Candidate("logistic"),
            Candidate("poisson", "ranges", reduce=50),
            Candidate("poisson"),
            Candidate("spreading"),
        ],
        [
            Candidate("logistic", "sparse", cost=30.0),
            Candidate("kernel_ridge", "sparse", width=1.5, ridge=0.05),
            Candidate("kernel_ridge", "sparse", width=2.0, ridge=0.5),
        ],
        teachers[:_N_FIRST],
        teachers[_N_FIRST:],
        [candidate for candidate in ranked if candidate.taught],
    )


CLASSES = _learned(files(__package__).joinpath("classes.jsonl").read_text().splitlines())
#: Tried on request, since they need torch.
NETWORKS = [Candidate("neural", method=name) for name in ("VAEClassifier", "PseudoLabelClassifier")]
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
PORTFOLIOS = {"classes": CLASSES, "numbers": NUMBERS}
