"""A fitted table model as plain data. It needs no scikit-learn, so it loads quickly."""

from coensemble._model.predictor._classes import (
    ErrorRates,
    PositivePredictor,
    Predictor,
    log_odds,
    temper,
)
from coensemble._model.predictor._ensemble import (
    Distilled,
    Ensemble,
    Member,
    encode,
    in_chunks,
    outputs_of_all,
)
from coensemble._model.predictor._numbers import NumberPredictor
from coensemble._model.predictor._tags import TagPredictor

__all__ = [
    "Distilled",
    "Ensemble",
    "ErrorRates",
    "Member",
    "NumberPredictor",
    "PositivePredictor",
    "Predictor",
    "TagPredictor",
    "encode",
    "in_chunks",
    "log_odds",
    "outputs_of_all",
    "temper",
]
