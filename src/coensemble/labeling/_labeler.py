"""The ask-and-tell loop."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from coensemble._engines.executors import count_workers
from coensemble._evidence import CHOSEN, FOUND, RANDOM, Chooser
from coensemble._tables.labels import guess_task, is_indicator_matrix
from coensemble._utils.checks import check_option, check_share
from coensemble._utils.errors import InputError
from coensemble._utils.neighbors import nearest
from coensemble._utils.seeds import draw_seed, make_rng
from coensemble._utils.threads import ignore_warnings, one_thread
from coensemble._utils.typing import Array, Seed, Table
from coensemble.auto import AutoCoEnsembleClassifier, AutoCoEnsembleRegressor, AutoCoEnsembleTagger
from coensemble.auto._input import check_table, read_origins
from coensemble.auto._prepare import EncodedTable, encode_rows
from coensemble.auto._quick import QuickFit, QuickLearner
from coensemble.auto._resources import Resources
from coensemble.auto._search import Clock, Progress, ignore_progress
from coensemble.base import TrainingSet
from coensemble.labeling._answers import Answer, Answers, check_positions
from coensemble.labeling._progress import checks_wanted, describe_progress, describe_search
from coensemble.labeling._summary import summary_without_model

# So many answers cover the table before the model's doubt is followed.
_COVERING_ANSWERS = 20
#: The most of the labels that were there at the start that a round learns from.
STARTING_LABELS = 2000
_FEWEST_NUMBERS = 6


class ActiveLabeler:
    """Label a table by answering questions about the rows that teach the most.

    `ask` gives rows, `tell` takes their labels, and `finish` fits the full model. The first rows
    cover the table; later ones are those that a quick model is unsure of. Some are drawn at
    random, so that `summary_` can say how accurate the result is.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        Any table that `AutoCoEnsembleClassifier` takes. It is encoded at once.
    y : array-like of shape (n_rows,), default=None
        The labels that there are already, with gaps.
    classes : list, default=None
        The classes that are known so far. In a table of text, their names give a first guess.
    task : {"classification", "regression", "tags"}, default=None
        None lets the labels decide: sets in `y` are tags, and fractions and scattered numbers are
        amounts.
    positive : str, int or bool, default=None
        The one class to find. The rows that are likeliest to have it are asked about first.
    recall : float, default=0.9
        The share of the `positive` rows that is enough. `summary_["progress"]["advice"]` turns to
        "stop" when the answers have probably found that many.
    pool_size : int, default=8000
        The most unlabeled rows that are asked about and learned from. `finish` fills all.
    encoded : EncodedTable, default=None
        Rows that have been encoded already, so that this is not done twice.
    origins : array-like of shape (n_rows,), default=None
        How the labels of `y` came about, as for the estimators' `fit`.
    progress : callable, default=None
        Called with a stage, the steps done and the steps planned, in encoding and in `finish`.
    random_state : int, RandomState or None, default=0
        Seeds everything.
    **params
        Passed to the estimator, such as `encoder`, `column_kinds`, `metric` or `time_limit`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, truth = load_iris(return_X_y=True)
    >>> labeler = ActiveLabeler(X)
    >>> for _ in range(3):
    ...     rows = labeler.ask(10)
    ...     labeler.tell(rows, truth[rows])
    >>> print((labeler.finish().transduction_ == truth).mean() > 0.9)
    True
    """

    def __init__(
        self,
        X: Table,
        y: Any = None,
        *,
        classes: Sequence[Any] | None = None,
        task: str | None = None,
        positive: Any = None,
        recall: float = 0.9,
        origins: Any = None,
        pool_size: int = 8000,
        encoded: EncodedTable | None = None,
        progress: Progress | None = None,
        random_state: Seed = 0,
        **params: Any,
    ):
        check_option(task, "task", [None, "classification", "regression", "tags"])
        check_share(recall, "recall")
        check_scalar(pool_size, "pool_size", Integral, min_val=1)
        if task is None and y is not None and (is_indicator_matrix(y) or guess_task(y) == "tags"):
            task = "tags"
        if positive is not None and task in ("regression", "tags"):
            raise InputError(f"positive is for classes, but the task is {task}.")
        if classes is not None and (task == "regression" or isinstance(classes, str)):
            raise InputError("classes must be a list of classes, and a regression has none.")
        self._X, self._progress = check_table(X), progress or ignore_progress
        self._n_rows, self._seed = self._X.shape[0], draw_seed(make_rng(random_state))
        self._params: dict[str, Any] = params | {"random_state": self._seed}
        self._name = getattr(y, "name", None)
        self._recall, has_classes = recall, classes is not None or positive is not None
        task = task or ("classification" if has_classes else None)
        answers = Answers(
            task, () if classes is None else tuple(classes), separator=params.get("separator", ";")
        )
        if y is not None:
            every = read_origins(
                origins, np.arange(np.shape(y)[0] if is_indicator_matrix(y) else len(y))
            )
            answers = answers.starting_from(y, every, self._n_rows)
        if positive is not None:
            answers = answers.with_positive(positive)
            self._params["positive"] = answers.positive
        #: All labels so far. The review page sets them as a whole.
        self.answers = answers
        self._asked: dict[int, str] = {}
        found = [row for row, each in answers.labeled.items() if each.origin == FOUND]
        spare = np.random.default_rng(self._seed).permutation(found)[STARTING_LABELS:]
        self._spare = {row: answers.by_row[row] for row in spare.tolist()}
        self._fitted: tuple[Answers, QuickFit | None, dict[str, Any]] | None = None
        with one_thread():
            self._learner = self._encode(encoded, pool_size)
            self._pool, self._chooser = self._learner.table.rows, Chooser(self._learner.points)

    def _estimator(self) -> Any:
        if self.answers.is_tags:
            # The answers have settled how each tag is spelled.
            return AutoCoEnsembleTagger(**self._params).set_params(keep_case=True)
        make = AutoCoEnsembleRegressor if self.answers.is_numbers else AutoCoEnsembleClassifier
        return make(**self._params)

    def _encode(self, table: EncodedTable | None, pool_size: int) -> QuickLearner:
        model, labeled = self._estimator(), np.array(list(self._learned()), dtype=int)
        others = np.random.default_rng(self._seed).permutation(self._unlabeled())[:pool_size]
        clock = Clock(monotonic(), model.time_limit or np.inf)
        resources = Resources(clock, count_workers(model.n_jobs), self._progress)
        if table is None:
            table = encode_rows(self._X, labeled, others, model.table_options(), resources)
        else:
            drawn = table.rows[~np.isin(table.rows, list(self.answers.labeled))]
            table = table.only(np.r_[labeled, drawn[:pool_size]])
        if self.answers.positive is not None and not table.has(np.arange(self._n_rows)):
            table = replace(table, others=None).with_all_rows(resources)
        return QuickLearner(table, model.table_options(), self._seed, resources.n_threads)

    def _learned(self) -> dict[int, Answer]:
        """Return the labels that the quick model learns from. Corrected ones always count."""
        return {row: a for row, a in self.answers.labeled.items() if a != self._spare.get(row)}

    def _unlabeled(self) -> Array:
        return self._without(np.array(list(self.answers.labeled), dtype=int))

    def _without(self, rows: Array) -> Array:
        return np.setdiff1d(np.arange(self._n_rows), rows, assume_unique=True)

    @property
    def encoded(self) -> EncodedTable:
        """The rows that have been encoded, which an estimator's `fit` can reuse."""
        return self._learner.table

    def _fit(self) -> QuickFit | None:
        """Return the quick model of today's answers. It is fitted when it is first needed."""
        if self._fitted is None or self._fitted[0] is not self.answers:
            with one_thread(), ignore_warnings():
                self._fitted = self.answers, self._refit(), {}
        return self._fitted[1]

    def _refit(self) -> QuickFit | None:
        labeled, is_numbers = self._learned(), self.answers.is_numbers
        rows, labels = np.array(list(labeled), dtype=int), [each.label for each in labeled.values()]
        classes = np.zeros(0) if is_numbers else self.answers.classes
        if len(rows) < _FEWEST_NUMBERS if is_numbers else len(classes) < 2:
            return None
        if is_numbers:
            y = np.array(labels, dtype=float)
        elif self.answers.is_tags:
            y = np.array([[k in each for k in classes.tolist()] for each in labels], float).reshape(
                -1, len(classes)
            )
        else:
            y = pd.Index(classes).get_indexer(labels).astype(int)
        data = TrainingSet(self._X, rows, self._unlabeled(), y, classes, None)
        target = self._estimator()._make_target(data)
        origins = np.array([each.origin for each in labeled.values()], dtype=object)
        return self._learner.fit(data, target, origins)

    def ask(self, n: int = 20, *, waiting: Iterable[int] = (), random: bool = False) -> Array:
        """Return the positions in `X` of `n` rows to label, or of all that are left.

        Asking again without an answer gives the same rows, unless they are named as `waiting` for
        one. With `random`, all rows are checks.
        """
        check_scalar(n, "n", Integral, min_val=1)
        away = check_positions(waiting, self._n_rows)
        fit, answered = self._fit(), self.answers.by_row
        is_away, is_done = np.isin(self._pool, away), np.isin(self._pool, list(answered))
        is_open = ~is_away & ~is_done
        n_checks = self._n_checks() + sum(self._asked.get(row) == RANDOM for row in away.tolist())
        n_wanted = checks_wanted(fit, len(answered) + len(away) + n, n_checks)
        # The pool is in random order, so its first open rows are a random draw.
        checks = np.flatnonzero(is_open)[:n]
        with one_thread():
            if not random:
                checks = self._chooser.without_copies(checks[: min(n_wanted, -(-n // 2))])
            is_open[checks] = False
            known, pending = np.flatnonzero(~is_open), np.r_[np.flatnonzero(is_away), checks]
            checks = self._pool[checks]
            if fit is not None and self.answers.positive is not None:
                ranked = fit.rows[
                    np.argsort(-fit.outputs[:, fit.predictor.positive], kind="stable")
                ]
                chosen = ranked[~ranked.isin([*checks, *away, *answered])][
                    : n - len(checks)
                ].to_numpy()
            elif fit is None or len(answered) + len(away) < _COVERING_ANSWERS:
                chosen = self._pool[self._chooser.cover(n - len(checks), known, is_open)]
            else:
                doubt = fit.predictor.doubt(self._learner.outputs_of(fit, self._pool))
                chosen = self._pool[
                    self._chooser.choose(n - len(checks), known, is_open, doubt, pending)
                ]
        self._asked |= dict.fromkeys(chosen.tolist(), CHOSEN)
        self._asked |= dict.fromkeys(checks.tolist(), RANDOM)
        # The best rows come first, and the checks are strewn among them.
        rng = np.random.default_rng([self._seed, len(answered)])
        rows = np.insert(chosen, rng.integers(len(chosen) + 1, size=len(checks)), checks)
        if len(rows) < n and len(self._pool) < self._n_rows:
            rest = self._without(np.unique(np.r_[rows, away, list(answered)].astype(int)))
            rows = np.r_[rows, rng.permutation(rest)[: n - len(rows)]]
        return rows

    def _n_checks(self) -> int:
        return sum(each.origin == RANDOM for each in self.answers.labeled.values())

    def origins(self, rows: Any = None) -> Array:
        """Return "found", "chosen" or "random" for labeled or asked rows, and None for others.

        A row that is "random" is a check: show it without a guess, which would sway the answer.
        """
        known = self._asked | {row: each.origin for row, each in self.answers.by_row.items()}
        rows = range(self._n_rows) if rows is None else check_positions(rows, self._n_rows).tolist()
        return np.array([known.get(row) for row in rows], dtype=object)

    def tell(self, rows: Any, labels: Any) -> None:
        """Take the labels of any rows. Telling a row again corrects it.

        A label may be a new class, and for tags is a set. None, or "can't tell", leaves the row
        without a label, and it is not asked again. After an error nothing has changed.
        """
        positions = check_positions(rows, self._n_rows)
        is_one = pd.api.types.is_scalar(labels) or isinstance(labels, set | frozenset)
        labels = [labels] if is_one else list(labels)
        # Once there have been questions, rows that the user picks are likely to be wrong guesses.
        origins = self._asked or dict.fromkeys(positions.tolist(), FOUND)
        self.answers = self.answers.told(positions, labels, origins)

    def forget(self, rows: Any) -> None:
        """Take back the answers for some rows, which may then be asked again."""
        self.answers = self.answers.without(check_positions(rows, self._n_rows))

    def add_classes(self, classes: Iterable[Any]) -> None:
        """Name classes that have no label yet."""
        self.answers = self.answers.with_classes(classes)

    @property
    def summary_(self) -> dict[str, Any]:
        """The same plain data as a model's `summary_`, for the quick model, and its `progress`."""
        fit = self._fit()
        assert self._fitted is not None
        if not (summary := self._fitted[2]):
            with one_thread(), ignore_warnings():
                summary |= summary_without_model(self.answers, self.encoded)
                summary |= {} if fit is None else fit.summary
                if self.answers.positive is None:
                    summary["progress"] = describe_progress(
                        fit, len(self.answers.labeled), self._n_checks()
                    )
                else:
                    summary["progress"] = describe_search(self.answers, self._n_rows, self._recall)
        return summary

    def guess(self, rows: Any = None) -> pd.DataFrame:
        """Return the quick model's `guess` and `doubt` for some rows, or for all that it works on.

        A class comes with its `confidence`, the `runner_up` and the `likeliest` nine. A row with
        a label has that as its guess. Before there is a model, the other rows have none.
        """
        rows = self._pool if rows is None else check_positions(rows, self._n_rows)
        labeled, fit = self.answers.labeled, self._fit()
        is_given = np.isin(rows, list(labeled))
        columns = {"guess": np.full(len(rows), None), "doubt": 1.0 - is_given}
        columns["guess"][is_given] = [labeled[row].label for row in rows[is_given]]
        if not self.answers.is_numbers:
            columns["confidence"] = np.where(is_given, 1.0, np.nan)
            columns["runner_up"], columns["likeliest"] = np.full((2, len(rows)), None)
        if fit is not None and not is_given.all():
            with one_thread():
                outputs = self._learner.outputs_of(fit, rows[~is_given])
            found = fit.predictor.guesses(outputs) | {"doubt": fit.predictor.doubt(outputs)}
            for name, values in found.items():
                columns[name][~is_given] = values
        return pd.DataFrame({k: pd.Series(v, rows, v.dtype) for k, v in columns.items()})

    def explain(self, rows: Any, n_similar: int = 3) -> list[dict[str, Any]]:
        """Return the reason for each row's guess.

        That is the row's entry of `guess`, and as `similar` the `row` and `label` of the most
        similar other rows that have a label.
        """
        frame, labeled = self.guess(rows), self._learned()
        known, near = np.array(list(labeled), dtype=int), np.zeros((len(frame), 0), dtype=int)
        if len(known) and len(frame):
            points = map(self._learner.points_of, (frame.index.to_numpy(), known))
            near = known[nearest(next(points), next(points), n_similar + 1)[0]]
        reasons = (
            frame.astype(object)
            .where(frame.notna(), None)
            .reset_index(names="row")
            .to_dict("records")
        )
        for reason, others in zip(reasons, near.tolist(), strict=True):
            others = [row for row in others if row != reason["row"]][:n_similar]
            reason["similar"] = [{"row": row, "label": labeled[row].label} for row in others]
        return reasons

    def finish(self) -> Any:
        """Run the full search on the answers so far, and return the fitted model.

        Its `transduction_` has a label for every row. The loop can go on afterwards.
        """
        model, labeled, is_numbers = (
            self._estimator(),
            self.answers.labeled,
            self.answers.is_numbers,
        )
        y = np.full(self._n_rows, None)
        y[list(labeled)] = [each.label for each in labeled.values()]
        classes = None if is_numbers else self.answers.classes
        # Declared as categories, the classes are not merged as spellings of each other again.
        column = pd.Series(
            y if is_numbers or self.answers.is_tags else pd.Categorical(y, classes), name=self._name
        )
        return model.fit(
            self._X,
            column,
            origins=self.origins(),
            classes=classes,
            progress=self._progress,
            encoded=None if self._spare else self.encoded,
        )
