"""Filling in a table file: its target column, the rows to fit, and the cells to write."""

from coensemble._model.filling._cells import Filling
from coensemble._model.filling._job import Job, Known, fill_file, fill_folder, refuse_own_output
from coensemble._model.filling._sample import Sample, read_sample
from coensemble._model.filling._target import read_numeric_target, read_target, why_numeric

__all__ = [
    "Filling",
    "Job",
    "Known",
    "Sample",
    "fill_file",
    "fill_folder",
    "read_numeric_target",
    "read_sample",
    "read_target",
    "refuse_own_output",
    "why_numeric",
]
