"""Choosing a portfolio greedily by its gain per second."""

from dataclasses import dataclass, replace

import numpy as np

from coensemble.auto._search._selection import greedy

# A candidate's own time leaves out its part in selection, and in teaching.
OVERHEAD = 0.03
# The supervised search is the baseline and the fallback, so it has to stay strong too.
SUPERVISED_WEIGHT = 0.5


@dataclass
class Evidence:
    """For each task, the products of the candidates' errors on held-out and on hidden rows.

    Losses are compared as logarithms after adding `floor`: the higher, the more like a sum.
    """

    held_out: np.ndarray
    hidden: np.ndarray
    n_labels: np.ndarray
    is_supervised: np.ndarray
    floor: float

    def of_tasks(self, tasks):
        return replace(
            self,
            held_out=self.held_out[tasks],
            hidden=self.hidden[tasks],
            n_labels=self.n_labels[tasks],
        )

    def weights(self, chosen, allowed):
        """Each task's ensemble of each row of `chosen`, among the `allowed` candidates."""
        products = self.held_out[:, chosen[:, :, None], chosen[:, None, :]]
        return greedy(products, self.n_labels[:, None], allowed[chosen])

    def losses(self, chosen):
        """For each task and each row of `chosen`, the log squared error on the hidden rows."""
        products, total = self.hidden[:, chosen[:, :, None], chosen[:, None, :]], 0
        for allowed, share in (
            (self.is_supervised | True, 1),
            (self.is_supervised, SUPERVISED_WEIGHT),
        ):
            weights = self.weights(chosen, allowed).astype(np.float32)
            scores = ((products @ weights[..., None])[..., 0] * weights).sum(axis=-1)
            total += share * np.log(scores + self.floor)
        return total


def choose(evidence, seconds, budget):
    """Add the candidate with the most gain per second, until the budget is spent or none gains."""
    seconds, supervised = seconds + OVERHEAD, evidence.is_supervised
    starts = np.flatnonzero(supervised & (seconds <= np.median(seconds[supervised])))
    means = evidence.losses(starts[:, None]).mean(axis=0)
    chosen, loss = [starts[means.argmin()]], means.min()
    gains = np.full(len(seconds), np.inf)
    while seconds[chosen].sum() < budget and len(chosen) < len(seconds):
        gains[chosen] = -np.inf
        # Gains mostly shrink as the portfolio grows, so only the best ones so far are renewed.
        n_left = len(seconds) - len(chosen)
        n_renewed = n_left if len(chosen) < 6 or len(chosen) % 6 == 1 else min(12, n_left)
        options = np.argsort(-gains / seconds, kind="stable")[:n_renewed]
        trials = np.c_[np.tile(chosen, (len(options), 1)), options]
        gains[options] = loss - evidence.losses(trials).mean(axis=0)
        best = options[(gains[options] / seconds[options]).argmax()]
        if gains[best] <= 0 and n_renewed == n_left and len(chosen) >= 12:
            break
        chosen.append(best)
        loss -= gains[best]
    return np.array(chosen)
