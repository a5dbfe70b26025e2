"""Keeping answers in a file, so that none is lost."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from coensemble._tables.files import write_frames
from coensemble.labeling._answers import CANT_TELL, Answers
from coensemble.labeling._file import Names, answers_frame, class_lines
from coensemble.labeling._matching import row_keys


class AnswerStore:
    """Writes the answers about `rows` that the table itself lacks to the file `path`.

    Those are the ones that were `loaded` from files, and those that differ from the `initial` ones.
    """

    def __init__(
        self,
        path: Path,
        rows: pd.DataFrame,
        names: Names,
        initial: Answers,
        loaded: Collection[int],
    ):
        self.path, self._rows, self._names = path, rows, names
        self._in_table = {row: each for row, each in initial.by_row.items() if row not in loaded}
        self._keys: dict[int, str] = {}

    def is_in_table(self, row: int) -> bool:
        return row in self._in_table

    def own_rows(self, answers: Answers) -> list[int]:
        return [row for row, each in answers.by_row.items() if each != self._in_table.get(row)]

    def save(self, answers: Answers) -> None:
        """Replace the file, whole or not at all. When this returns, it is on the disk."""
        rows = self.own_rows(answers)
        new = [row for row in rows if row not in self._keys]
        self._keys |= zip(new, row_keys(self._rows.iloc[new]), strict=True)
        own = [answers.by_row[row] for row in rows]
        labels = [CANT_TELL if each.label is None else answers.spell(each.label) for each in own]
        about = (labels, [each.origin for each in own], None, [self._keys[row] for row in rows])
        lines = answers_frame(self._rows.iloc[rows], self._names, *about).astype(object)
        classes = class_lines(self._names, [] if answers.is_numbers else answers.classes.tolist())
        write_frames([pd.concat([lines, classes.astype(object)])], self.path)
        if os.name == "posix":
            # The new name is safe only once the folder is.
            folder = os.open(self.path.resolve().parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
