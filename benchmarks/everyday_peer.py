"""Fill in one everyday table with a peer: `python everyday_peer.py PEER TABLE.parquet SUITE`.

It runs in the peer's own environment, and writes `predicted.json` beside the table.
"""

import json
import os
import sys
from pathlib import Path

import pandas as pd


def previous(table, known, is_numbers, folder):
    """Another version of coensemble, on the cores that this run is given."""
    import coensemble

    model = (
        coensemble.AutoCoEnsembleRegressor if is_numbers else coensemble.AutoCoEnsembleClassifier
    )
    model = model(n_jobs=int(os.environ.get("OMP_NUM_THREADS", -1)), time_limit=None)
    return model.fit(table.drop(columns="target"), table.target).transduction_[~known]


def skrub(table, known, is_numbers, folder):
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
    from skrub import TableVectorizer

    X = TableVectorizer().fit_transform(table.drop(columns="target"))
    trees = (ExtraTreesRegressor if is_numbers else ExtraTreesClassifier)(
        300, n_jobs=-1, random_state=0
    )
    return trees.fit(X[known], table.target[known].tolist()).predict(X[~known])


def autogluon(table, known, is_numbers, folder):
    """Best quality, bagged, without stacking or foundation models, in 60 seconds."""
    from autogluon.tabular import TabularPredictor

    table = table.assign(target=table.target.astype(float if is_numbers else object))
    kind = "binary" if table.target.nunique() == 2 else "multiclass"
    model = TabularPredictor(
        "target", "regression" if is_numbers else kind, path=str(folder / "models"), verbosity=0
    )
    settings = {"num_stack_levels": 0, "dynamic_stacking": False, "time_limit": 60}
    settings["ag_args_ensemble"] = {"fold_fitting_strategy": "sequential_local"}
    return model.fit(table[known], presets="best_quality", **settings).predict(table[~known])


def setfit(table, known, is_numbers, folder):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    texts, (codes, classes) = table.iloc[:, 0], pd.factorize(table.target[known])
    model = SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    rows = Dataset.from_dict({"text": texts[known].tolist(), "label": codes.tolist()})
    settings = TrainingArguments(
        str(folder), num_iterations=20, save_strategy="no", report_to="none"
    )
    Trainer(model, settings, train_dataset=rows).train()
    return classes[model.predict(texts[~known].tolist(), as_numpy=True)]


if __name__ == "__main__":
    name, path, suite = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    table = pd.read_parquet(path)
    function = {each.__name__: each for each in (previous, skrub, autogluon, setfit)}[name]
    predicted = function(table, table.target.notna().to_numpy(), suite == "numbers", path.parent)
    path.with_name("predicted.json").write_text(json.dumps(predicted.tolist()))
