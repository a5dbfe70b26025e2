"""The one seam through which parallel work runs: on this machine, or on a Dask cluster."""

from coensemble._engines.executors._base import Executor, Failure, InlineExecutor
from coensemble._engines.executors._checkpoint import Checkpointed
from coensemble._engines.executors._dask import DaskExecutor, connect
from coensemble._engines.executors._processes import local_executor

__all__ = [
    "Checkpointed",
    "DaskExecutor",
    "Executor",
    "Failure",
    "InlineExecutor",
    "connect",
    "local_executor",
]
