"""Filling in a table file: the rows to fit, and the cells to write."""

from coensemble._model.filling._cells import UNSURE
from coensemble._model.filling._earlier import had_guess, is_own_output, refuse_own_output
from coensemble._model.filling._job import Job, Known, facing
from coensemble._model.filling._options import Filling
from coensemble._model.filling._sample import Sample, read_sample
from coensemble._model.filling._stream import fill_file, fill_folder

__all__ = [
    "UNSURE",
    "Filling",
    "Job",
    "Known",
    "Sample",
    "facing",
    "fill_file",
    "fill_folder",
    "had_guess",
    "is_own_output",
    "read_sample",
    "refuse_own_output",
]
