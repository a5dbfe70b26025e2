"""ARFF, the format of Weka and OpenML, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import dropwhile

import pandas as pd

from coensemble._tables.files._base import TableFile, column_names, text_frames
from coensemble._tables.files._source import Source
from coensemble._utils.errors import InputError
from coensemble._utils.limits import MAX_COLUMNS, check_limit

# A quoted value, a comment, a brace, a comma or a bare value.
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*|[{},]|[^ \t{},%]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "{": "category"}


def _unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
    return "" if token == "?" else token


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens[-1].startswith("%") else tokens


def _between_commas(tokens: list[str]) -> list[str]:
    values = [""]
    for token in tokens:
        if token == ",":
            values.append("")
        else:
            values[-1] = f"{values[-1]} {token}".lstrip()
    return values


class ArffFile(TableFile):
    """Read as text, like a CSV. SciPy's reader takes neither text columns nor sparse rows."""

    decimal = "."

    def __init__(self, source: Source):
        super().__init__(source)
        declared = list(self._attributes())
        if not declared:
            raise InputError(f"{source.name} is not an ARFF file: it has no @attribute line.")
        self.names = column_names([_unquote(name) for name, *_ in declared])
        for name, (_, kind, *_) in zip(self.names, declared, strict=True):
            if kind.lower() in _KINDS:
                self.declared_kinds[name] = _KINDS[kind.lower()]
        # What a sparse row leaves out is zero, or the first of the declared levels.
        self._defaults = [
            _unquote(levels[0]) if kind == "{" and levels else "0" for _, kind, *levels in declared
        ]
        self.notes += source.encoding_notes()

    def _attributes(self) -> Iterator[list[str]]:
        """Yield the tokens of each attribute's name and type, and of its first level."""
        depth = count = 0
        for number, line in self._lines():
            if not line.startswith("@"):
                continue
            keyword, *tokens = _tokens(line)[:4]
            if keyword.lower() == "@data":
                return
            if keyword.lower() == "@attribute":
                if len(tokens) < 2:
                    raise InputError(f"Line {number:,} of {self.source.name} lacks a name or type.")
                check_limit(count := count + 1, MAX_COLUMNS, "columns")
                if depth == 0:
                    yield tokens
                # The attributes inside a relational one share its one cell.
                depth += tokens[1].lower() == "relational"
            depth -= keyword.lower() == "@end"

    def _lines(self) -> Iterator[tuple[int, str]]:
        lines = enumerate((line.strip() for line in self.source.lines()), start=1)
        return ((number, line) for number, line in lines if line and not line.startswith("%"))

    def _cells(self, number: int, line: str) -> list[str]:
        tokens, width = _tokens(line), len(self.names)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            self.add_note(f"The row weights of {self.source.name} are not used.")
            tokens = tokens[: -4 if tokens[-4] == "," else -3]
        # To Weka, commas, tabs and spaces all separate values.
        values = [token for token in tokens if token != ","]
        if values[:1] == ["{"]:
            cells, places, entries = self._defaults.copy(), values[1:-1:2], values[2:-1:2]
            fits = all(place.isdecimal() and int(place) < width for place in places)
            if fits and len(places) == len(entries) and values[-1] == "}":
                for place, value in zip(places, entries, strict=True):
                    cells[int(place)] = _unquote(value)
                return cells
        # Other programs leave values empty, or do not quote those with spaces.
        elif len(values) == width or len(values := _between_commas(tokens)) == width:
            return [_unquote(value) for value in values]
        raise InputError(
            f"Line {number:,} of {self.source.name} does not fit its {width} attributes."
        )

    def sizes(self) -> Iterator[tuple[int, int]]:
        return self.source.sizes()

    def chunks(self) -> Iterator[pd.DataFrame]:
        lines = dropwhile(lambda each: not each[1].lower().startswith("@data"), self._lines())
        next(lines, None)
        rows = ((number, line, self._cells(number, line)) for number, line in lines)
        return text_frames(rows, self.names, self.chunk_rows)
