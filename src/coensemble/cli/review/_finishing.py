"""Running `label` behind the page."""

import threading
from pathlib import Path
from typing import Any

from coensemble._model.filling import Filling
from coensemble._utils.errors import InputError
from coensemble._utils.scratch import scratch_folder
from coensemble.cli._errors import describe_error
from coensemble.cli._label import Filled, Outputs, check_paths, fill, report_of
from coensemble.cli._options import Labeling, Learning, Reading


class Finishing:
    """Fills the table from the stored answers. `state` says how far that is, once started."""

    def __init__(
        self, reading: Reading, labeling: Labeling, learning: Learning, output: Path | None
    ):
        self._options, self._output = (reading, labeling, learning), output
        self._running, self._filled = threading.Lock(), list[Filled]()
        self.state: dict[str, Any] | None = None
        self.version = 0

    def _set(self, **state: Any) -> None:
        self.state, self.version = state, self.version + 1

    def _progress(self, stage: str, done: int, total: int) -> None:
        self._set(status="running", stage=stage, done=done, total=total + 1)

    def start(self) -> None:
        """Start in a thread, unless one is running."""
        if self._running.acquire(blocking=False):
            self._set(status="running", stage="Reading the table", done=0, total=0)
            threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            outputs = check_paths(*self._options[:2], Outputs(self._output, None, None, None))
            reading, labeling, learning = self._options
            [filled] = fill(reading, [labeling], learning, Filling(), outputs, self._progress)[1]
            self._filled[:] = [filled]
            self._set(
                status="done", lines=filled.verdict(), file=str(Path(str(outputs.table)).resolve())
            )
        except Exception as error:
            self._set(status="failed", error=describe_error(error))
        finally:
            self._running.release()

    def result(self) -> Filled:
        if not self._filled:
            raise InputError("There is no result yet. Press Finish first.")
        return self._filled[0]

    def report(self) -> str:
        return report_of([self.result()])

    def model_file(self) -> tuple[str, bytes]:
        """Return a name for the model's file, and its content."""
        with scratch_folder() as folder:
            self.result().model.save(folder / "model")
            return f"{self._options[0].table.stem}.model", (folder / "model").read_bytes()
