"""The candidates that a search starts from, for each kind of table and of target."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from itertools import chain, zip_longest

from coensemble.auto._candidates._candidate import Candidate

#: Tried on request, since they need torch.
NETWORKS = [Candidate("neural", method=name) for name in ("VAEClassifier", "PseudoLabelClassifier")]


@dataclass(frozen=True)
class Portfolio:
    """Candidates by their role.

    `last_resort` is so fast that it can run in the calling process when nothing else finished in
    time. The `unscored` ones vote with equal weights when no label can be held out. The `first`
    are cheap and varied: they run on every fold, and set the bar that the `second` must approach
    on their first folds. `students` learn from the ensemble's pseudo-labels, and may then join it.
    """

    last_resort: Candidate
    unscored: list[Candidate]
    first: list[Candidate]
    second: list[Candidate]
    students: list[Candidate]


@cache
def ranked(name: str) -> list[Candidate]:
    """Return one of the lists that `benchmarks/portfolio` ranks by merit."""
    return parse(files(__package__).joinpath("portfolios", f"{name}.jsonl").read_text())


def parse(lines: str) -> list[Candidate]:
    return [Candidate(**json.loads(line)) for line in lines.splitlines()]


_gaussian = partial(Candidate, "kernel_ridge", width=0.7, ridge=0.05)
_laplace = partial(Candidate, "kernel_ridge", kernel="laplace", width=2.0, ridge=0.01)
_on_text = partial(Candidate, "ridge", "kernel", blocks=["sparse", "embedding"], cost=10.0)

_LAST_RESORT = {
    "classes": Candidate("gaussians", reduce=60, covariance="tied", shrinkage=0.1),
    "numbers": Candidate("ridge", reduce=60),
    "tags": Candidate("ridge", reduce=60),
}
_UNSCORED = {
    "classes": [
        _gaussian(),
        _laplace("ranges"),
        Candidate("logistic"),
        Candidate("poisson", "ranges", reduce=50),
        Candidate("poisson"),
        Candidate("spreading"),
    ],
    "numbers": [Candidate("ridge"), _laplace()],
    "tags": [Candidate("ridge"), _laplace()],
}
_UNSCORED_TEXT = [_on_text(names=True), _on_text(names=True, smooth=0.6)]
_ON_SPARSE = {
    "classes": [
        Candidate("logistic", "sparse", cost=30.0),
        Candidate("kernel_ridge", "sparse", width=1.5, ridge=0.05),
        Candidate("kernel_ridge", "sparse", width=2.0, ridge=0.5),
    ],
    "numbers": [
        Candidate("ridge", "sparse", cost=3.0),
        Candidate("kernel_ridge", "sparse", width=1.5),
    ],
}
_NUMBERS_FROM_TEXT = [
    _on_text(),
    _on_text(cost=1.0),
    _on_text(blocks=["embedding"], cost=3.0),
    _on_text(blocks=["dense", "sparse", "embedding"]),
    _on_text(blocks=["dense", "sparse", "embedding"], log=True),
]
_keywords = partial(Candidate, "keywords", "sparse", blocks=["sparse"], names=True)
_TAGS_FROM_TEXT = [
    _on_text(names=True),
    _keywords(),
    _keywords(n_words=15),
    _on_text(names=True, cost=2.0),
    _on_text(blocks=["embedding"], names=True),
    _on_text(blocks=["sparse"], names=True, cost=3.0),
    _on_text(names=True, taught="model"),
    Candidate("ridge", "none", blocks=["embedding"], taught="model", cost=3.0),
]
_TAGS_FROM_COLUMNS = [
    _gaussian(),
    _laplace("ranks"),
    Candidate("ridge"),
    Candidate("forest"),
    Candidate("forest", features=0.9, leaf=2),
    Candidate("gaussian_process"),
    _on_text(blocks=["dense", "sparse", "embedding"]),
    Candidate("harmonic", reduce=50),
    _laplace(taught="model"),
]
_N_FIRST = 16
# These learn their views from all rows, so that a round can reuse the views of the one before.
_quick = partial(Candidate, all_rows=True)
_QUICK = {
    "text": [
        _on_text(names=True, all_rows=True),
        _on_text(names=True, smooth=0.8),
        _on_text(blocks=["sparse"], names=True, all_rows=True),
    ],
    "pictures": [
        _quick("ridge", "kernel", blocks=["embedding"], cost=10.0),
        _quick("ridge", "none", blocks=["embedding"], reduce=50, smooth=0.7, cost=0.1),
    ],
    "columns": [
        _quick("kernel_ridge", "standard", distance="association", width=0.8, ridge=0.1),
        _quick(
            "kernel_ridge",
            "ranks",
            distance="strong_association",
            kernel="laplace",
            width=2.0,
            ridge=0.05,
        ),
        _quick("kernel_ridge", "standard", distance="within_classes", width=0.7, ridge=0.03),
        _quick("ridge", "kernel", blocks=["dense", "sparse", "embedding"], cost=10.0),
    ],
    "tags": [
        _on_text(blocks=["dense", "sparse", "embedding"], names=True, all_rows=True),
        _on_text(names=True, all_rows=True),
        _keywords(),
    ],
    "numbers": [
        _quick(
            "kernel_ridge", "ranks", distance="association", kernel="laplace", width=4.0, ridge=0.03
        ),
        _quick("kernel_ridge", "standard", distance="association", log=True, width=1.5, ridge=0.1),
        _quick("ridge", "standard"),
        _quick("ridge", "kernel", blocks=["dense", "sparse", "embedding"], cost=10.0),
    ],
}


def quick_candidates(target: str, contents: Collection[str]) -> list[Candidate]:
    """Return a few candidates that together take a fraction of a second, for a labelling round."""
    if target == "numbers":
        return _QUICK["numbers"]
    if target == "tags":
        return _QUICK["tags"] if "text" in contents else _QUICK["tags"][:1]
    names = [name for name in ("text", "pictures") if name in contents]
    names += ["columns"] * ("numeric" in contents or "mixed" in contents)
    return [candidate for name in names for candidate in _QUICK[name]]


def portfolio_for(target: str, contents: Collection[str]) -> Portfolio:
    """Return the portfolio for "classes", "numbers" or "tags", and for what the table holds.

    `contents` has "numeric" for numbers and plain categories, or "mixed" if words or dates are
    beside them; "text" for sentences; "pictures"; and "sparse" for a wide sparse matrix.
    """
    is_embedded = "text" in contents or "pictures" in contents
    has_columns = "numeric" in contents or "mixed" in contents
    on_sparse = _ON_SPARSE["classes" if target == "classes" else "numbers"]
    lists, unscored = [on_sparse] * ("sparse" in contents), _UNSCORED[target]
    if target == "tags":
        lists += [_TAGS_FROM_TEXT] * is_embedded + [_TAGS_FROM_COLUMNS] * has_columns
        unscored = _TAGS_FROM_TEXT[:2] * is_embedded + unscored * has_columns
    elif target == "numbers":
        lists += [_ON_SPARSE[target] + _NUMBERS_FROM_TEXT] * is_embedded + [ranked("regression")]
    else:
        lists += [
            ranked(name) for name in ("text", "pictures", "mixed", "numeric") if name in contents
        ]
    if is_embedded and target == "classes":
        unscored = _UNSCORED_TEXT + unscored * has_columns
    # The best of each list go first.
    merged = list({repr(c): c for c in chain(*zip_longest(*lists)) if c is not None}.values())
    teachers = [candidate for candidate in merged if not candidate.taught]
    students = [candidate for candidate in merged if candidate.taught]
    return Portfolio(_LAST_RESORT[target], unscored, *_two_stages(teachers), students)


def _two_stages(teachers: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Return a portfolio's `first` and `second` candidates, from a list that has the best first.

    After installing, the first forest compiles the tree engine. So one forest starts early and
    the others wait for the second stage: meanwhile, the other workers have useful work.
    """
    forests = [candidate for candidate in teachers if candidate.learner == "forest"]
    first = [candidate for candidate in teachers[:_N_FIRST] if candidate not in forests]
    first[1:1] = forests[:1]
    return first, [candidate for candidate in teachers if candidate not in first]
