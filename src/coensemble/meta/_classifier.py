"""The base class of methods that take base learners."""

from typing import Any

from sklearn.utils import Tags, get_tags

from coensemble.base import SemiSupervisedClassifier


class MetaClassifier(SemiSupervisedClassifier):
    """A method with an `estimator` or `estimators` parameter.

    The default learners need numbers. A user's own get `X` as it came, and decide what it may be.
    """

    def _given_learners(self) -> list[Any] | None:
        """Return the user's classifiers, or None if the defaults are in use."""
        given = getattr(self, "estimators", None)
        given = getattr(self, "estimator", None) if given is None else given
        if isinstance(given, list | tuple):
            return [each[1] if isinstance(each, tuple) else each for each in given]
        return None if given is None else [given]

    @property
    def _needs_numbers(self) -> bool:
        return self._given_learners() is None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [get_tags(learner).input_tags for learner in self._given_learners() or []]
        tags.input_tags.sparse = all(each.sparse for each in inputs)
        tags.input_tags.allow_nan = bool(inputs) and all(each.allow_nan for each in inputs)
        return tags
