"""Writing the filled table, as `label` and `predict` both do."""

from collections import Counter
from pathlib import Path
from typing import Any

from coensemble._engines.executors import count_workers
from coensemble._model.filling import Job, fill_file, fill_folder
from coensemble._tables.files import ParquetFolder, TableFile
from coensemble.cli._paths import is_folder_job


def write(
    jobs: list[Job], file: TableFile, output: Path, n_jobs: int, client: Any
) -> list[Counter[Any]]:
    n_threads = count_workers(n_jobs)
    if isinstance(file, ParquetFolder) and is_folder_job(file.source.path, output):
        return fill_folder(jobs, file, output, client, n_threads)
    return fill_file(jobs, file, output, n_threads)
