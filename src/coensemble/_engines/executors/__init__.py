"""The one seam through which parallel work runs: on this machine, or on a Dask cluster."""

from coensemble._engines.executors._base import Executor, Failure, InlineExecutor, ThreadExecutor
from coensemble._engines.executors._checkpoint import Checkpointed
from coensemble._engines.executors._dask import DaskExecutor, connect
from coensemble._engines.executors._processes import count_workers, local_executor, start_workers

__all__ = [
    "Checkpointed",
    "DaskExecutor",
    "Executor",
    "Failure",
    "InlineExecutor",
    "ThreadExecutor",
    "connect",
    "count_workers",
    "local_executor",
    "start_workers",
]
