// What every mode shows of the running loop: its figures, the player, the classes, order and light.

import { send, showValue, state, trouble, unanswered } from "./connection.js";
import { $, showButtons, showTexts } from "./dom.js";

const ORDER_REASONS = {
  stated: "The order was stated, and is not checked.",
  assumed: "Nothing in the picture has shown the order yet.",
  confirmed: "The picture agrees with the order that was assumed.",
  corrected: "The frames arrive with swapped channels, and are put right.",
  suspect: "The order is kept, since the picture leaves doubt. If the colours look wrong, choose one below.",
};

const isFlowing = () => !trouble && ["live", "playing", "paused"].includes(state.live.state);

function found({ classes, found }) {
  if (!isFlowing()) return "";
  if (!classes.some((each) => each.chosen)) return "no class chosen";
  return Object.entries(found).map(([name, count]) => `${count} ${name}`).join(", ") || "nothing found";
}

export function describeLight({ status, summary }) {
  const hasNoScene = status === "fixed" && state.settings.light !== "fixed";
  return hasNoScene ? "The light can be followed once a palette is taught on pictures." : `The light is ${summary}.`;
}

function showFigures(live) {
  const isMoving = isFlowing() && live.state !== "paused" && !live.picture;
  showTexts({
    state: trouble ? { stopped: "stopped", lost: "no answer", locked: "locked" }[trouble.kind] : live.state,
    fps: isMoving ? `${live.fps.toFixed(1)} fps` : "–",
    latency: isFlowing() ? `${live.latency_ms.toFixed(1)} ms` : "–",
    dropped: trouble ? "–" : live.dropped,
    source: live.source,
    found: found(live),
    order: (isFlowing() && live.order_state.summary) || "–",
    "order-reason": (isFlowing() && ORDER_REASONS[live.order_state.status]) || "",
    light: isFlowing() ? describeLight(live.light) : "",
  });
  document.body.classList.toggle("flowing", isFlowing());
  if (live.size) document.body.style.setProperty("--aspect", live.size[0] / live.size[1]);
}

function showPlayer({ player, state: playing, picture }) {
  $("player").hidden = !player || player.length === 1;
  if (!player) return showTexts({ position: picture ?? "" });
  $("seek").hidden = $("go-to").hidden = !player.length;
  $("seek").max = $("go-to").max = player.length;
  for (const id of ["seek", "go-to"]) {
    if (document.activeElement !== $("go-to") || playing === "paused") showValue($(id), player.position + 1);
  }
  const place = player.length ? `${player.position + 1} of ${player.length}` : `${player.position + 1}`;
  showTexts({ pause: playing === "paused" ? "Play" : "Pause", position: picture ? `${picture}, ${place}` : place });
}

function showClasses({ classes }) {
  const asked = unanswered().filter((edit) => edit.name === "choose_class").map((edit) => edit.arguments);
  const isChosen = (name) => asked.findLast((each) => each.name === name)?.chosen ?? state.chosen.includes(name);
  const items = classes.map((each) => ({ ...each, chosen: isChosen(each.name) }));
  showButtons($("classes"), items, ({ name, chosen }) => send("choose_class", { name, chosen: !chosen }));
  $("choose-hint").hidden = items.some((item) => item.chosen);
}

export function showWatching() {
  showFigures(state.live);
  showPlayer(state.live);
  showClasses(state.live);
  for (const select of document.querySelectorAll("select")) showValue(select, state.settings[select.name]);
}

for (const select of document.querySelectorAll("select")) {
  select.onchange = () => send("set_mode", { name: select.name, value: select.value });
}
$("pause").onclick = () => send("set_paused", { paused: state.live.state !== "paused" });
$("back").onclick = () => send("step", { frames: -1 });
$("forward").onclick = () => send("step", { frames: 1 });

function seek({ target }) {
  if (!target.value) return;
  const position = Math.round(target.value) - 1;
  send("set_paused", { paused: true });
  send("seek", { position });
}
$("seek").onchange = $("go-to").onchange = seek;
$("seek").oninput = (event) => unanswered().length || seek(event);
