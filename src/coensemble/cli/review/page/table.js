// The table view: search, filter, correct, and answer many rows at once.

import { call, changeNow, onState, showProblem, state } from "./api.js";
import { previewCells, similarRows } from "./cells.js";
import { $, count, element, percent, setText } from "./dom.js";

const picked = new Set();
let page = { rows: [], start: 0, size: 0, count: 0 };
let latest = 0;
let shownVersion = "";
let shownFilters = "";
let typing = null;

function describe(row) {
  if ("label" in row) return row.suspect ? `Looks wrong: the model says ${row.suspect}` : "Answered";
  if (row.isCheck) return "Random check: no guess is shown";
  if (!row.guess) return "No guess yet";
  const sure = row.confidence && state.figure.estimate !== null ? `, ${percent(row.confidence)} sure` : "";
  return `Guess${sure}${row.likeliest[1] && !state.separator ? `; else ${row.likeliest[1]}` : ""}`;
}

async function answer(rows, label) {
  const what = rows.length === 1 ? "The answer was" : `The ${rows.length} answers were`;
  const checks = page.rows.filter((row) => row.isCheck).map((row) => row.row);
  if (!(await changeNow("answer", { rows, label, checks }, `${what} not saved.`))) return;
  for (const row of rows) picked.delete(row);
  await load();
}

function drawRow(row) {
  const box = element("input", { type: "checkbox", "aria-label": `Select row ${row.number}`, checked: picked.has(row.row) });
  box.addEventListener("change", () => {
    picked[box.checked ? "add" : "delete"](row.row);
    drawSelection();
  });
  const input = element("input", {
    id: `label-${row.row}`,
    list: "class-names",
    dir: "auto",
    maxlength: 200,
    value: row.label,
    placeholder: row.label === null ? "can’t tell" : row.guess,
    "aria-label": `Label of row ${row.number}`,
    "aria-describedby": `about-${row.row}`,
    onchange: () => input.value.trim() && answer([row.row], input.value.trim()),
  });
  return element(
    "li",
    { class: row.suspect ? "suspect" : "label" in row ? "answered" : "" },
    element("label", { class: "pick" }, box, element("small", {}, row.number)),
    element(
      "div",
      {},
      previewCells(row),
      row.similar.length > 0 && element("details", { id: `why-${row.row}` }, element("summary", {}, "Why?"), similarRows(row)),
    ),
    element("div", {}, input, element("small", { id: `about-${row.row}`, dir: "auto" }, describe(row))),
  );
}

function drawSelection() {
  setText("picked", picked.size ? `${count(picked.size, "row")} selected` : "Select this page");
  $("pick-all").checked = page.rows.length > 0 && page.rows.every((row) => picked.has(row.row));
  $("bulk-apply").disabled = !picked.size;
}

function draw() {
  const { rows, start, guessed, held, all } = page;
  const focused = $("rows").contains(document.activeElement) && document.activeElement.id;
  $("rows").replaceChildren(...rows.map(drawRow));
  if (focused) $(focused)?.focus();
  const range = `${start + 1}–${start + rows.length} of ${count(page.count, "row")}`;
  setText("range", rows.length ? range : "No row fits. Change the search or the filters.");
  $("previous").disabled = start === 0;
  $("next").disabled = start + rows.length >= page.count;
  const notes = [
    held < all && `This view has ${held.toLocaleString("en")} of the table’s rows.`,
    guessed < held && `The filters by class and doubt know the guesses for a sample of ${count(guessed, "row")}.`,
    guessed < all && "Finish fills them all.",
  ];
  setText("table-note", notes.filter(Boolean).join(" "));
  drawSelection();
}

export async function load(start = page.start) {
  const filters = { view: $("view").value, class: $("class-filter").value, search: $("search").value };
  if (JSON.stringify(filters) !== shownFilters) {
    // Rows that are selected but no longer in view would be answered unseen.
    picked.clear();
    [shownFilters, start] = [JSON.stringify(filters), 0];
  }
  const query = { ...filters, start };
  const ticket = (latest += 1);
  shownVersion = String(state.version);
  try {
    const found = await call(`rows?${new URLSearchParams(query)}`);
    if (ticket !== latest) return;
    page = found;
    draw();
  } catch (error) {
    showProblem(error.message);
  }
}

export function showSuspects() {
  [$("view").value, $("class-filter").value, $("search").value] = ["suspect", "", ""];
  load();
}

onState(() => {
  if (!state.version) return;
  const [select, names] = [$("class-filter"), state.classes.map((each) => each.name)];
  if (JSON.stringify(names) !== select.dataset.names) {
    const chosen = names.includes(select.value) ? select.value : "";
    select.replaceChildren(new Option("Any class", ""), ...names.map((name) => new Option(name, name)));
    $("class-names").replaceChildren(...names.map((name) => new Option(name)));
    select.value = chosen;
    select.dataset.names = JSON.stringify(names);
  }
  select.hidden = state.isNumbers;
  $("table-undo").disabled = !state.canUndo;
  // Rows must not move under someone who is selecting, typing or reading.
  const isBusy = picked.size || $("rows").contains(document.activeElement) || $("rows").querySelector("[open]");
  if (!$("table").hidden && !isBusy && shownVersion !== String(state.version)) load();
});

$("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => load(), 200);
});
$("view").addEventListener("change", () => load());
$("class-filter").addEventListener("change", () => load());
$("previous").addEventListener("click", () => load(Math.max(page.start - page.size, 0)));
$("next").addEventListener("click", () => load(page.start + page.size));
$("table-undo").addEventListener("click", () => changeNow("undo", {}, "Nothing was undone.").then(() => load()));
$("pick-all").addEventListener("change", (event) => {
  for (const row of page.rows) picked[event.target.checked ? "add" : "delete"](row.row);
  draw();
});
$("bulk").addEventListener("submit", (event) => {
  event.preventDefault();
  if (picked.size) answer([...picked], $("bulk-label").value.trim());
});
