"""The table's rows as the page shows them: one to answer, or a page of the table view."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coensemble._evidence.report import amount
from coensemble._tables.columns import Column
from coensemble._tables.columns.pictures import read_paths
from coensemble._tables.encoders import PICTURE_SUFFIXES
from coensemble._utils.errors import InputError
from coensemble._utils.typing import Array
from coensemble.cli._input import Input
from coensemble.labeling._session import Session

PAGE_ROWS = 50
_MAX_CHARACTERS, _PREVIEW_CHARACTERS = 20_000, 240
_MAX_COLUMNS, _PREVIEW_COLUMNS = 200, 6
# Columns of these kinds tell a person the most, and come first.
_FIRST_KINDS = ("picture", "text")
_DOUBTFUL = 0.5


def _text(value: Any, limit: int) -> str:
    text = "" if pd.api.types.is_scalar(value) and pd.isna(value) else str(value)
    return text if len(text) <= limit else f"{text[:limit]}…"


def _as_label(value: Any) -> Any:
    """Return a label of a summary, in which tags are a list, as the answers hold it."""
    return frozenset(value) if isinstance(value, list) else value


class Rows:
    """Describes rows by their position. The guess for a row that is a check is never given away."""

    def __init__(self, data: Input, columns: list[Column], session: Session):
        self._frame, self._folder, self._session = data.X, data.conventions.folder, session
        self._kinds, self._n_rows = [column.kind for column in columns], data.n_rows
        self._order = sorted(range(len(columns)), key=lambda j: self._kinds[j] not in _FIRST_KINDS)

    def _cells(self, rows: list[int], *, is_preview: bool) -> list[list[dict[str, Any]]]:
        order = self._order[: _PREVIEW_COLUMNS if is_preview else _MAX_COLUMNS]
        limit, names = _PREVIEW_CHARACTERS if is_preview else _MAX_CHARACTERS, self._frame.columns
        values = self._frame.iloc[rows, order].to_numpy(object)
        return [
            [
                {"name": names[j], "kind": self._kinds[j], "text": _text(value, limit), "column": j}
                for j, value in zip(order, row, strict=True)
            ]
            for row in values
        ]

    def picture(self, row: int, column: int) -> str | None:
        """Return the path of the picture that a cell names, if it does."""
        if row >= len(self._frame) or self._kinds[column : column + 1] != ["picture"]:
            return None
        [path] = read_paths(self._frame.iloc[[row], column], self._folder)
        return path if path.lower().endswith(PICTURE_SUFFIXES) and os.path.isfile(path) else None

    def _spell(self, label: Any, *, is_guess: bool = False) -> str | None:
        if label is None or not self._session.answers.is_numbers:
            return label if label is None else str(self._session.answers.spell(_as_label(label)))
        return amount(label) if is_guess else f"{label:.12g}"

    def _describe(
        self, rows: list[int], reasons: Mapping[int, Any], *, is_preview: bool
    ) -> list[Any]:
        answers, numbers, described = self._session.answers.by_row, self._frame.index, []
        hidden = self._session.checks - answers.keys()
        near = [each["row"] for row in rows for each in reasons.get(row, {}).get("similar", [])]
        previews = dict(zip(near, self._cells(near, is_preview=True), strict=True))
        for row, cells in zip(rows, self._cells(rows, is_preview=is_preview), strict=True):
            entry = {
                "row": row,
                "number": int(numbers[row]),
                "cells": cells,
                "isCheck": row in hidden,
            }
            reason = {} if row in hidden else reasons.get(row, {})
            if row in answers:
                entry["label"] = self._spell(answers[row].label)
            elif reason.get("guess") is not None:
                entry["guess"] = self._spell(reason["guess"], is_guess=True)
                entry["confidence"] = reason.get("confidence")
                if self._session.answers.is_tags:
                    entry["tags"] = sorted(map(str, reason["guess"]))
                entry["likeliest"] = [str(name) for name in reason.get("likeliest") or []]
            entry["similar"] = [
                {
                    "row": r,
                    "number": int(numbers[r]),
                    "label": self._spell(answers[r].label),
                    "cells": previews[r][:3],
                }
                for r in (each["row"] for each in reason.get("similar", []))
                if r in answers
            ]
            described.append(entry)
        return described

    def questions(self) -> list[dict[str, Any]]:
        return self._describe(self._session.queue, self._session.learned.reasons, is_preview=False)

    def suspects(self) -> dict[int, Any]:
        """Return what the model says of each label that looks wrong, and has not been changed."""
        summary, labeled = self._session.learned.summary or {}, self._session.answers.labeled
        return {
            each["row"]: each["predicted"]
            for each in summary["warnings"]["suspect_labels"]
            if each["row"] in labeled and labeled[each["row"]].label == _as_label(each["given"])
        }

    @cached_property
    def _searchable(self) -> pd.Series:
        texts = [cells.astype("string[pyarrow]").fillna("") for _, cells in self._frame.items()]
        return sum((text + "\n" for text in texts[1:]), texts[0] + "\n").str.lower()

    def _select(self, query: Mapping[str, str]) -> Array:
        session, n_rows = self._session, len(self._frame)
        answers, guesses = session.answers, session.learned.guesses
        guesses = guesses[~guesses.index.isin([*answers.by_row, *session.checks])]
        doubtful = guesses.doubt[guesses.guess.notna() & (guesses.doubt > _DOUBTFUL)]
        views = {
            "all": lambda: np.arange(n_rows),
            "answered": lambda: list(answers.by_row)[::-1],
            "open": lambda: np.setdiff1d(np.arange(n_rows), list(answers.by_row)),
            "doubtful": lambda: doubtful.sort_values(ascending=False, kind="stable").index,
            "suspect": lambda: list(self.suspects()),
        }
        if (view := query.get("view", "all")) not in views:
            raise InputError(f"There is no view {view!r}.")
        rows = np.array(views[view](), dtype=int)
        if name := query.get("class"):
            labels = guesses.guess.dropna().to_dict() | {
                k: v.label for k, v in answers.labeled.items()
            }
            fitting = [k for k, v in labels.items() if name in map(str, answers.classes_of(v))]
            rows = rows[np.isin(rows, fitting)]
        for word in query.get("search", "").lower().split():
            rows = rows[self._searchable.str.contains(word, regex=False).to_numpy(bool)[rows]]
        return rows

    def page(self, query: Mapping[str, str]) -> dict[str, Any]:
        """Return the rows from `start` on that fit a `view`, a `class` and a `search`."""
        rows, learned, start = self._select(query), self._session.learned, query.get("start", "0")
        first = (
            min(int(start) if start.isdecimal() else 0, max(len(rows) - 1, 0))
            // PAGE_ROWS
            * PAGE_ROWS
        )
        shown, suspects = rows[first : first + PAGE_ROWS].tolist(), self.suspects()
        reasons = {each["row"]: each for each in learned.labeler.explain(shown)}
        described = self._describe(shown, reasons, is_preview=True)
        for entry in (each for each in described if each["row"] in suspects):
            entry["suspect"] = self._spell(suspects[entry["row"]], is_guess=True)
        sizes = {"guessed": len(learned.guesses), "held": len(self._frame), "all": self._n_rows}
        return {"rows": described, "start": first, "size": PAGE_ROWS, "count": len(rows)} | sizes
