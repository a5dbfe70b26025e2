// Adding, renaming and merging classes.

import { changeNow, onState, state } from "./api.js";
import { $, count, element } from "./dom.js";

let shown = "";

function drawClass({ name, labels }) {
  const input = element("input", { value: name, list: "class-names", maxlength: 200, dir: "auto", "aria-label": `Name of ${name}` });
  input.addEventListener("change", async () => {
    const to = input.value.trim();
    const isSaved = to && (await changeNow("rename", { name, to }, `${name} was not renamed.`));
    if (isSaved) $("new-class").focus();
    else input.value = name;
  });
  return element("li", {}, input, element("small", {}, count(labels, "label")));
}

onState(() => {
  if (!state.version) return;
  $("classes-tab").hidden = state.isNumbers;
  $("classes-undo").disabled = !state.canUndo;
  const classes = JSON.stringify(state.classes.map(({ name, labels }) => [name, labels]));
  if (classes === shown) return;
  shown = classes;
  const empty = element("li", { class: "note" }, "There are no classes yet. Add some here, or type them as you answer.");
  $("class-list").replaceChildren(...(state.classes.length ? state.classes.map(drawClass) : [empty]));
});

$("add-class").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await changeNow("add", { name: $("new-class").value.trim() }, "The class was not added.")) $("new-class").value = "";
});
$("classes-undo").addEventListener("click", () => changeNow("undo", {}, "Nothing was undone."));
