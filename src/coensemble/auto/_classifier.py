"""The main job for a target of classes."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from coensemble._model.predictor import Predictor
from coensemble._tables.labels import Labels, opposite_of, require_positive, with_classes
from coensemble._utils.checks import check_option
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto._candidates import NETWORKS, Candidate
from coensemble.auto._estimator import AutoEstimator, logger
from coensemble.auto._targets import METRICS, Classes, Positive
from coensemble.base import SemiSupervisedClassifier, TrainingSet


class AutoCoEnsembleClassifier(AutoEstimator, SemiSupervisedClassifier):
    """Fill in the empty labels of a table, with a model that is found automatically.

    It cross-validates supervised and semi-supervised candidates, selects an ensemble of them,
    lets that ensemble teach further members on the unlabeled rows, and leans back towards the
    supervised ensemble where the held-out labels favour it. `summary_` says how accurate the
    result is and what the unlabeled rows added.

    `X` can hold numbers, categories, booleans, dates, free text, paths to pictures and gaps.
    Unlabeled rows help most when there are several classes that form clusters,
    and little on most two-class tables.

    Parameters
    ----------
    time_limit : float or None, default=60
        Seconds for all learning. The plan depends on the data and this limit alone, and usually
        ends well before; a run that is cut short says so in `summary_`.
    use_unlabeled : bool, default=True
        If False, the same search with as many candidates sees the labeled rows only.
    metric : {"accuracy", "balanced_accuracy", "f1_macro", "log_loss", "roc_auc"}
        What to aim at. With the second or third, `predict` favours rare classes, while
        `predict_proba` stays calibrated.
    positive : str, int or bool, default=None
        The one class that matters. The decision is then tuned for its F1, and `summary_` has its
        precision, its recall and the number of its rows that are unfound. It may be the only class
        with labels; the other rows are then called "not CLASS", or 0, False or "no".
    recipe : {"default", "thesis"}, default="default"
        "thesis" is chapter 3 as published: a supervised search, an unweighted vote of the selected
        members, and one step of Algorithm 1, with no fallback. It is slower and less accurate.
    networks : bool, default=False
        Whether to try semi-supervised neural networks too. They need the extra `neural`.
    n_trials : int, default=None
        Candidates that Bayesian optimisation adds to the portfolio. They seldom help, so None
        adds none where there are unlabeled rows. For a longer search, raise this and `time_limit`.
    candidates : list of classifiers or `Candidate`, default=None
        Try only these instead of the built-in ones.
    extra_candidates : list of classifiers or `Candidate`, default=None
        Try these as well.
    encoder : str or path, default=None
        The pretrained encoder of text: a name on the Hugging Face Hub, a folder, or "none" for
        words alone. None is all-MiniLM-L6-v2, which is downloaded once. In a table with pictures
        and no text, this chooses the encoder of pictures in place of DINOv2.
    picture_folder : path, default=None
        The folder that relative paths to pictures start from. None is the working directory.
    column_kinds : dict, default=None
        Overrides the kind of some columns: "number", "category", "date", "text", "picture" or
        "ignored".
    group_column : str, default=None
        Rows with the same value here are never split between training and validation.
    time_column : str, default=None
        Validation trains on earlier rows and scores later ones.
    decimal : {".", ","}, default=None
        The decimal mark of numbers in text, where the cells leave it open.
    day_first : bool, default=None
        Whether 01/02/2024 is in February, where the cells leave it open.
    checkpoint : path, default=None
        A folder that keeps each finished candidate, so that a fit that was killed resumes. It
        holds pickles: use only one that you made.
    n_jobs : int, default=-1
        Cores to use; -1 is all. It does not change the result.
    random_state : int, RandomState or None, default=0
        Seeds everything.

    Attributes
    ----------
    summary_ : dict
        Plain data: accuracy, gain, classes, warnings, columns, members, trials, fallbacks and
        timings.
    predictor_ : coensemble._model.predictor.Predictor
        The fitted ensemble, as the plain arrays that `save` writes.
    classes_, transduction_, label_distributions_ : ndarray
        See `coensemble.base.SemiSupervisedClassifier`.

    References
    ----------
    van Engelen, "Semi-supervised Ensemble Learning", 2018, chapter 3. Unlike there, members vote
    with calibrated, weighted probabilities, and may be semi-supervised themselves.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"size": [1, 2, 3, 2, 8, 9, 7, 8], "skin": ["fur"] * 4 + ["scales"] * 4})
    >>> y = ["cat", "cat", None, None, "fish", "fish", None, None]
    >>> AutoCoEnsembleClassifier().fit(X, y).transduction_.tolist()
    ['cat', 'cat', 'cat', 'cat', 'fish', 'fish', 'fish', 'fish']
    """

    predictor_: Predictor

    def __init__(
        self,
        *,
        time_limit: float | None = 60,
        use_unlabeled: bool = True,
        metric: str = "accuracy",
        positive: Any = None,
        recipe: str = "default",
        networks: bool = False,
        n_trials: int | None = None,
        candidates: Sequence[Any] | None = None,
        extra_candidates: Sequence[Any] | None = None,
        encoder: str | PathLike[str] | None = None,
        picture_folder: str | PathLike[str] | None = None,
        column_kinds: Mapping[str, str] | None = None,
        group_column: str | None = None,
        time_column: str | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        checkpoint: str | PathLike[str] | None = None,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ):
        super().__init__(
            time_limit=time_limit,
            use_unlabeled=use_unlabeled,
            n_trials=n_trials,
            candidates=candidates,
            extra_candidates=extra_candidates,
            encoder=encoder,
            picture_folder=picture_folder,
            column_kinds=column_kinds,
            group_column=group_column,
            time_column=time_column,
            decimal=decimal,
            day_first=day_first,
            checkpoint=checkpoint,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.metric = metric
        self.positive = positive
        self.recipe = recipe
        self.networks = networks

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option(self.metric, "metric", METRICS)
        check_option(self.recipe, "recipe", ["default", "thesis"])
        if self.positive is not None and (self.metric != "accuracy" or self._is_thesis):
            raise InputError(
                "A positive class sets the aim, so leave metric and recipe as they are."
            )
        if self.networks:
            import_module("coensemble.neural")

    def _own_candidates(self) -> list[Candidate]:
        return [*super()._own_candidates(), *NETWORKS * bool(self.networks)]

    @property
    def _is_thesis(self) -> bool:
        return self.recipe == "thesis"

    def _check_single_class(self, name: Any) -> None:
        if self.positive is None:
            raise InputError(
                f"Only one class is labeled ({name}). Label rows of another class too, or find "
                f"more like these with --positive {shlex.quote(str(name))} "
                f"(in Python, positive={name!r})."
            )

    def _complete_classes(
        self, data: TrainingSet, labels: Labels, classes: Any
    ) -> tuple[TrainingSet, Labels]:
        named = [] if classes is None else list(classes)
        if self.positive is not None:
            positive = require_positive(self.positive, labels.classes.tolist())
            if len(labels.classes) == 1 and not (self.use_unlabeled and len(data.unlabeled) > 1):
                raise InputError("Learning from one class alone needs the unlabeled rows.")
            named += [opposite_of(positive)] * (len(with_classes(labels.classes, named)) == 1)
        return self._add_classes(data, labels, named) if named else (data, labels)

    def _make_target(self, data: TrainingSet) -> Classes:
        labels = (data.y, data.weight(data.labeled), data.classes)
        if self.positive is None:
            return Classes.of(*labels, self.metric)
        return Positive.among(*labels, require_positive(self.positive, data.classes.tolist()))

    def _add_classes(
        self, data: TrainingSet, labels: Labels, classes: Any
    ) -> tuple[TrainingSet, Labels]:
        self.classes_ = with_classes(labels.classes, classes)
        codes = np.searchsorted(self.classes_, labels.classes)
        given = labels.given.astype(self.classes_.dtype)
        return (
            replace(data, y=codes[data.y], classes=self.classes_),
            replace(labels, codes=codes[labels.codes], classes=self.classes_, given=given),
        )

    def _predict_proba(self, X: Table) -> Array:
        return self._outputs(X)

    def _decide(self, proba: Array) -> Array:
        return self.predictor_.decide(proba)

    @property
    def row_outputs_(self) -> Array:
        return self.label_distributions_

    def predict_sets(self, X: Table, coverage: float = 0.9) -> Array:
        """Return conformal prediction sets, as booleans with a column per class in `classes_`.

        A row's set holds its true class in about `coverage` of the rows, or more. Where no labels
        represent the table, it holds every class.
        """
        proba = self.predict_proba(X)
        return self.predictor_.error_rates.sets(proba, coverage)

    def confidence_threshold(self, max_error: float) -> float:
        """Return a confidence from which at most `max_error` of the filled rows are wrong.

        That holds with 90% confidence. If the labels cannot show it for any rows, the result is
        infinite, and the log says how many labels it would take.
        """
        check_is_fitted(self)
        if np.isinf(threshold := self.predictor_.threshold(max_error)):
            logger.warning(self.predictor_.error_rates.why_no_threshold(max_error))
        return threshold
