"""What the user gave is neither changed nor misread, through the real command."""

import json

import numpy as np
import pandas as pd
from helpers import command

QUICK = ("--trials", 0, "--jobs", 1, "--supervised-only")


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def table(names):
    truth = np.array(names * 20, dtype=object)
    noise = np.random.default_rng(0).normal(size=len(truth))
    amount = 20 * (np.arange(len(truth)) % len(names)) + noise
    given = np.where(np.arange(len(truth)) < 5 * len(names), truth, "")
    return pd.DataFrame({"amount": amount.round(2), "label": given}), truth


def test_placeholders_and_typos_stay_as_typed_and_only_filled_rows_are_counted(tmp_path):
    frame, truth = table(["Billing", "-", "N/A"])
    frame.loc[3, "label"] = truth[3] = "Billng"
    frame.loc[58, "amount"] = 1e9
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = ("--min-confidence", 0.5, "--json", "s.json", *QUICK)
    result = command("label", "t.csv", "-t", "label", *options, cwd=tmp_path)
    assert "--no-label=N/A" in result.stdout, result.stderr
    assert "did you mean 'Billing'?" in result.stdout
    truth[58] = ""
    assert read(tmp_path / "t.labeled.csv").label.tolist() == truth.tolist()
    classes = json.loads((tmp_path / "s.json").read_text())["classes"]
    assert {each["name"]: each["filled"] for each in classes} == {"Billing": 15, "-": 14, "N/A": 15}


def test_predict_reads_what_a_spreadsheet_made_of_codes_and_dates(tmp_path):
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.arange(80) * 9, "D")
    frame = pd.DataFrame({"code": ["00123", "00456"] * 40, "day": days.strftime("%Y-%m-%d")})
    truth = frame.code.str[-1] + np.where(frame.index < 40, " old", " new")
    frame.assign(label=truth.where(frame.index % 3 > 0)).to_csv(tmp_path / "t.csv", index=False)
    command("label", "t.csv", "-t", "label", "--save", "m", *QUICK, cwd=tmp_path)
    saved = frame.assign(code=frame.code.astype(int), day=(days - pd.Timestamp("1899-12-30")).days)
    for name, each in {"clean": frame, "saved": saved, "bad": frame.assign(day="week 7")}.items():
        each.to_csv(tmp_path / f"{name}.csv", index=False)
        result = command("predict", "m", f"{name}.csv", cwd=tmp_path)
    assert "learned 'day' as a date" in result.stderr
    clean, saved = (
        read(tmp_path / f"{name}.labeled.csv").iloc[:, 2:] for name in ("clean", "saved")
    )
    assert saved.equals(clean)
    assert (clean.label == truth).mean() > 0.9


def test_the_declared_types_of_arff_hold(tmp_path):
    rows = [f"{n % 3 + 1},{n}.250,{n % 3 if n < 30 else '?'}" for n in range(45)]
    head = "@relation r\n@attribute branch {1,2,3}\n@attribute size real\n"
    (tmp_path / "t.arff").write_text(head + "@attribute y numeric\n@data\n" + "\n".join(rows))
    result = command("label", "t.arff", "-t", "y", "--json", "-", *QUICK, cwd=tmp_path)
    summary = json.loads(result.stdout)
    assert summary["task"] == "regression"
    assert [column["kind"] for column in summary["columns"]] == ["category", "number"]
