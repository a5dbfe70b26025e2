"""`coensemble predict`."""

from pathlib import Path

from coensemble._engines.executors import connect
from coensemble._model import file as modelfile
from coensemble._model.drift import describe_drift
from coensemble._model.filling import Filling, Job, facing
from coensemble._tables.columns import Conventions
from coensemble._tables.features import TableEncoder
from coensemble._tables.files import check_conversion, open_table
from coensemble._utils.errors import InputError
from coensemble.cli._options import Reading
from coensemble.cli._paths import check_outputs, default_output, is_folder_job
from coensemble.cli._terminal import name_of, say
from coensemble.cli._write import write


def run(
    model: Path,
    reading: Reading,
    filling: Filling,
    no_label: list[str],
    jobs: int,
    output: Path | None,
    cluster: str | None,
    encoder_folder: str | None,
) -> None:
    output = output or default_output(reading.table)
    check_outputs(output, [], [model, reading.table])
    check_conversion(reading.table, output)
    if cluster is not None and not is_folder_job(reading.table, output):
        raise InputError("A cluster predicts a folder of Parquet files, into another folder.")
    saved = modelfile.read(model)
    encoder = saved[0].predictor.encoder
    if not isinstance(encoder, TableEncoder):
        raise InputError(f"{model} was fitted to a sparse matrix; use it from Python.")
    encoder.require_encoders(encoder_folder)
    wanted = [column.name for column in encoder.columns]
    with (
        connect(cluster) as client,
        open_table(reading.table, wanted, reading.sheet, reading.encoding) as file,
    ):
        conventions = Conventions(reading.decimal or file.decimal, reading.day_first, file.folder)
        targets = [
            Job(each.predictor, each.target or "label", filling, no_label, conventions)
            for each in saved
        ]
        targets = facing(targets, file)
        counts = write(targets, file, output, jobs, client)
    lines = list(file.notes)
    for job, its_counts in zip(targets, counts, strict=True):
        lines += [
            f"{job.target}: " * (len(targets) > 1) + f"{job.describe(its_counts)}.",
            job.why_empty(),
        ]
    if drift := list(
        {(each.column, each.kind): each for job in targets for each in job.drift}.values()
    ):
        lines.append(f"Warning: {describe_drift(drift)} The model's accuracy is unknown here.")
    say([*filter(None, lines), f"Wrote {name_of(output)}"], [output])
