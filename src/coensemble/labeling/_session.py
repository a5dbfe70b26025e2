"""A labelling loop that keeps nobody waiting: answers are stored at once, and learned behind."""

import threading
from collections import deque
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from coensemble._evidence import CHOSEN, RANDOM
from coensemble._utils.errors import InputError
from coensemble.labeling._answers import Answers, check_positions
from coensemble.labeling._labeler import ActiveLabeler
from coensemble.labeling._store import AnswerStore

# The queue outlasts a round of learning at any speed of answering. Its first rows may be on a
# screen already, and so stay when the rest is chosen afresh.
_QUEUED, _KEPT = 60, 2
_UNDO_STEPS = 50
# While answers keep coming, the figures are brought up to date after this many.
_SUMMARY_EVERY = 10
# A skipped check returns after this many answers: dropping the hard ones would flatter the figure.
_CHECK_RETURNS = 10


@dataclass(frozen=True, eq=False)
class Learned:
    """A `labeler` that is no longer changed, its `guesses`, and the latest `summary`."""

    labeler: ActiveLabeler
    guesses: pd.DataFrame
    summary: dict[str, Any] | None = None
    #: The reasons of the rows that are, or were last, in the queue.
    reasons: dict[int, dict[str, Any]] = field(default_factory=dict)


class Session:
    """The answers, the `queue` of rows to ask about, and what has been `learned`.

    Any thread may call its methods. `version` grows with every change.
    """

    def __init__(self, labeler: ActiveLabeler, store: AnswerStore, n_rows: int):
        self.answers, self.store, self.n_rows = labeler.answers, store, n_rows
        self.queue: list[int] = []
        #: The queued or skipped rows that were drawn at random, and all that ever were.
        self.checks, self._drawn = set[int](), set[int]()
        self.version, self.learned = 0, Learned(labeler, pd.DataFrame())
        self._labeler, self._changed = labeler, threading.Condition()
        self._history: deque[tuple[Answers, list[int]]] = deque(maxlen=_UNDO_STEPS)
        self._skipped: dict[int, int] = {}
        self._n_changes, self._n_learned, self._n_summarised = 1, 0, 0
        self.learn()

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    @property
    def is_learning(self) -> bool:
        return self._n_summarised < self._n_changes

    def _note_change(self) -> None:
        self._n_changes, self.version = self._n_changes + 1, self.version + 1
        self._changed.notify_all()

    def _commit(self, answers: Answers) -> None:
        self.store.save(answers)
        self.answers, self.queue = answers, [r for r in self.queue if r not in answers.by_row]
        self._note_change()

    def change(self, edit: Callable[[Answers], Answers], rows: list[int] | None = None) -> None:
        """Store an edit of the answers. If that fails, nothing has changed."""
        with self._changed:
            before = self.answers
            self._commit(edit(before))
            self._history.append((before, rows or []))

    def save(self) -> None:
        """Write the answers now, even if none has been given since they were read."""
        with self._changed:
            self.store.save(self.answers)

    def answer(self, rows: Any, label: Any, shown_as_checks: Any = ()) -> None:
        """Give one label to some rows; None is "can't tell".

        A row may become a check while it is on a screen with its guess, and must not count as one.
        """
        checks = self._drawn.intersection(check_positions(shown_as_checks, self.n_rows).tolist())
        positions = check_positions(rows, self.n_rows)
        if label is None and any(map(self.store.is_in_table, positions.tolist())):
            raise InputError("A label that the table itself has can be corrected, but not removed.")
        origins = {row: RANDOM if row in checks else CHOSEN for row in positions.tolist()}
        labels = [label] * len(positions)
        self.change(lambda answers: answers.told(positions, labels, origins), positions.tolist())

    def skip(self, row: Any) -> None:
        """Put a row off until there are no others."""
        [row] = check_positions([row], self.n_rows).tolist()
        with self._changed:
            self._skipped.pop(row, None)
            self._skipped[row] = len(self.answers.by_row)
            self.queue = [each for each in self.queue if each != row]
            self._history.append((self.answers, [row]))
            self._note_change()

    def undo(self) -> None:
        """Take back the last change. If it was about one row of the queue, that is asked again."""
        with self._changed:
            if not self._history:
                raise InputError("There is nothing to undo.")
            (before, rows), undone = self._history[-1], self.answers.by_row
            self._commit(before)
            self.checks |= {row for row in rows if row in undone and undone[row].origin == RANDOM}
            self._history.pop()
            if len(rows) == 1 and rows[0] not in before.by_row:
                self._skipped.pop(rows[0], None)
                self.queue = list(dict.fromkeys([*rows, *self.queue]))

    def learn(self) -> None:
        """Learn from the answers so far, and choose the rest of the queue afresh."""
        with self._changed:
            labeler, n_changes, head = self._labeler, self._n_changes, self.queue[:_KEPT]
            labeler.answers = answers = self.answers
            skipped = {row: n for row, n in self._skipped.items() if row not in answers.by_row}
            due = [
                r
                for r, n in skipped.items()
                if r in self.checks and len(answers.by_row) >= n + _CHECK_RETURNS
            ]
        new = labeler.ask(_QUEUED, waiting=[*head, *skipped]).tolist()
        checks = {
            row for row, origin in zip(new, labeler.origins(new), strict=True) if origin == RANDOM
        }
        rows = [*head, *due, *(new or skipped)]
        learned = Learned(copy(labeler), labeler.guess(), self.learned.summary)
        learned.reasons.update({each["row"]: each for each in labeler.explain(rows)})
        with self._changed:
            put_off = {row for row, n in self._skipped.items() if skipped.get(row) != n}
            rows = [*self.queue[:_KEPT], *(row for row in rows if row not in put_off)]
            self.queue = [row for row in dict.fromkeys(rows) if row not in self.answers.by_row]
            self.checks = checks | (self.checks & {*head, *self.queue[:_KEPT], *self._skipped})
            self._drawn |= checks
            self.learned, self._n_learned, self.version = learned, n_changes, self.version + 1
        if n_changes == self._n_changes or n_changes >= self._n_summarised + _SUMMARY_EVERY:
            summary = labeler.summary_
            with self._changed:
                self.learned, self._n_summarised = replace(learned, summary=summary), n_changes
                self.version += 1

    def switch_to(self, make_labeler: Callable[[], ActiveLabeler]) -> ActiveLabeler:
        """Go on with another labeler of the same table. The queue serves while it is made."""
        with self._changed:
            self._note_change()
        self._labeler = make_labeler()
        return self._labeler

    def keep_learning(self) -> None:
        """Learn whenever something has changed. This never returns."""
        while True:
            with self._changed:
                # The timeout lets Ctrl-C through on Windows.
                is_due = self._changed.wait_for(lambda: self._n_learned < self._n_changes, 1)
            if is_due:
                self.learn()
