"""ARFF, the format of Weka and OpenML, dense or sparse."""

import re
from collections.abc import Iterator

import pandas as pd

from coensemble._tables.files._base import TableFile, column_names, text_frames
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)\s*,")


def _unquote(text: str) -> str:
    text = text.strip()
    if text[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text[1:-1])
    return "" if text == "?" else text


def _split(text: str) -> list[str]:
    return _VALUE.findall(text + ",")


class ArffFile(TableFile):
    """Read as text, like a CSV. SciPy's reader takes neither text columns nor sparse rows."""

    def __init__(self, source: Source):
        super().__init__(source)
        declared = []
        for _, line in self._lines():
            if line.lower().startswith("@data"):
                break
            if match := _ATTRIBUTE.match(line):
                declared.append(match.groups())
        if not declared:
            raise InputError(f"{source.name} is not an ARFF file: it has no @attribute line.")
        self.names = column_names([_unquote(name) for name, _ in declared])
        # What a sparse row leaves out is zero, or the first of the declared levels.
        self._defaults = [
            _unquote(_split(kind.strip("{}"))[0]) if kind.startswith("{") else "0"
            for _, kind in declared
        ]

    def _lines(self) -> Iterator[tuple[int, str]]:
        lines = enumerate((line.strip() for line in self.source.lines()), start=1)
        return ((number, line) for number, line in lines if line and not line.startswith("%"))

    def _cells(self, number: int, line: str) -> list[str]:
        problem = InputError(
            f"Line {number:,} of {self.source.name} does not fit its {len(self.names)} attributes."
        )
        if not line.startswith("{"):
            cells = [_unquote(value) for value in _split(line)]
            if len(cells) != len(self.names):
                raise problem
            return cells
        cells = self._defaults.copy()
        for entry in filter(str.strip, _split(line[1:].rstrip("}"))):
            position, _, value = entry.partition(" ")
            if not position.isdigit() or int(position) >= len(cells):
                raise problem
            cells[int(position)] = _unquote(value)
        return cells

    def chunks(self) -> Iterator[pd.DataFrame]:
        rows = ((number, line) for number, line in self._lines() if not line.startswith("@"))
        cells = ((number, self._cells(number, line)) for number, line in rows)
        return text_frames(cells, self.names, self.chunk_rows)
