"""What the page can ask for and do, as plain data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from coensemble._evidence.report import accuracy_sentence, advice_sentence, figure_of
from coensemble._tables.labels import split_cells
from coensemble._utils.errors import InputError
from coensemble._utils.spelling import listing
from coensemble.cli._input import read_inputs
from coensemble.cli._label import Outputs, check_paths
from coensemble.cli._learn import make_labelers
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli.review._finishing import Finishing
from coensemble.cli.review._rows import Rows
from coensemble.labeling._file import Names
from coensemble.labeling._merging import like_labels
from coensemble.labeling._session import Session
from coensemble.labeling._store import AnswerStore

_MAX_NAME = 200
_RECENT = 200
# The first questions come from so few rows, so that nobody waits for all texts to be embedded.
_FIRST_POOL = 400


class Review:
    """A table that is being labeled. Creating it reads the table, and encodes enough to start."""

    def __init__(
        self,
        reading: Reading,
        labeling: Labeling,
        learning: Learning,
        output: Path | None,
        progress: Any,
    ):
        assert labeling.own_answers is not None
        if output is not None:
            check_paths(reading, labeling, Outputs(output, None, None, None))
        with read_inputs(reading, [labeling], learning.seed, needs_labels=False) as [data]:
            # A search for one class needs all rows from its first question on.
            self._is_partial = len(data.X) > 2 * _FIRST_POOL and labeling.positive is None
            if self._is_partial:
                # With the same seed, these rows would be the later checks, less those asked about.
                other = replace(learning, seed=learning.seed ^ 1)
                [labeler] = make_labelers(other, [data], progress, pool_size=_FIRST_POOL)
            else:
                [labeler] = make_labelers(learning, [data], progress)
            names = Names.beside(data.target, data.file.names)
        progress("Choosing the first rows", 0, 0)
        store = AnswerStore(labeling.own_answers, data.X, names, labeler.answers, data.answers)
        self.session = Session(labeler, store, len(data.X))
        self.finishing = Finishing(reading, labeling, learning, output)
        self._rows = Rows(data, labeler.encoded.columns, self.session)
        self._learning, self._data, self._no_label = learning, data, labeling.no_label
        self.notes = [*data.notes, *data.file.notes]
        if not self._is_partial:
            self.notes += labeler.encoded.fallbacks
        if left_out := set(labeling.classes) - set(map(str, labeler.answers.classes)):
            self.notes.append(
                f"Not among the classes in the answers file: {listing(sorted(left_out))}."
            )
        self._about = {
            "table": reading.table.name,
            "target": data.target,
            "rows": data.n_rows,
            "isNumbers": data.labels.is_numbers,
            "separator": labeling.tags,
            "file": str(labeling.own_answers),
            "notes": self.notes,
        }

    def encode_more(self) -> list[str]:
        """Encode the rest of the rows that the loop works on, and return any new notes."""
        if not self._is_partial:
            return []
        labeler = self.session.switch_to(
            lambda: make_labelers(self._learning, [self._data], None)[0]
        )
        self.notes += labeler.encoded.fallbacks
        return labeler.encoded.fallbacks

    def _version(self) -> list[int]:
        return [self.session.version, self.finishing.version]

    def state(self, known: str | None) -> dict[str, Any]:
        """Return all that the page shows beside the table, unless it has the `known` version."""
        version, session = self._version(), self.session
        if known == ",".join(map(str, version)):
            return {}
        answers, summary = session.answers, session.learned.summary
        assert summary is not None
        own, progress = session.store.own_rows(answers), summary["progress"]
        shares = {each["name"]: each for each in summary.get("classes", [])}
        return self._about | {
            "version": version,
            "answers": len(own),
            "labeled": len(answers.labeled),
            "open": session.n_rows - len(answers.by_row),
            "recent": own[-_RECENT:],
            "queue": self._rows.questions(),
            "classes": [
                {
                    "name": str(name),
                    "labels": answers.counts[name],
                    "share": shares.get(name, {}).get("share"),
                    "interval": shares.get(name, {}).get("share_interval"),
                }
                for name in ([] if answers.is_numbers else answers.classes.tolist())
            ],
            "figure": figure_of(summary),
            "sentence": accuracy_sentence(summary),
            "progress": progress | {"sentence": advice_sentence(summary)},
            "suspects": len(self._rows.suspects()),
            "canUndo": session.can_undo,
            "isLearning": session.is_learning,
            "finishing": self.finishing.state,
        }

    def table(self, query: Mapping[str, str]) -> dict[str, Any]:
        return self._rows.page(query)

    def picture(self, row: int, column: int) -> str | None:
        return self._rows.picture(row, column)

    def _label(self, text: Any) -> Any:
        """Return a label from the page in the type of the table's labels."""
        separator = self.session.answers.separator if self.session.answers.is_tags else None
        if (
            not isinstance(text, str)
            or max(map(len, text.split(separator) if separator else [text])) > _MAX_NAME
        ):
            raise InputError(f"A label must be a text of at most {_MAX_NAME} characters.")
        split, answers = split_cells([text, ""], self._no_label), self.session.answers
        if split.is_blank[0] or (answers.is_numbers and split.is_placeholder[0]):
            raise InputError(f"{text!r} would be read as no label.")
        return (
            text
            if answers.is_numbers or answers.is_tags
            else like_labels([text], answers.classes.tolist())[0]
        )

    def act(self, action: str, body: Any) -> dict[str, Any]:
        """Do what the page asks. What changes the answers is on the disk when this returns."""
        session = self.session
        match action, body:
            case "answer", {"rows": list(rows), "label": label}:
                label = None if label is None else self._label(label)
                session.answer(rows, label, body.get("checks", ()))
            case "skip", {"row": row}:
                session.skip(row)
            case "undo", _:
                session.undo()
            case "add", {"name": name}:
                session.change(lambda answers: answers.with_classes([self._label(name)]))
            case "rename", {"name": name, "to": str(new)}:
                if (old := self._label(name)) not in session.answers.classes.tolist():
                    raise InputError(f"There is no class {name!r}.")
                label = self._label(new)
                # A change of case alone would be read as the class that it is about.
                session.change(
                    lambda answers: answers.renamed(
                        old, new.strip() if label == old and isinstance(old, str) else label
                    )
                )
            case "finish", _:
                session.save()
                self.finishing.start()
            case _:
                raise InputError(f"The request {action!r} is unknown or incomplete.")
        return {"version": self._version()}
