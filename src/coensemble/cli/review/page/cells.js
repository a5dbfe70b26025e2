// The cells of a row, in full or as a preview.

import { breakable, element } from "./dom.js";

export const pictureAddress = (row, cell) => `pictures/${row.row}/${cell.column}`;

const picture = (row, cell) =>
  element("img", { src: pictureAddress(row, cell), alt: `Picture: ${cell.text}` });

const isLong = (cell) => cell.kind === "text" || cell.text.length > 60;

export function fullCells(row) {
  const isLarge = (cell) => cell.text && (cell.kind === "picture" || isLong(cell));
  const large = row.cells.filter(isLarge).map((cell) =>
    element(
      "div",
      { class: cell.text.length > 400 ? "large essay" : "large" },
      row.cells.length > 1 && element("small", { dir: "auto" }, cell.name),
      cell.kind === "picture" ? picture(row, cell) : element("p", { dir: "auto" }, cell.text),
    ),
  );
  const small = row.cells
    .filter((cell) => !isLarge(cell))
    .map((cell) =>
      element("div", {}, element("dt", { dir: "auto" }, breakable(cell.name)), element("dd", { dir: "auto" }, cell.text || "–")),
    );
  return small.length ? [...large, element("dl", {}, small)] : large;
}

export const previewCells = (row) =>
  element(
    "div",
    { class: "preview" },
    row.cells
      .filter((cell) => cell.text)
      .map((cell) =>
        cell.kind === "picture"
          ? picture(row, cell)
          : element("bdi", {}, !isLong(cell) && row.cells.length > 1 && element("small", {}, `${cell.name} `), cell.text),
      ),
  );

export const similarRows = (row) =>
  element(
    "ul",
    { class: "similar" },
    row.similar.map((other) =>
      element("li", {}, element("bdi", { class: "tag" }, other.label ?? "can’t tell"), previewCells(other)),
    ),
  );
