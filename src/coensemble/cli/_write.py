"""Writing the filled table, as `label` and `predict` both do."""

from collections import Counter
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs

from coensemble._model.filling import Job, fill_file, fill_folder
from coensemble._tables.files import ParquetFolder, TableFile
from coensemble.cli._paths import is_folder_job


def write(job: Job, file: TableFile, output: Path, jobs: int, client: Any) -> Counter[Any]:
    n_threads = effective_n_jobs(jobs)
    if isinstance(file, ParquetFolder) and is_folder_job(file.source.path, output):
        return fill_folder(job, file, output, client, n_threads)
    return fill_file(job, file, output, n_threads)
