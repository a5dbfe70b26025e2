"""The main job for a target of tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags as EstimatorTags
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from coensemble._evidence import HeldOutTags
from coensemble._model.predictor import TagPredictor
from coensemble._tables.labels import Labels, as_sets, is_indicator_matrix, read_tags
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import fold
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto._estimator import AutoEstimator
from coensemble.auto._targets import Tags
from coensemble.base import TrainingSet


class AutoCoEnsembleTagger(AutoEstimator):
    """Give each row any number of tags, with a model that is found automatically.

    This is the search of `AutoCoEnsembleClassifier` for multilabel targets, with the same tables,
    parameters (but for `metric`, `positive`, `recipe` and `networks`), model file and report. Each
    tag has a probability and a threshold, which aim at the highest micro F1.

    `y` is a list with a set of tags for each row: an empty set if none applies, and None if the row
    is unlabeled. A text is split at the `separator`. Or `y` is an indicator matrix of 0 and 1, in
    which NaN or -1 marks an unknown cell. Predictions come in the form that `y` had.

    Parameters
    ----------
    separator : str, default=";"
        What stands between the tags of a text, here and in `coensemble predict`.
    keep_case : bool, default=False
        Whether to keep apart tags that differ by case alone, or look like a typing mistake.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags; for an indicator matrix, the names or numbers of its columns.
    thresholds_ : ndarray of shape (n_tags,)
        The probability from which a row gets each tag. If every labeled row has a tag, a row that
        reaches none gets its likeliest.
    transduction_ : ndarray of shape (n_rows,) or (n_rows, n_tags)
        The tags of every row passed to `fit`; the given ones are unchanged.
    label_distributions_ : ndarray of shape (n_rows, n_tags)
        Each tag's probability for those rows; 0 or 1 where it is given.
    summary_ : dict
        Plain data: f1, classes, gain, warnings, columns, members, trials, fallbacks and timings.

    Examples
    --------
    >>> X = [[size, size % 2] for size in range(40)]
    >>> y = [{"big" if size >= 20 else "small"} | ({"odd"} if odd else set()) for size, odd in X]
    >>> y[35] = None
    >>> sorted(AutoCoEnsembleTagger().fit(X, y).transduction_[35])
    ['big', 'odd']
    """

    predictor_: TagPredictor

    def __init__(
        self,
        *,
        separator: str = ";",
        keep_case: bool = False,
        time_limit: float | None = 60,
        use_unlabeled: bool = True,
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
        self.separator = separator
        self.keep_case = keep_case

    def _read_labels(self, y: Any) -> Labels:
        self._is_matrix = is_indicator_matrix(y)
        labels = read_tags(y, self.separator, exact=self.keep_case)
        if len(labels.rows) < 2 or len(labels.classes) == 0:
            raise InputError("Tags need at least two labeled rows, and one of them with a tag.")
        self.classes_ = labels.classes
        return labels

    def _complete_classes(
        self, data: TrainingSet, labels: Labels, classes: Any
    ) -> tuple[TrainingSet, Labels]:
        known = {fold(str(tag)) for tag in labels.classes}
        if not (
            new := [
                tag for tag in ([] if classes is None else classes) if fold(str(tag)) not in known
            ]
        ):
            return data, labels
        self.classes_ = np.array([*labels.classes.tolist(), *new], dtype=labels.classes.dtype)
        y, codes = (np.pad(each, [(0, 0), (0, len(new))]) for each in (data.y, labels.codes))
        return (
            replace(data, y=y, classes=self.classes_),
            replace(labels, codes=codes, given=codes, classes=self.classes_),
        )

    def _make_target(self, data: TrainingSet) -> Tags:
        return Tags.of(data.y, data.weight(data.labeled), data.classes, self.separator)

    def _fill(self, data: TrainingSet, labels: Labels) -> Self:
        outputs = self._fill_gaps(data, labels, np.ones((labels.n_rows, len(self.classes_) + 1)))
        outputs[data.labeled[np.isnan(data.y).any(axis=1)]] = self._result.completed
        has, is_known = self.predictor_.decide(outputs), ~np.isnan(labels.codes)
        has[labels.rows] = np.where(is_known, labels.codes == 1, has[labels.rows])
        outputs[labels.rows, :-1] = np.where(is_known, labels.codes, outputs[labels.rows, :-1])
        self._outputs_of_rows, self.label_distributions_ = outputs, outputs[:, :-1]
        self.transduction_ = self._as_given(has)
        return self

    def _as_given(self, has: Array) -> Array:
        if self._is_matrix:
            return has.astype(int)
        return np.fromiter(map(set, as_sets(has, self.classes_)), object, len(has))

    @property
    def row_outputs_(self) -> Array:
        return self._outputs_of_rows

    @property
    def thresholds_(self) -> Array:
        return self.predictor_.thresholds

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each tag in `classes_`, for each row of `X`."""
        check_is_fitted(self)
        return self._outputs(self._check_X(X, reset=False))[:, :-1]

    def predict(self, X: Table) -> Array:
        """Return each row's set of tags, or an indicator matrix if `fit` was given one."""
        proba = self.predict_proba(X)
        return self._as_given(self.predictor_.decide(proba))

    def score(self, X: Table, y: Any) -> float:
        """Return the micro F1 on the labeled rows of `X`."""
        labels, proba = read_tags(y, self.separator, exact=True), self.predict_proba(X)
        check_consistent_length(proba, np.empty(labels.n_rows))
        predicted = pd.DataFrame(self.predictor_.decide(proba)[labels.rows], columns=self.classes_)
        is_unnamed = is_indicator_matrix(y) and not hasattr(y, "columns")
        truth = pd.DataFrame(labels.codes, columns=self.classes_ if is_unnamed else labels.classes)
        every = list(dict.fromkeys([*truth, *predicted]))
        truth, predicted = (
            each.reindex(columns=every, fill_value=0) for each in (truth, predicted)
        )
        rows = np.arange(len(truth))
        return HeldOutTags(truth.to_numpy(float), proba, predicted.to_numpy(bool), rows).f1[0]

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
