"""What a model stated, beside what the hidden labels show."""

import numpy as np
import pandas as pd

MAX_ERRORS = (0.02, 0.05, 0.1, 0.2)


def holds(interval, value):
    return None if interval is None else bool(interval[0] <= value <= interval[1])


def figure_claims(summary, error):
    """The stated accuracy, or for numbers the stated error, against the true `error`."""
    figure = summary.get("accuracy") or summary["error"]
    if figure["interval"] is None:
        return {"has a figure": False}
    low, high = figure["interval"]
    if "error" in summary:
        found = {"error interval holds": low <= error <= high, "upper over lower end": high / low}
        return found | {"has a figure": True, "stated over true error": figure["estimate"] / error}
    found = {"accuracy interval holds": low <= 1 - error <= high, "width": high - low}
    return found | {"has a figure": True, "accuracy bias": figure["estimate"] - 1 + error}


def claims(model, task, hidden):
    """All claims of a model about the `hidden` rows of the table that it was fitted to."""
    truth, predicted = task.truth[hidden], model.transduction_[hidden]
    found = figure_claims(model.summary_, error := task.error_on(hidden, predicted))
    found["error"] = error
    if task.suite == "numbers":
        low, high = model.transduction_intervals_[hidden].T
        if np.isfinite(high).all() and found["has a figure"]:
            held, order = (low <= truth) & (truth <= high), np.argsort(predicted)
            tenths = [held[rows].mean() for rows in np.array_split(order, 10)]
            found |= {"tenths": tenths, "below zero": np.mean(low < 0) * (task.truth.min() >= 0)}
        return found
    right, confidence = predicted == truth, model.label_distributions_[hidden].max(axis=1)
    for limit in MAX_ERRORS:
        filled = confidence >= model.confidence_threshold(limit)
        found[f"filled at {limit}"] = filled.mean()
        found[f"kept {limit}"] = bool(1 - right[filled].mean() <= limit) if filled.any() else None
    if found["has a figure"]:
        bins = np.array_split(np.argsort(confidence, kind="stable"), 10)
        found["calibration error"] = np.mean([abs(np.mean(confidence[b] - right[b])) for b in bins])
        classes, is_true = model.summary_["classes"], model.classes_ == truth[:, None]
        shares = [holds(c["share_interval"], np.mean(task.truth == c["name"])) for c in classes]
        sets = model.predictor_.error_rates.sets(model.label_distributions_[hidden], 0.9)
        found |= {"shares hold": np.mean(shares), "sets hold": (sets & is_true).any(axis=1).mean()}
    return found


def summarise(runs):
    """The mean of each claim over the runs that made it, or the median for sizes, with counts."""
    sizes = ["width", "upper over lower end", "stated over true error", "calibration error"]
    numbers = runs.drop(columns=["table", "seed", "error", "tenths"], errors="ignore")
    numbers = numbers.apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all").astype(float)
    values = {name: c.median() if name in sizes else c.mean() for name, c in numbers.items()}
    table = pd.DataFrame({"value": values, "runs": numbers.count()}).round(3)
    if "tenths" in runs and len(tenths := runs.dropna(subset="tenths")):
        by_table = tenths.groupby("table").tenths.apply(lambda t: np.mean(list(t), axis=0).min())
        table.loc["intervals hold in the worst tenth of the worst table"] = (
            by_table.min(),
            len(tenths),
        )
        table.loc["intervals hold"] = np.mean(list(tenths.tenths)), len(tenths)
    return table
