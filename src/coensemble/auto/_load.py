"""Opening a saved model."""

import os
from os import PathLike
from pathlib import Path
from typing import Any

from coensemble._model import file as modelfile
from coensemble._tables.features import TableEncoder
from coensemble.auto._multi_output import ESTIMATORS, AutoCoEnsembleMultiOutput


def load(path: str | PathLike[str], *, encoder: str | PathLike[str] | None = None) -> Any:
    """Read a model that `save` or `coensemble label --save` wrote. No code in the file is run.

    The result is of the class that was saved. `encoder` is a folder with a copy of the model's
    pretrained encoder. Without it, the encoder is looked for where it came from, when it is first
    needed.
    """
    parts = modelfile.read(Path(path))
    if encoder is not None and isinstance(parts[0].predictor.encoder, TableEncoder):
        parts[0].predictor.encoder.require_encoders(os.fspath(encoder))
    if len(parts) == 1:
        return _restore(parts[0])
    several = AutoCoEnsembleMultiOutput()
    several.estimators_ = {each.target: _restore(each) for each in parts}
    return several


def _restore(saved: modelfile.SavedModel) -> Any:
    predictor: Any = saved.predictor
    model = ESTIMATORS[predictor.task]()
    model.set_params(**{k: v for k, v in saved.settings.items() if k in model.get_params()})
    if predictor.task != "regression":
        model.classes_ = predictor.classes
    if predictor.task == "tags":
        model._is_matrix = saved.settings["is_matrix"]
    model.predictor_, model._target_name, model.summary_ = predictor, saved.target, saved.summary
    model._overview = model._known_region = None
    model.n_features_in_ = saved.n_features
    if saved.feature_names is not None:
        model.feature_names_in_ = saved.feature_names
    return model
