"""Filling in a table file: the rows to fit, and the cells to write."""

from coensemble._model.filling._cells import Filling
from coensemble._model.filling._job import Job, Known, fill_file, fill_folder, refuse_own_output
from coensemble._model.filling._sample import Sample, read_sample

__all__ = [
    "Filling",
    "Job",
    "Known",
    "Sample",
    "fill_file",
    "fill_folder",
    "read_sample",
    "refuse_own_output",
]
