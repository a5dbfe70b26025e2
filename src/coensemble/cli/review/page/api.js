// Talking to the command: changes go one after another, and the state is fetched when it changes.

import { $, setText } from "./dom.js";

const POLL_MS = 400;
const listeners = [];
let changes = Promise.resolve();
let unconfirmed = 0;
let confirmed = 0;

export let state = null;

export const onState = (listener) => listeners.push(listener);

export function showProblem(text) {
  $("problem").hidden = !text;
  setText("problem", text);
}

function setOffline(isOffline) {
  $("offline").hidden = !isOffline;
  $("work").inert = isOffline;
  setText(
    "offline",
    isOffline
      ? "Not connected. Every answer that was shown as saved is in its file. If the command has stopped, see the terminal, run it again, and open the new address."
      : "",
  );
}

export async function call(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => null);
  // Another run on the same port has another token.
  const isGone = !response || response.status === 403;
  setOffline(isGone);
  if (isGone) throw new Error("The command cannot be reached.");
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

export async function refresh() {
  const next = await call(`state?known=${state?.version ?? ""}`).catch(() => ({}));
  // A state that was on its way while a change was confirmed would bring back the old rows.
  const isStale = next.version && next.version[0] < Math.max(confirmed, state?.version?.[0] ?? 0);
  if (isStale || !(next.version || next.loading)) return;
  state = next;
  for (const listener of listeners) listener(state);
}

// Resolves to whether the change was saved. If not, the page says so, starting with `failure`.
export function change(action, body, failure) {
  unconfirmed += 1;
  changes = changes.then(async () => {
    try {
      [confirmed] = (await call(action, body)).version;
      return true;
    } catch (error) {
      showProblem(`${failure} ${error.message}`);
      return false;
    } finally {
      unconfirmed -= 1;
    }
  });
  return changes;
}

// For a change whose result is to be seen before anything else happens.
export async function changeNow(action, body, failure) {
  showProblem("");
  const isSaved = await change(action, body, failure);
  await refresh();
  return isSaved;
}

export async function poll() {
  await refresh();
  setTimeout(poll, POLL_MS);
}

addEventListener("beforeunload", (event) => unconfirmed && event.preventDefault());
