"""Writing tags as lists, into a column that holds them as lists."""

import json
from collections.abc import Callable
from typing import Any

from coensemble._model.predictor import TagPredictor
from coensemble._tables.files import TableFile
from coensemble._tables.labels import as_collection, split_cells, split_tags


def _holds_lists(file: TableFile, target: str) -> bool:
    for chunk in file.filled_chunks():
        split = split_cells(chunk[target].astype(object))
        if not split.is_blank[: len(split.values)].all():
            return any(as_collection(cell) is not None for cell in split.values)
    return False


def list_writer(
    predictor: TagPredictor, file: TableFile, target: str
) -> Callable[[str], Any] | None:
    """Return what turns the text of some tags into a cell of a column of lists, if it is one."""
    if not _holds_lists(file, target):
        return None
    typed = {str(tag): tag for tag in predictor.classes.tolist()}

    def as_list(text: str) -> Any:
        tags = [typed.get(tag, tag) for tag in sorted(split_tags(text, predictor.separator))]
        return tags if file.has_lists else json.dumps(tags, ensure_ascii=False)

    return as_list
