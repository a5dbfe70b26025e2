// Building elements. Text goes in as text nodes only, so a cell can never become markup.

export const $ = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Lets a name such as card_payment_declined wrap between its words.
export const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);

// Setting the same text again would make a screen reader repeat it.
export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const count = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;

export const percent = (share) =>
  share >= 0.985 && share < 1 ? `${(100 * Math.min(share, 0.999)).toFixed(1)}%` : `${Math.round(100 * share)}%`;

export const amount = (value) =>
  value.toLocaleString("en", Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

export function setProgress(bar, { done, total }) {
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  return bar;
}
