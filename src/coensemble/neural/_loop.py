"""The one training loop."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from joblib import effective_n_jobs
from torch import Tensor, nn

from coensemble._utils.errors import RunError
from coensemble._utils.typing import Array

#: Losses are recorded, and early stopping is considered, after this many steps.
PERIOD = 50
_PATIENCE = 4
# The share of the steps over which the unsupervised weight rises.
_RAMP = 0.4
_GLOBALS_LOCK = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators, and put them back afterwards.

    A user's module can only draw from the global ones, so fits in threads take turns.
    """
    others = [] if device.type == "cpu" else [device]
    kind = "cuda" if device.type == "cpu" else device.type
    with _GLOBALS_LOCK, torch.random.fork_rng(others, device_type=kind), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        if others:
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield


@contextmanager
def limited_threads(n_jobs: int | None) -> Iterator[None]:
    """Set the number of torch's threads, and put it back afterwards."""
    with _GLOBALS_LOCK:
        before = torch.get_num_threads()
        torch.set_num_threads(effective_n_jobs(n_jobs))
        try:
            yield
        finally:
            torch.set_num_threads(before)


def ramp(progress: float) -> float:
    """Return Laine and Aila's Gaussian ramp-up, from about 0 to 1."""
    return math.exp(-5 * (1 - min(progress / _RAMP, 1)) ** 2)


@dataclass(frozen=True, eq=False)
class Batch:
    """Labeled rows `x` with their classes `y`, and rows `u` of either kind.

    `labeled` and `rows` are their positions among all rows.
    """

    x: Tensor
    y: Tensor
    u: Tensor
    labeled: Tensor
    rows: Tensor


class Objective(nn.Module):
    """A module that returns a supervised and an unsupervised loss for a `Batch`."""

    #: The share of the steps that are done.
    progress = 0.0

    def after_step(self, step: int) -> None:
        """Update whatever does not learn by gradients."""


@dataclass(frozen=True, eq=False)
class Data:
    """All rows, on the device. The first `len(y)` are labeled; rows are drawn by their `weight`."""

    X: Tensor
    y: Tensor
    weight: Array

    def batches(self, n_steps: int, size: int, rng: np.random.Generator) -> Iterator[Batch]:
        def draw(n_rows: int, size: int) -> Tensor:
            bounds = np.cumsum(self.weight[:n_rows])
            points = rng.random((n_steps, size if n_rows else 0)) * bounds[-1:].sum()
            return torch.as_tensor(np.searchsorted(bounds, points), device=self.X.device)

        drawn = zip(draw(len(self.y), max(size // 2, 2)), draw(len(self.X), size), strict=True)
        for labeled, rows in drawn:
            x, u = self.X.index_select(0, labeled), self.X.index_select(0, rows)
            yield Batch(x, self.y.index_select(0, labeled), u, labeled, rows)


@dataclass(frozen=True)
class Schedule:
    n_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    verbose: bool


def train(
    objective: Objective,
    data: Data,
    schedule: Schedule,
    weight_at: Callable[[float], float] = lambda progress: 1.0,
    validate: Callable[[], float] | None = None,
) -> list[dict[str, float]]:
    """Minimise the supervised loss plus `weight_at(progress)` times the unsupervised one.

    With `validate`, it stops when that loss no longer falls, and goes back to the best state.
    Returns the mean losses of each period.
    """
    from rich.console import Console
    from rich.progress import track

    objective.to(data.X.device).train()
    optimizer = torch.optim.AdamW(
        [each for each in objective.parameters() if each.requires_grad],
        weight_decay=schedule.weight_decay,
        fused=data.X.device.type in ("cpu", "cuda"),
    )
    rng, history = np.random.default_rng(int(torch.randint(2**31, ()))), []
    best: tuple[float, int, dict[str, Tensor]] = (math.inf, 0, {})
    starts = range(0, schedule.n_steps, PERIOD)
    shown = track(starts, "Training", console=Console(stderr=True)) if schedule.verbose else starts
    for start in shown:
        n_steps = min(PERIOD, schedule.n_steps - start)
        sums = torch.zeros(2, device=data.X.device)
        for step, batch in enumerate(data.batches(n_steps, schedule.batch_size, rng), start):
            progress = objective.progress = step / schedule.n_steps
            optimizer.param_groups[0]["lr"] = schedule.learning_rate * min(1, 3 * (1 - progress))
            supervised, unsupervised = objective(batch)
            optimizer.zero_grad()
            (supervised + weight_at(progress) * unsupervised).backward()
            optimizer.step()
            objective.after_step(step)
            sums += torch.stack([supervised.detach(), unsupervised.detach()])
        means = dict(zip(["supervised", "unsupervised"], (sums / n_steps).tolist(), strict=True))
        if not all(map(math.isfinite, means.values())):
            raise RunError("The loss is no longer finite. Lower learning_rate, or scale X.")
        history.append({"step": start + n_steps, **means})
        if validate is not None:
            loss = history[-1]["validation"] = validate()
            if loss < best[0]:
                best = (loss, len(history), deepcopy(objective.state_dict()))
            # Until the unsupervised term has its full weight, it has not had its chance.
            elif progress >= _RAMP and len(history) - best[1] >= _PATIENCE:
                break
    if best[2]:
        objective.load_state_dict(best[2])
    objective.eval()
    return history
