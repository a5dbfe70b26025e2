"""JSON Lines: one object per line."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import IO, Any

import pandas as pd

from coensemble._tables.files._base import CHUNK_BYTES, Edits, TableFile, object_frame
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit, check_table_size
from coensemble._utils.spelling import name_key

_BETWEEN_TOKENS = re.compile(r"[\s{,:]*")


class JsonLinesFile(TableFile):
    """Objects whose keys are the columns. Output splices the labels into the lines as they were."""

    has_lists = True

    def __init__(self, source: Source):
        super().__init__(source)
        self.notes += source.encoding_notes()

    def _check_size(self) -> None:
        # Finding the names parses every line, so the first one stands in for them at first.
        width = next((len(record) for *_, record in self._objects() if record), 1)
        n_rows = n_bytes = 0
        for n_rows, n_bytes in self.source.sizes():
            check_table_size(n_rows, width, n_bytes)
        check_table_size(n_rows, len(self.names), n_bytes)

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        return list(dict.fromkeys(self._name_of.values()))

    @cached_property
    def _name_of(self) -> dict[str, str]:
        """Each key's column. Keys that differ in case alone are one, unless a line has both."""
        keys: dict[str, str] = {}
        for *_, record in self._objects():
            if not record.keys() <= keys.keys():
                keys |= {key: key for key in record}
                check_limit(len(keys), MAX_COLUMNS, "columns")
        if not keys:
            raise InputError(f"{self.source.name} is empty.")
        spellings: dict[str, list[str]] = {}
        for key in keys:
            spellings.setdefault(name_key(key), []).append(key)
        for group in (group for group in spellings.values() if len(group) > 1):
            if all(sum(key in record for key in group) < 2 for *_, record in self._objects()):
                keys |= dict.fromkeys(group, group[0])
        return keys

    def _objects(self) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Yield each line's number, length and object."""
        for number, line in enumerate(self.source.lines(), start=1):
            if line.strip():
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                if not isinstance(record, dict):
                    is_array = number == 1 and line.lstrip().startswith("[")
                    raise InputError(
                        f"Line {number:,} of {self.source.name} is not a JSON object"
                        f"{', but starts an array' * is_array}. JSON Lines has one whole object on "
                        "each line, without comments, or commas after the last value."
                    )
                yield number, len(line), record

    def chunks(self) -> Iterator[pd.DataFrame]:
        objects = self._objects()
        while True:
            index, rows, length = [], [], 0
            for number, size, record in islice(objects, self.chunk_rows):
                named = {self._name_of[key]: value for key, value in record.items()}
                index.append(number)
                rows.append([_flatten(named.get(name)) for name in self.names])
                if (length := length + size) > CHUNK_BYTES:
                    break
            if not rows:
                return
            yield object_frame(rows, self.names, index)

    def write(self, out: IO[bytes], edits: Edits) -> None:
        lines = (self._edit(line, edits) if line.strip() else line for line in self.source.lines())
        self.source.write_lines(out, lines)

    def _edit(self, line: str, edits: Edits) -> str:
        for name, value in zip(edits.columns, edits.next_row(), strict=True):
            if value is None and name in self.names:
                continue
            text = json.dumps(None if value == "" else value, ensure_ascii=False)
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
    out.writelines(line.encode(errors="backslashreplace") for line in lines)
