// The server owns the state. This sends it edits in order, and keeps a copy of its latest answer.

import { tell } from "./dom.js";

const POLL_MS = 200;
const RETRY_MS = 1000;
const TIMEOUT_MS = 4000;
const TROUBLES = {
  stopped: "The command has stopped; this page will go on when you start it again.",
  lost: "The studio does not answer, so the network or the command is down; new strokes are kept until it is back.",
};

export let state;
export let trouble; // its kind and its text, while the state is out of date
const outbox = [];
let render, wake;

export function request(path, options) {
  return fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
}

// Resolves to whether the server accepted the edit. Until it answers, the edit is sent again.
export function send(name, args = {}) {
  const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const answer = new Promise((resolve) => outbox.push({ edit: { name, arguments: args, key }, resolve }));
  wake?.();
  render();
  return answer;
}

export const unanswered = () => outbox.map((each) => each.edit);
export const isSettled = () => !outbox.length && !state.busy && !trouble;

// Resolves once every edit so far has been sent and learned.
export async function settled() {
  while (!isSettled()) await new Promise((resolve) => setTimeout(resolve, 50));
}

// A control shows the server's value, unless the user is changing it or has just done so.
const changing = new Set();
addEventListener("input", (event) => changing.add(event.target), true);
for (const type of ["change", "focusout"]) addEventListener(type, (event) => changing.delete(event.target), true);
// A slider that is let go where it began sends no change event.
addEventListener("pointerup", ({ target }) => target.type === "range" && setTimeout(() => changing.delete(target)));

export function showValue(control, value) {
  if (changing.has(control) || outbox.length) return;
  if (control.type === "checkbox") control.checked = value;
  else if (control.value !== `${value}`) control.value = value;
}

function setTrouble(kind, text = TROUBLES[kind]) {
  trouble = kind && { kind, text };
}

async function exchange() {
  const [pending] = outbox;
  const query = `?version=${state?.version}`;
  const response = await (pending
    ? request(`edit${query}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(pending.edit) })
    : request(`state.json${query}`));
  if (response.ok) {
    const answer = await response.json();
    state = { ...answer, strokes: answer.strokes ?? state.strokes };
    setTrouble(state.live.state === "stopped" ? "stopped" : undefined);
  } else if (response.status === 401) {
    return setTrouble("locked", await response.text());
  } else if (pending && response.status < 502) {
    tell(await response.text());
  } else {
    throw new Error(response.statusText);
  }
  if (pending) outbox.shift().resolve(response.ok);
}

// Calls `draw` after every answer and every edit.
export async function connect(draw) {
  render = draw;
  for (;;) {
    await exchange().catch(() => setTrouble(trouble?.kind === "stopped" ? "stopped" : "lost"));
    render();
    if (outbox.length && !trouble) continue;
    await new Promise((resolve) => setTimeout((wake = resolve), trouble || document.hidden ? RETRY_MS : POLL_MS));
  }
}

addEventListener("beforeunload", (event) => outbox.length && trouble && event.preventDefault());
