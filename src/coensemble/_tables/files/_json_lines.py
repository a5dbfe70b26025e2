"""JSON Lines: one object per line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd

from coensemble._tables.files._base import Edits, TableFile, batches, object_frame
from coensemble._tables.files._source import Source, write_lines
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit
from coensemble._utils.spelling import name_key

_BETWEEN_TOKENS = re.compile(r"[\s{,:]*")


class JsonLinesFile(TableFile):
    """Objects whose keys are the columns. Output splices the labels into the lines as they were."""

    def __init__(self, source: Source):
        super().__init__(source)
        keys: dict[str, None] = {}
        self._name_of: dict[str, str] = {}
        for _, record in self._objects():
            keys.update(dict.fromkeys(record))
            check_limit(len(keys), MAX_COLUMNS, "columns")
        if not keys:
            raise InputError(f"{source.name} is empty.")
        # Keys that differ in case alone are one column, unless some line has both.
        spellings: dict[str, list[str]] = {}
        for key in keys:
            spellings.setdefault(name_key(key), []).append(key)
        for group in spellings.values():
            clash = len(group) > 1 and any(
                sum(key in record for key in group) > 1 for _, record in self._objects()
            )
            self._name_of |= {key: key if clash else group[0] for key in group}
        self.names = list(dict.fromkeys(self._name_of[key] for key in keys))

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(self.source.lines(), start=1):
            if line.strip():
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                if not isinstance(record, dict):
                    raise InputError(
                        f"Line {number:,} of {self.source.name} is not a JSON object. "
                        "JSON Lines has one whole object on each line."
                    )
                yield number, record

    def chunks(self) -> Iterator[pd.DataFrame]:
        for batch in batches(self._objects(), self.chunk_rows):
            named = ({self._name_of[k]: v for k, v in record.items()} for _, record in batch)
            rows = [[_flatten(record.get(name)) for name in self.names] for record in named]
            yield object_frame(rows, self.names, [number for number, _ in batch])

    def write(self, out: IO[bytes], edits: Edits) -> None:
        lines = (self._edit(line, edits) if line.strip() else line for line in self.source.lines())
        write_lines(out, lines, self.source.encoding)

    def _edit(self, line: str, edits: Edits) -> str:
        for name, value in zip(edits.columns, edits.next_row(), strict=True):
            if value is None and name in self.names:
                continue
            text = json.dumps(value, ensure_ascii=False)
            span = self._find_value(line, name) if name in self.names else None
            if span is None:
                end = len(line[: line.rindex("}")].rstrip())
                comma = "" if line[end - 1] == "{" else ", "
                span, text = (end, end), f"{comma}{json.dumps(name, ensure_ascii=False)}: {text}"
            line = line[: span[0]] + text + line[span[1] :]
        return line

    def _find_value(self, line: str, name: str) -> tuple[int, int] | None:
        """Where the value of the column `name` stands; of a repeated key, the last one counts."""
        decode, end, span = json.JSONDecoder().raw_decode, 0, None
        while line[start := _skip(line, end)] != "}":
            key, end = decode(line, start)
            start = line.index(":", end) + 1
            start += len(line[start:]) - len(line[start:].lstrip())
            end = decode(line, start)[1]
            if self._name_of.get(key) == name:
                span = start, end
        return span


def _skip(line: str, position: int) -> int:
    match = _BETWEEN_TOKENS.match(line, position)
    return match.end() if match else position


def _flatten(value: Any) -> Any:
    nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False, sort_keys=True) if nested else value


def write_json_lines(out: IO[bytes], frames: Iterable[pd.DataFrame]) -> None:
    lines = (
        json.dumps(record, ensure_ascii=False, default=str) + "\n"
        for frame in frames
        for record in frame.astype(object).where(frame.notna(), None).to_dict("records")
    )
    write_lines(out, lines, "utf-8")
