"""How quickly the review page opens and answers, in Chromium, while it learns behind."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.common import make_parser, show
from benchmarks.everyday_tables import blown_up, load_task

N_ANSWERS, PAUSE = 150, 0.15
# From a key to the frame that shows another row.
STOPWATCH = """() => {
    let pressed = 0;
    window.delays = [];
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    new MutationObserver(() => {
        const since = pressed;
        requestAnimationFrame(() => delays.push(performance.now() - since));
    }).observe(document.getElementById("row-number"), { childList: true });
}"""


def seconds_until_rows(page, action):
    start = time.perf_counter()
    with page.expect_response(lambda response: "api/rows" in response.url):
        action()
    return time.perf_counter() - start


def drive(page, process, truth, start):
    page.goto(process.stdout.readline().split()[-1])
    found = {"page open, s": time.perf_counter() - start}
    page.wait_for_selector("#question", timeout=300_000)
    found["first row, s"] = time.perf_counter() - start
    # These answers come faster than a person's, and would use up the first questions.
    while page.evaluate("fetch('api/state').then((reply) => reply.json())")["isLearning"]:
        time.sleep(0.2)
    found["all rows encoded, s"] = time.perf_counter() - start
    page.evaluate(STOPWATCH)
    for _ in range(N_ANSWERS):
        page.wait_for_selector("#question")
        page.keyboard.insert_text(truth[int(page.inner_text("#row-number").split()[1]) - 2])
        page.keyboard.press("Enter")
        time.sleep(PAUSE)
    delays = page.evaluate("delays")
    found |= {"next row, median ms": np.median(delays), "next row, slowest ms": max(delays)}
    found["table view, s"] = seconds_until_rows(page, page.locator("[data-view=table]").click)
    found["search, s"] = seconds_until_rows(page, lambda: page.fill("#search", "card"))
    return found | {"MB": psutil.Process(process.pid).memory_info().rss / 1e6}


def measure(args, browser, table, n_rows):
    X, truth = blown_up(load_task(args, table, 0), n_rows)
    with tempfile.TemporaryDirectory() as folder:
        X.to_csv(Path(folder) / "t.csv", index=False)
        words = [sys.executable, "-m", "coensemble", "review", "t.csv", "-t", "y", "--no-browser"]
        words += [word for name in sorted(set(truth)) for word in ("--classes", f'"{name}"')]
        page, start = browser.new_page(), time.perf_counter()
        with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                return drive(page, process, truth, start)
            finally:
                process.terminate()
                page.close()


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 100_000])
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tables = args.tables or ["banking77", "hotel-cancel"]
        found = {(t, n): measure(args, browser, t, n) for t in tables for n in args.rows}
    show("The review page", pd.DataFrame(found).round(2))


if __name__ == "__main__":
    main()
