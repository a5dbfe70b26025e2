// What is always in view: the answers so far, the accuracy, the curve and the classes' shares.

import { onState, state } from "./api.js";
import { $, amount, count, element, percent, setText, shape } from "./dom.js";

const SHOWN_CLASSES = 8;

function setSpan(bar, from, to) {
  bar.style.marginInlineStart = `${100 * from}%`;
  bar.style.width = `${100 * (to - from)}%`;
  return bar;
}

function drawFigure() {
  const { progress, isNumbers } = state;
  const positive = "recall" in progress;
  // A search is measured by the share of the positive rows that the answers have found.
  const figure = positive ? (progress.found ?? { estimate: null }) : state.figure;
  const format = isNumbers ? amount : percent;
  const isKnown = figure.estimate !== null;
  setText("n-answers", state.answers.toLocaleString("en"));
  const inTable = state.labeled > state.answers ? `, ${count(state.labeled, "label")} in all` : "";
  setText("answers-caption", `answer${state.answers === 1 ? "" : "s"}${inTable}`);
  setText("figure", isKnown ? format(figure.estimate) : "?");
  const what = isNumbers ? "typical error" : positive ? "recall" : state.separator ? "F1 of the tags" : "accuracy";
  setText("figure-caption", isKnown ? `${what}, likely ${figure.interval.map(format).join(" to ")}` : what);
  $("figure-caption").title = isKnown ? (positive ? progress.sentence : state.sentence) : "";
  $("range-bar").hidden = !isKnown || isNumbers;
  if (isKnown) setSpan($("range-bar").firstElementChild, ...figure.interval);
  const needed = progress.checks_needed
    ? `The ${what} shows after ${count(progress.checks_needed, "more random check")}. They come up among the rows.`
    : progress.sentence;
  const warning = figure.verdict === "no_better_than_guessing" ? "No better than guessing so far. " : "";
  setText("advice", state.open === 0 ? "Every row has an answer." : isKnown ? warning + progress.sentence : needed);
  $("advice").className = progress.advice;
  $("suspects").hidden = !state.suspects;
  setText("suspects", `${count(state.suspects, "answer")} ${state.suspects === 1 ? "looks" : "look"} wrong`);
}

function drawCurve() {
  const { curve } = state.progress;
  $("curve-card").hidden = curve.length < 2;
  if (curve.length < 2) return;
  const format = state.isNumbers ? amount : percent;
  const [first, last] = [curve[0], curve.at(-1)];
  const highest = Math.max(...curve.map((point) => point.error)) || 1;
  const x = (point) => 22 + (236 * (point.labels - first.labels)) / (last.labels - first.labels);
  const y = (point) => 96 - (74 * point.error) / highest;
  const line = curve.map((point) => `${x(point)},${y(point)}`).join(" ");
  const words = `From ${format(first.error)} at ${first.labels} labels to ${format(last.error)} at ${last.labels}`;
  setText("curve-title", state.isNumbers ? "Estimated error, by labels" : "Estimated errors, by labels");
  $("curve").replaceChildren(
    shape(
      "svg",
      { viewBox: "0 0 280 116", role: "img", "aria-label": words },
      shape("polygon", { points: `22,96 ${line} 258,96` }),
      shape("polyline", { points: line }),
      curve.map((point) => shape("circle", { cx: x(point), cy: y(point), r: 3 })),
      [first, last].map((point) => shape("text", { x: x(point), y: y(point) - 9, class: "value" }, format(point.error))),
      curve.map((point) => shape("text", { x: x(point), y: 112 }, point.labels)),
    ),
  );
}

function drawShares() {
  const isKnown = state.classes.some((each) => each.interval);
  const size = (each) => (isKnown ? (each.share ?? 0) : each.labels);
  const classes = state.classes.toSorted((a, b) => size(b) - size(a));
  $("shares-card").hidden = !classes.length;
  setText("shares-title", isKnown ? "Share of the table" : "Labels so far");
  const items = classes.slice(0, SHOWN_CLASSES).map((each) =>
    element(
      "li",
      {},
      element("bdi", {}, each.name),
      element("span", { class: "track" }, setSpan(element("span"), 0, size(each) / (size(classes[0]) || 1))),
      element("small", {}, !isKnown ? each.labels : each.interval ? `${Math.round(100 * each.interval[0])}–${Math.ceil(100 * each.interval[1])}%` : "?"),
    ),
  );
  const more = classes.length - SHOWN_CLASSES;
  $("shares").replaceChildren(...items, more > 0 ? element("li", { class: "note" }, `and ${more} more`) : "");
}

onState(() => {
  if (!state.version) return;
  drawFigure();
  drawCurve();
  drawShares();
  const notes = [`${count(state.rows, "row")}. Answers are kept in ${state.file}.`, "Ranges are 90% intervals.", ...state.notes];
  $("notes").replaceChildren(...notes.map((note) => element("p", {}, note)));
});
