// Loading, switching between the views, and finishing.

import { changeNow, onState, poll, state } from "./api.js";
import { focusEntry } from "./ask.js";
import "./classes.js";
import { $, element, setProgress, setText } from "./dom.js";
import "./progress.js";
import { load, showSuspects } from "./table.js";

const tabs = [...document.querySelectorAll("[data-view]")];
let shownResult = "";

function showView(name) {
  for (const tab of tabs) {
    $(tab.dataset.view).hidden = tab.dataset.view !== name;
    tab.setAttribute("aria-current", tab.dataset.view === name ? "page" : "false");
  }
  if (name === "ask") focusEntry();
  if (name === "table") load();
}

function resultParts({ status, stage, lines, file, error }) {
  if (status === "running") {
    const bar = setProgress(element("progress", { "aria-label": "Progress" }), state.finishing);
    return ["Filling the table", element("p", {}, `${stage}…`), bar];
  }
  if (status === "failed") return ["The table was not filled", element("p", {}, error), element("p", {}, "Your answers are safe.")];
  return [
    "The table is filled",
    ...lines.map((line) => element("p", {}, line)),
    element("p", {}, "It is in ", element("code", {}, file)),
    element(
      "p",
      { class: "actions" },
      element("a", { class: "button primary", href: "result/report", target: "_blank" }, "Open the report"),
      element("a", { class: "button", href: "result/model", download: "" }, "Download the model"),
    ),
  ];
}

function drawResult() {
  const result = JSON.stringify(state.finishing);
  if (!state.finishing || result === shownResult) return;
  const wasRunning = shownResult.includes('"running"');
  const [title, ...parts] = resultParts(state.finishing);
  shownResult = result;
  setText("result-title", title);
  $("result-body").replaceChildren(...parts);
  const isRunning = state.finishing.status === "running";
  setText("finish", isRunning ? "Finishing…" : "Finish");
  if (wasRunning && !isRunning && !$("result").open) $("result").showModal();
}

onState(() => {
  const isStarting = $("work").hidden && !state.loading;
  $("loading").hidden = !state.loading;
  $("work").hidden = document.querySelector("nav").hidden = Boolean(state.loading);
  if (state.loading) {
    setText("loading-stage", state.loading.stage);
    setProgress($("loading-bar"), state.loading);
    return;
  }
  setText("title", state.table);
  document.title = `${state.table} · coensemble`;
  drawResult();
  if (isStarting) focusEntry();
});

for (const tab of tabs) tab.addEventListener("click", () => showView(tab.dataset.view));
$("suspects").addEventListener("click", () => {
  showView("table");
  showSuspects();
});
$("finish").addEventListener("click", async () => {
  if ((await changeNow("finish", {}, "The table was not filled.")) && !$("result").open) $("result").showModal();
});
$("result").addEventListener("close", focusEntry);
poll();
