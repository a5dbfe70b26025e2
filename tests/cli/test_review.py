"""`coensemble review`, as a real process, and in a real browser."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import CUT_OFF, command
from PIL import Image
from playwright.sync_api import expect

from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli.review._review import Review

MARKUP = "<img src=x onerror=\"document.title='run'\">"
WORDS = {"fruit": "apple pear plum", "tool": "saw drill hammer", "bird": "owl wren swan"}
expect.set_options(timeout=60_000)


class Running:
    def __init__(self, folder, *arguments):
        words = [sys.executable, "-m", "coensemble", *arguments, "--no-browser"]
        environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
        self.process = subprocess.Popen(
            words, cwd=folder, stdout=subprocess.PIPE, text=True, env=environment
        )
        self.address = next(
            line for line in self.process.stdout if line.startswith("Open ")
        ).split()[1]

    def request(self, path, body=None, headers=None):
        url = urlsplit(self.address)
        connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
        content = None if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"} | (headers or {})
        connection.request(
            "POST" if content else "GET",
            path if path[:1] == "/" else url.path + path,
            content,
            headers,
        )
        return connection.getresponse()

    def state(self):
        """The state once everything has been learned."""
        while "loading" in (state := json.load(self.request("api/state"))) or state["isLearning"]:
            time.sleep(0.1)
        return state

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def start(tmp_path):
    started = []
    yield lambda *arguments: started.append(Running(tmp_path, *arguments)) or started[-1]
    for each in started:
        each.process.kill()


@pytest.fixture
def truth(tmp_path):
    """Write t.csv, and return the class of each row number."""
    rng = np.random.default_rng(0)
    kinds = rng.choice(list(WORDS), 240)
    texts = [
        f"{MARKUP} שלום {' '.join(rng.choice(WORDS[k].split(), 2))} n{rng.integers(999)}"
        for k in kinds
    ]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "t.csv", index=False)
    return dict(enumerate(kinds, 2))


REVIEW = ["review", "t.csv", "--target", "kind", "--encoder", "none"]


def stored(folder):
    lines = pd.read_csv(folder / "t.csv.kind.answers.csv").dropna(subset="row")
    return dict(zip(lines.row.astype(int), lines.kind, strict=True))


def shown_row(page):
    expect(page.locator("#question")).to_be_visible()
    return int(page.inner_text("#row-number").split()[1])


def options(page):
    return page.locator("#options bdi").all_inner_texts()


def test_from_no_labels_to_a_filled_table_by_keyboard(browser, start, truth, tmp_path):
    server, page, errors = start(*REVIEW), browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    before = (tmp_path / "t.csv").read_bytes()
    page.goto(server.address)
    expect(page.locator("#entry")).to_have_attribute("placeholder", re.compile("No classes yet"))
    expect(page.locator("#row-cells")).to_contain_text(MARKUP)
    told, n_checks = {}, 0
    # How soon the checks come depends on how the answers interleave with the learning.
    while n_checks < 20:
        row, names = shown_row(page), options(page)
        if page.inner_text("#row-kind"):
            n_checks += 1
            assert (
                page.locator("#options small, #options [aria-selected=true], #reason li").count()
                == 0
            )
            assert len(told) < 30 or names == sorted(names)
        if truth[row] in names:
            page.keyboard.press(str(names.index(truth[row]) + 1))
        else:
            page.keyboard.type(f"{truth[row]}\n")
        told[row] = truth[row]
        if len(told) % 30 == 0:
            server.state()
    expect(page.locator("#n-answers")).to_have_text(str(len(told)))
    assert stored(tmp_path) == told
    assert (
        pd.read_csv(tmp_path / "t.csv.kind.answers.csv").kind_origin == "random"
    ).sum() == n_checks
    expect(page.locator("#figure-caption")).to_contain_text("accuracy, likely")
    expect(page.locator("#curve svg")).to_be_visible()

    skipped = shown_row(page)
    page.keyboard.press("ArrowRight")
    unclear = shown_row(page)
    page.keyboard.press("?")
    expect(page.locator("#saved")).to_contain_text("tell, saved")
    assert stored(tmp_path) == told | {unclear: "can't tell"}
    assert skipped != unclear
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#row-number")).to_have_text(f"Row {unclear}")
    assert stored(tmp_path) == told

    other = browser.new_page()
    other.goto(server.address)
    assert shown_row(other) == unclear
    other.keyboard.type(f"{truth[unclear][:2]}\n")
    expect(page.locator("#row-number")).not_to_have_text(f"Row {unclear}")

    page.get_by_role("button", name="Finish").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"Filled {239 - len(told)} rows")
    out = pd.read_csv(tmp_path / "t.labeled.csv")
    assert (out.kind == list(truth.values())).mean() > 0.98
    assert "Results by class" in server.request("result/report").read().decode()
    assert server.request("result/model").read(2) == b"PK"
    page.keyboard.press("Escape")
    for width in (375, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        for view in ("Table", "Classes", "Answer"):
            page.get_by_role("button", name=view, exact=True).click()
            assert page.evaluate(CUT_OFF) == []
    assert (errors, page.title(), (tmp_path / "t.csv").read_bytes()) == (
        [],
        "t.csv · coensemble",
        before,
    )


def test_the_table_view_the_classes_and_a_kill(browser, start, truth, tmp_path):
    server, page = start(*REVIEW, "--classes", "fruit,tool,brid,spare"), browser.new_page()
    page.goto(server.address)
    page.get_by_role("button", name="Table", exact=True).click()
    for word, name in (("apple", "fruit"), ("saw", "tool"), ("wren", "brid")):
        with page.expect_response(re.compile(f"search={word}")):
            page.fill("#search", word)
        expect(page.locator("#rows > li").last).to_contain_text(word)
        expect(page.locator("#rows > li.answered")).to_have_count(0)
        page.check("#pick-all")
        page.fill("#bulk-label", name)
        page.click("#bulk-apply")
        expect(page.locator("#rows > li:not(.answered)")).to_have_count(0)
    assert all(truth[row] == name.replace("brid", "bird") for row, name in stored(tmp_path).items())
    field = page.locator("#rows input[list]").first
    wrong = int(field.get_attribute("aria-label").split()[-1])
    field.fill("tool")
    field.press("Enter")
    page.get_by_role("button", name="1 answer looks wrong").click()
    expect(page.locator("#rows > li")).to_contain_text(["Looks wrong: the model says brid"])

    page.get_by_role("button", name="Classes").click()
    for old, new in (("brid", "bird"), ("spare", "tool")):
        page.get_by_label(f"Name of {old}").fill(new)
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"Name of {old}")).to_have_count(0)
    page.fill("#new-class", MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#class-list input")).to_have_count(4)
    before, kept = server.state(), stored(tmp_path)
    assert (kept[wrong], set(kept.values())) == ("tool", set(WORDS))

    page.get_by_role("button", name="Answer", exact=True).click()
    server.kill()
    expect(page.locator("#offline")).to_contain_text("run it again")
    after = start(*REVIEW, "--classes", "fruit,tool,brid,spare").state()
    assert [each["name"] for each in after["classes"]] == [MARKUP, "bird", "fruit", "tool"]
    assert (after["recent"], stored(tmp_path)) == (before["recent"], kept)


@pytest.mark.skipif(sys.platform != "linux", reason="Limits the file size of another process.")
def test_numbers_and_a_full_disk(browser, start, tmp_path):
    sizes = np.random.default_rng(0).uniform(size=(50, 40)).round(2)
    pd.DataFrame(sizes).add_prefix("size ").to_csv(tmp_path / "t.csv", index=False)
    server, page = start(*REVIEW, "--task", "regression"), browser.new_page()
    page.goto(server.address)
    first = shown_row(page)
    assert page.locator("#row-cells dd").count() == 40
    page.keyboard.type("12,5\n")
    expect(page.locator("#saved")).to_contain_text("saved")
    second, process = shown_row(page), psutil.Process(server.process.pid)
    page.keyboard.type("many\n")
    expect(page.locator("#problem")).to_contain_text("'many'")
    process.rlimit(psutil.RLIMIT_FSIZE, (10, -1))
    page.keyboard.type("3\n")
    expect(page.locator("#problem")).to_contain_text(f"Row {second} was not saved. File too large")
    assert (shown_row(page), stored(tmp_path)) == (second, {first: 12.5})
    process.rlimit(psutil.RLIMIT_FSIZE, (-1, -1))
    page.keyboard.type("3\n")
    expect(page.locator("#problem")).to_be_hidden()
    assert stored(tmp_path) == {first: 12.5, second: 3}


def test_nobody_else_gets_in(start, truth, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    pd.read_csv(tmp_path / "t.csv").assign(photo=["t.csv", *["a.png"] * 239]).to_csv(
        tmp_path / "t.csv", index=False
    )
    server = start(*REVIEW)
    answer, url = {"rows": [0], "label": "fruit"}, urlsplit(server.address)
    server.state()
    listening = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    statuses = [
        server.request("/").status,
        server.request("/guess/api/answer", answer).status,
        server.request("api/state", headers={"Host": f"example.com:{url.port}"}).status,
        server.request("api/answer", answer, {"Origin": "http://example.com"}).status,
        server.request("api/answer", answer, {"Content-Type": "text/plain"}).status,
        server.request("api/answer", {}, {"Content-Length": "2000000"}).status,
        server.request("api/answer", answer | {"rows": [999]}).status,
        server.request("pictures/1/0").status,
        server.request("pictures/0/1").status,
        server.request("..%2F_server.py").status,
    ]
    assert statuses == [403, 403, 403, 403, 415, 413, 400, 404, 404, 404]
    assert server.request("pictures/1/1").read() == (tmp_path / "a.png").read_bytes()
    assert server.state()["answers"] == 0
    assert "script-src 'self';" in server.request("").headers["Content-Security-Policy"]
    assert "Another coensemble review" in command(*REVIEW, "--no-browser", cwd=tmp_path).stderr
    other = ["review", "t.csv", "--target", "other", "--no-browser", "--port", url.port]
    assert "Cannot use the port" in command(*other, cwd=tmp_path).stderr


def test_the_demo_has_a_first_guess(start):
    server = start("demo", "--review")
    assert {row["isCheck"] == ("guess" not in row) for row in server.state()["queue"]} == {True}
    server.process.terminate()
    server.process.wait()


def test_tags_are_picked_by_keyboard(browser, start, truth, tmp_path):
    server, page = start(*REVIEW, "--tags", ";", "--classes", "bird,fruit"), browser.new_page()
    page.goto(server.address)
    told = {}
    for keys, label in [(["0"], "none"), ([*"new", "Enter", "Enter"], "new")]:
        row = shown_row(page)
        while (picked := page.locator("#options [aria-checked=true]")).count():
            picked.first.click()
        for key in keys:
            page.keyboard.press(key)
        told[row] = label
    row, names = shown_row(page), options(page)
    is_picked = [
        each.get_attribute("aria-checked") == "true" for each in page.locator("#options li").all()
    ]
    for number, (name, picked) in enumerate(zip(names, is_picked, strict=True), 1):
        if picked != (name != "new"):
            page.keyboard.press(str(number))
    page.keyboard.press("Enter")
    expect(page.locator("#n-answers")).to_have_text("3")
    assert stored(tmp_path) == told | {row: "bird; fruit"}
    assert [each["name"] for each in server.state()["classes"]] == ["bird", "fruit", "new"]


def test_a_large_table_is_asked_about_before_all_of_it_is_encoded(tmp_path):
    x = np.random.default_rng(5).normal(size=(1500, 2))
    pd.DataFrame(x, columns=["a", "b"]).to_csv(tmp_path / "t.csv", index=False)
    labeling = Labeling("kind", None, [], False, None, [], ["low", "high"])
    review = Review(
        Reading(tmp_path / "t.csv", None, None, None, None),
        replace(labeling, own_answers=tmp_path / "answers.csv"),
        Learning(60, 0, 1, [], [], None, None, "none"),
        None,
        lambda *_: None,
    )
    assert review.table({})["guessed"] == 400
    for row in review.session.queue[:30]:
        review.act("answer", {"rows": [row], "label": "low" if x[row, 0] < 0 else "high"})
    on_screen = review.session.queue[0]
    review.encode_more()
    review.session.learn()
    assert (review.state(None)["answers"], review.session.queue[0]) == (30, on_screen)
    guesses = review.session.learned.guesses.guess.sort_index()
    assert np.mean((guesses == "low") == (x[:, 0] < 0)) > 0.9
