"""Opening a saved model."""

import os
from os import PathLike
from pathlib import Path
from typing import Any

from coensemble._model import file as modelfile
from coensemble._model.predictor import Predictor
from coensemble._tables.features import TableEncoder
from coensemble.auto._classifier import AutoCoEnsembleClassifier
from coensemble.auto._regressor import AutoCoEnsembleRegressor


def load(
    path: str | PathLike[str], *, encoder: str | PathLike[str] | None = None
) -> AutoCoEnsembleClassifier | AutoCoEnsembleRegressor:
    """Read a model that `save` or `coensemble label --save` wrote. No code in the file is run.

    `encoder` is a folder with a copy of the model's pretrained encoder. Without it, the encoder is
    looked for where it came from, when it is first needed.
    """
    saved = modelfile.read(Path(path))
    if encoder is not None and isinstance(saved.predictor.encoder, TableEncoder):
        saved.predictor.encoder.require_encoders(os.fspath(encoder))
    model: Any = AutoCoEnsembleRegressor()
    if isinstance(saved.predictor, Predictor):
        model = AutoCoEnsembleClassifier()
        model.classes_ = saved.predictor.classes
    model.set_params(**{k: v for k, v in saved.settings.items() if k in model.get_params()})
    model.predictor_, model._target_name, model.summary_ = (
        saved.predictor,
        saved.target,
        saved.summary,
    )
    model._overview = model._known_region = None
    model.n_features_in_ = saved.n_features
    if saved.feature_names is not None:
        model.feature_names_in_ = saved.feature_names
    return model
