// One row at a time. The next comes from the queue at once; its answer is saved behind.

import { change, onState, refresh, showProblem, state } from "./api.js";
import { fullCells, pictureAddress, similarRows } from "./cells.js";
import { $, breakable, element, percent, setText } from "./dom.js";

const N_KEYS = 9;
const NO_TAGS = "none";
const entry = $("entry");
// Rows that have left this page, with their labels. The last state may know nothing of either.
const sent = new Map();
const confirmed = [];
let current = null;
let options = [];
let active = -1;
let isUndoing = false;
// For tags, a key adds or removes one, and Enter gives the row those that are picked.
let picked = new Set();

const sentNames = () => [...sent.values()].flatMap((label) => (state.separator && label ? label.split(state.separator) : label));
const classNames = () =>
  [...new Set([...state.classes.map((each) => each.name), ...sentNames(), ...picked])].filter((name) => name && !(state.separator && name === NO_TAGS));

function findOptions() {
  if (state.isNumbers) return [];
  const known = classNames();
  const likeliest = (current.likeliest ?? []).filter((name) => known.includes(name));
  const names = [...new Set([...likeliest, ...known])];
  const typed = entry.value.trim();
  // A tag that is picked stays in view, even if it has no key.
  if (!typed) return names.filter((name, i) => i < N_KEYS || picked.has(name)).map((name) => ({ name }));
  const words = typed.toLowerCase().split(/\s+/);
  const rank = (name) => {
    const lower = name.toLowerCase();
    return lower === typed.toLowerCase() ? 0 : lower.startsWith(words[0]) ? 1 : 2;
  };
  const found = names
    .filter((name) => words.every((word) => name.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, N_KEYS)
    .map((name) => ({ name }));
  return found.length && rank(found[0].name) === 0 ? found : [...found, { name: typed, isNew: true }];
}

function drawOptions() {
  const hasKeys = !entry.value;
  $("options").replaceChildren(
    ...options.map(({ name, isNew }, i) =>
      element(
        "li",
        {
          id: `option-${i}`,
          role: "option",
          "aria-selected": String(i === active),
          ...(state.separator && { "aria-checked": String(picked.has(name)) }),
          onclick: () => choose(name),
        },
        (hasKeys ? i < N_KEYS : i === active) && element("kbd", {}, hasKeys ? i + 1 : "↵"),
        element("bdi", {}, breakable(isNew ? `New ${state.separator ? "tag" : "class"}: ${name}` : name)),
        !state.separator && name === current.guess && element("small", {}, state.figure.estimate === null ? "guess" : percent(current.confidence)),
      ),
    ),
  );
  $("accept").disabled = !picked.size;
  if (active < 0) entry.removeAttribute("aria-activedescendant");
  else entry.setAttribute("aria-activedescendant", `option-${active}`);
}

function updateOptions() {
  options = findOptions();
  active = options.length && (entry.value.trim() || (current.likeliest?.length && !state.separator)) ? 0 : -1;
  drawOptions();
}

function drawPrompt() {
  const n = classNames().length;
  setText("prompt", `Your answer for “${state.target}”`);
  if (state.isNumbers) {
    entry.inputMode = "decimal";
    entry.placeholder = `Type a number and press Enter${current.guess ? ` (guess: ${current.guess})` : ""}`;
    return;
  }
  const combobox = { role: "combobox", "aria-controls": "options", "aria-expanded": "true", "aria-autocomplete": "list" };
  for (const pair of Object.entries(combobox)) entry.setAttribute(...pair);
  entry.placeholder = state.separator
    ? "Pick tags by number or by typing, then press Enter"
    : !n
    ? "No classes yet. Type one and press Enter"
    : n > N_KEYS
      ? `Press a number, or type to find any of ${n}`
      : "Press a number, or type a class";
}

function show(row) {
  current = row;
  $("question").hidden = !row;
  $("no-question").hidden = Boolean(row);
  if (!row) {
    const isDone = state.open === 0;
    setText("no-question", isDone ? "Every row has an answer. Press Finish to write the table." : "Choosing more rows…");
    return;
  }
  setText("row-number", `Row ${row.number}`);
  setText("row-kind", row.isCheck ? "Random check: no guess is shown" : "");
  $("row-cells").replaceChildren(...fullCells(row));
  $("row-cells").scrollTop = 0;
  const reason = row.similar.length ? [element("h2", {}, "Most like these answers"), similarRows(row)] : [];
  $("reason").replaceChildren(...reason);
  entry.value = "";
  picked = new Set(row.tags);
  drawPrompt();
  updateOptions();
  if (document.activeElement === document.body) focusEntry();
}

export function focusEntry() {
  // On a touch screen, the keyboard would cover the row.
  if (matchMedia("(pointer: fine)").matches) entry.focus({ preventScroll: true });
}

function showNext() {
  const waiting = state.queue.filter((row) => !sent.has(row.row));
  show(waiting[0] ?? null);
  for (const row of waiting.slice(1, 4)) {
    for (const cell of row.cells) if (cell.kind === "picture" && cell.text) new Image().src = pictureAddress(row, cell);
  }
}

async function send(action, body, done) {
  const row = current;
  sent.set(row.row, body.label);
  setText("saved", "Saving…");
  showNext();
  const isSaved = await change(action, body, `Row ${row.number} was not saved.`);
  setText("saved", isSaved ? `Row ${row.number}: ${done}` : "");
  if (isSaved) {
    if ($("problem").textContent.startsWith(`Row ${row.number} `)) showProblem("");
    // By the next state, the queue has dropped the row; a skipped one may come back later.
    confirmed.push(row.row);
  } else {
    sent.delete(row.row);
    show(row);
  }
}

function answer(label) {
  if (!current || isUndoing) return;
  send("answer", { rows: [current.row], label, checks: current.isCheck ? [current.row] : [] }, `${label ?? "can’t tell"}, saved`);
}

function choose(name) {
  if (!state.separator) return answer(name);
  if (!picked.delete(name)) picked.add(name);
  if (entry.value) clearEntry();
  else drawOptions();
}

const acceptTags = () => picked.size && answer([...picked].join(state.separator));

const skip = () => current && !isUndoing && send("skip", { row: current.row }, "skipped");

async function undo() {
  isUndoing = true;
  if (await change("undo", {}, "Nothing was undone.")) {
    setText("saved", "Undone");
    current = null;
    await refresh();
    if (!current) showNext();
  }
  isUndoing = false;
}

function onKey(event) {
  const isElsewhere = event.target.closest("input:not(#entry), select, dialog");
  if (!state?.version || $("ask").hidden || $("work").inert || isElsewhere || event.isComposing) return;
  const { key } = event;
  const isModified = (event.ctrlKey && !event.altKey) || event.metaKey || (event.altKey && !event.ctrlKey);
  const isEmpty = !entry.value;
  const isOnControl = event.target.closest("button, a, summary, #row-cells");
  let act = null;
  if (isEmpty && (isModified ? key === "z" && !event.altKey : key === "ArrowLeft")) act = undo;
  else if (isModified || !current) return;
  else if (isEmpty && key === "ArrowRight") act = skip;
  else if (isEmpty && key === "?") act = () => answer(null);
  else if (isEmpty && /^[1-9]$/.test(key) && options[key - 1]) act = () => choose(options[key - 1].name);
  else if (isEmpty && key === "0" && state.separator) act = () => answer(NO_TAGS);
  else if (isEmpty && key === " " && state.separator && active >= 0 && !isOnControl) act = () => choose(options[active].name);
  else if (key === "Enter" && !isOnControl) act = acceptEntry;
  else if (key === "Escape") act = clearEntry;
  else if (["PageDown", "PageUp"].includes(key)) act = () => scrollRow(key === "PageDown" ? 1 : -1);
  else if (["ArrowDown", "ArrowUp"].includes(key) && options.length && !isOnControl) {
    event.preventDefault();
    active = key === "ArrowDown" ? (active + 1) % options.length : (Math.max(active, 0) || options.length) - 1;
    drawOptions();
  } else if (key.length === 1 && !(key === " " && isOnControl)) entry.focus();
  if (!act) return;
  event.preventDefault();
  // A key that is held down must not answer rows that nobody has read.
  if (!event.repeat) act();
}

function acceptEntry() {
  if (state.isNumbers && entry.value.trim()) answer(entry.value.trim());
  else if (state.separator && !entry.value.trim()) acceptTags();
  else if (active >= 0) choose(options[active].name);
}

const scrollRow = (pages) => $("row-cells").scrollBy(0, 0.8 * pages * $("row-cells").clientHeight);

function clearEntry() {
  entry.value = "";
  updateOptions();
}

onState(() => {
  if (!state.version) return;
  for (const row of confirmed.splice(0)) sent.delete(row);
  $("undo").disabled = !state.canUndo;
  $("options").hidden = state.isNumbers;
  $("accept").hidden = $("no-tags").hidden = !state.separator;
  const isAnsweredElsewhere = current && state.recent.includes(current.row);
  // The row on the screen keeps its order of classes, or a key could hit another than was meant.
  if (!current || isAnsweredElsewhere) showNext();
  else if (options.some(({ name, isNew }) => !isNew && !classNames().includes(name))) updateOptions();
  else if (!entry.value && options.length < Math.min(N_KEYS, state.isNumbers ? 0 : classNames().length)) {
    const added = classNames().filter((name) => !options.some((each) => each.name === name));
    options = [...options, ...added.map((name) => ({ name }))].slice(0, N_KEYS);
    drawPrompt();
    drawOptions();
  }
});

document.addEventListener("keydown", onKey);
entry.addEventListener("input", updateOptions);
$("undo").addEventListener("click", undo);
$("skip").addEventListener("click", skip);
$("accept").addEventListener("click", acceptTags);
$("no-tags").addEventListener("click", () => answer(NO_TAGS));
$("cant-tell").addEventListener("click", () => answer(null));
