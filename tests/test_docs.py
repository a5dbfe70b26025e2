"""The examples in the README and the docs run, and the benchmarks still fit the package."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pandas as pd
import pytest
from helpers import blobs, command
from sklearn.datasets import load_iris

import coensemble
from coensemble.model_selection import hide_labels

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner().run(test).failed == 0


def test_command_examples(tmp_path):
    iris = load_iris(as_frame=True)
    species = hide_labels(iris.target_names[iris.target], 0.2, random_state=0)
    iris.data.assign(species=species).to_csv(tmp_path / "table.csv", index=False)
    shutil.copy(tmp_path / "table.csv", tmp_path / "next-month.csv")
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    examples = [
        shlex.split(line, comments=True) for line in lines if line.startswith("coensemble ")
    ]
    assert len(examples) >= 3
    for words in examples:
        result = command(*words[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stderr


def test_the_tutorial_fills_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(block, names)
        for line in re.findall(r"^\$ coensemble (.*)", block, re.M):
            command(*shlex.split(line), cwd=tmp_path)
    assert names["is_right"].mean() > 0.93


def test_links_lead_somewhere_and_every_estimator_is_in_the_guide():
    texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    for page, text in texts.items():
        for link in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", text):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    assert [
        name for name, _ in coensemble.all_estimators() if name not in "".join(texts.values())
    ] == []


def test_the_main_benchmark_runs_and_resumes(tmp_path):
    X, _, y = blobs(200, spread=4)
    (tmp_path / "classification").mkdir()
    pd.DataFrame(X).add_prefix("x").assign(target=y).to_parquet(
        tmp_path / "classification/t.parquet"
    )
    (tmp_path / "manifest.csv").write_text("name,suite\nt,multiclass\n")
    (tmp_path / "thesis_coensembling.csv").write_text("name,coens_10\nt,0.9\n")
    (tmp_path / "peers.csv").write_text("peer,name,seed,error\nautogluon,t,0,0.9\n")
    arguments = [sys.executable, "-m", "benchmarks.main_job", "--seeds", "0", "--settings", "10%"]
    arguments += ["--data", tmp_path, "--results", tmp_path]
    first, again = (
        subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True) for _ in "12"
    )
    assert re.search(r"the thesis( +-\d+\.\d%){3} +1/0/0", first.stdout), first.stderr
    assert again.stdout == first.stdout
    assert len((tmp_path / "main_job.jsonl").read_text().strip().splitlines()) == 2


@pytest.mark.parametrize(("name", "cls"), coensemble.all_estimators())
def test_docstrings_give_the_real_defaults(name, cls):
    actual = cls().get_params(deep=False)
    stated = re.findall(r"^ *(\w+) : .*default=(.+)$", cls.__doc__, re.MULTILINE)
    assert {key: actual[key] for key, _ in stated} == {k: literal_eval(v) for k, v in stated}
