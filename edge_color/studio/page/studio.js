// The page: its modes and notices. It draws the server's state, and keeps none of its own.

import { connect, send, state, trouble } from "./connection.js";
import { $, showTexts } from "./dom.js";
import { playLive } from "./pictures.js";
import { showTargets } from "./targets.js";
import { showTeaching } from "./teach.js";
import { describeLight, showWatching } from "./watch.js";

const MODES = ["watch", "teach", "targets"];
const MAX_SKIPPED = 3;
const NOTICES = {
  stalled: "The source has stopped sending frames; the picture will go on when it does.",
  reconnecting: "The source has stopped sending frames, and is being reconnected.",
  waiting: "No frame has arrived from the source yet.",
};

const mode = () => MODES.find((name) => location.hash === `#${name}`) ?? "watch";

function warnings({ warnings, live: { skipped, light, order_state: order } }) {
  const more = skipped.length - MAX_SKIPPED;
  return [
    ...skipped.slice(0, MAX_SKIPPED),
    more > 0 && `${more} more cannot be read; the terminal names them.`,
    light?.status === "too far" && describeLight(light),
    order?.status === "suspect" && mode() !== "watch" && "The colours look swapped; check the channel order under Watch.",
    ...warnings,
  ].filter(Boolean);
}

function showDraft(draft) {
  $("draft").hidden = !draft;
  if (!draft) return;
  const time = new Date(1000 * draft.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  showTexts({ "draft-text": `Work from ${time} was not saved: ${draft.holds.join(", ") || "target filters"}.` });
}

function render() {
  document.body.dataset.mode = mode();
  for (const link of document.querySelectorAll("nav a")) link.setAttribute("aria-current", link.hash === `#${mode()}`);
  $("controls").disabled = Boolean(trouble || !state);
  showTexts({ notice: trouble?.text ?? NOTICES[state?.live.state] ?? "" });
  if (!state) return;
  showTexts({ warnings: trouble ? "" : warnings(state).join("\n") });
  showDraft(state.draft);
  showWatching();
  if (mode() === "teach") showTeaching();
  if (mode() === "targets") showTargets();
}

for (const name of ["resume", "discard"]) $(name).onclick = () => send(name, { draft: state.draft.name });
history.replaceState(null, "", location.pathname + location.hash); // the token is in a cookie now
addEventListener("hashchange", render);
render();
connect(render);
playLive($("result-picture"), () => (mode() === "targets" ? "overlay" : "stream"));
playLive($("original-picture"), () => mode() === "watch" && "original");
