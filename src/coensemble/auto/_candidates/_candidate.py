"""One point of the search space: a learner together with its preprocessing."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

from sklearn.pipeline import Pipeline

from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble.auto._candidates._distances import DISTANCES
from coensemble.auto._candidates._learners import LEARNERS
from coensemble.auto._workspace import BLOCKS, SCALINGS, Preparation
from coensemble.base import SemiSupervisedEstimator

_BLOCK_NAMES = {"dense": "columns", "sparse": "words", "embedding": "embeddings"}


class Candidate:
    """A model for `AutoCoEnsembleClassifier` or `AutoCoEnsembleRegressor` to try.

    Parameters
    ----------
    learner : str or estimator
        The name of a built-in learner, such as "kernel_ridge" or "forest", or any scikit-learn
        estimator. One of this package's is given unlabeled rows too.
    scaling : str, default=None
        How features are prepared: "standard", "ranges", "ranks", "rows", "levels", "products",
        "residuals", "correlated", "local", "smoothed" or "none"; "sparse" to keep words sparse;
        "kernel" for features whose products are the mean of a kernel on each block; or "raw" to
        hand your own classifier the table as it is. None means "raw" for a classifier that is or
        holds a `Pipeline`, and "standard" otherwise.
    blocks : list of {"dense", "sparse", "embedding"}, default=None
        The features that it takes, as far as the table has them: numbers, dates and categories;
        words; the vectors of texts and pictures. None means the first two.
    reduce : int, default=None
        Keep this many principal components.
    whiten : float, default=0.0
        How far to even out their variances, from 0 to 1.
    distance : str, default=None
        The name of a map that is learned from the labels, such as "discriminant".
    all_rows : bool, default=False
        Whether the scaling and the components are learned from the unlabeled rows too.
    taught : {None, "model", "distance"}, default=None
        What is trained on the ensemble's pseudo-labels in the co-ensembling step.
    names : bool, default=False
        Whether the name of each class, if it is words, is learned as one more labeled text.
    smooth : float, default=0.0
        From 0 to below 1, how far each row's probabilities follow those of its neighbours.
    log : bool, default=False
        Whether a numeric target is learned on a log scale.
    **settings
        Passed to the built-in learner.

    Examples
    --------
    >>> Candidate("kernel_ridge", "ranks", distance="discriminant", width=0.5)
    Candidate('kernel_ridge', 'ranks', distance='discriminant', width=0.5)
    """

    def __init__(
        self,
        learner: Any,
        scaling: str | None = None,
        *,
        blocks: Sequence[str] | None = None,
        reduce: int | None = None,
        whiten: float = 0.0,
        distance: str | None = None,
        all_rows: bool = False,
        taught: str | None = None,
        names: bool = False,
        smooth: float = 0.0,
        log: bool = False,
        **settings: Any,
    ):
        self.learner = learner
        self.scaling = scaling or ("raw" if _holds_pipeline(learner) else "standard")
        self.blocks = None if blocks is None else tuple(blocks)
        self.reduce = reduce
        self.whiten = whiten
        self.distance = distance
        self.all_rows = all_rows
        self.taught = taught
        self.names = names
        self.smooth = smooth
        self.log = log
        self.settings = settings
        if self.is_built_in:
            check_option(learner, "learner", LEARNERS)
            signature(LEARNERS[learner].fit).bind_partial(**settings)
        elif not hasattr(learner, "fit"):
            raise InputError(
                f"A candidate needs an estimator or a learner's name; got {learner!r}."
            )
        raw = [] if self.is_built_in else ["raw"]
        check_option(self.scaling, "scaling", [*SCALINGS, "none", "sparse", "kernel", *raw])
        for block in self.blocks or ():
            check_option(block, "Each of blocks", BLOCKS)
        if not 0 <= smooth < 1:
            raise InputError(f"smooth must be from 0 to below 1; got {smooth}.")
        if (smooth or names or log) and not self.is_built_in:
            raise InputError("smooth, names and log are for built-in learners.")
        if names and self.needs != "labels":
            raise InputError(f"names is for supervised learners, which {learner!r} is not.")
        only = LEARNERS[learner].only_scaling if self.is_built_in else None
        if only and self.scaling != only:
            raise InputError(f"{learner} takes the scaling {only!r}; got {self.scaling!r}.")
        as_it_is = self.scaling in ("raw", "sparse")
        check_option(distance, "distance", [None] if as_it_is else [None, *DISTANCES])
        parts = ["model"] * (self.needs == "labels") + ["distance"] * (distance is not None)
        check_option(taught, "taught", [None, *parts])

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.learner, str)

    @property
    def needs(self) -> str:
        if self.is_built_in:
            return LEARNERS[self.learner].needs
        last = self.learner[-1] if isinstance(self.learner, Pipeline) else self.learner
        return "unlabeled" if isinstance(last, SemiSupervisedEstimator) else "labels"

    @property
    def max_features(self) -> int:
        """The widest dense view that both its distance and its learner take."""
        limits = [DISTANCES[self.distance].max_features] if self.distance else []
        limits += [LEARNERS[self.learner].max_features] if self.is_built_in else []
        return min(limits, default=10**9)

    @property
    def fits_pseudo_labels(self) -> bool:
        """Whether its learner is fitted to labels that it, or the ensemble, gave to other rows."""
        return self.needs == "unlabeled" or self.taught == "model"

    @property
    def uses_unlabeled(self) -> bool:
        return self.needs != "labels" or self.all_rows or bool(self.taught or self.smooth)

    def preparation(self, n_labeled: int) -> Preparation:
        """Return how to make its view, which a supervised one learns from labeled rows alone."""
        n_rows = None if self.uses_unlabeled else n_labeled
        return Preparation(self.scaling, self.reduce, self.whiten, n_rows, self.blocks)

    def describe(self) -> str:
        """Return what it is in words, without its settings."""
        name = self.learner.replace("_", " ") if self.is_built_in else type(self.learner).__name__
        traits = {
            f"on {' and '.join(_BLOCK_NAMES[block] for block in self.blocks or ())}": self.blocks,
            "with a learned distance": self.distance,
            "with the classes' names": self.names,
            "on a log scale": self.log,
            "taught by the ensemble": self.taught,
            "smoothed over similar rows": self.smooth,
        }
        return ", ".join([name[0].upper() + name[1:], *(k for k, has in traits.items() if has)])

    def __repr__(self) -> str:
        options = (
            "blocks",
            "reduce",
            "whiten",
            "distance",
            "all_rows",
            "taught",
            "names",
            "smooth",
            "log",
        )
        shown = {name: getattr(self, name) for name in options if getattr(self, name)}
        parts = [" ".join(repr(self.learner).split()), repr(self.scaling)] + [
            f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in (shown | self.settings).items()
        ]
        return f"Candidate({', '.join(parts)})"


def _holds_pipeline(learner: Any) -> bool:
    inner = learner.get_params().values() if hasattr(learner, "get_params") else []
    return any(isinstance(part, Pipeline) for part in [learner, *inner])
