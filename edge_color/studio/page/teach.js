// Teach mode: the frozen frames, the classes and the brush.

import { isSettled, request, send, settled, showValue, state, trouble, unanswered } from "./connection.js";
import { $, css, download, showButtons, showTexts } from "./dom.js";
import { Painter } from "./painter.js";
import { StillPicture } from "./pictures.js";

const BACKGROUND_COLOR = "#20242c";

const frozen = new StillPicture($("frozen"), showTeaching);
const tint = new StillPicture($("tint"), showTeaching);
const painter = new Painter(beginStroke, (stroke) => send("paint", { stroke }));
let renaming; // the class that the name box renames, if it is not adding one

// The server's brush and strokes, as they will be once it has the edits that are on their way.
function expected() {
  const [brush, strokes] = [{ ...state.brush }, [...state.strokes]];
  for (const { name, arguments: given } of unanswered()) {
    if (name === "set_brush") Object.assign(brush, given);
    if (name === "add_class") Object.assign(brush, given, { tool: "brush" });
    if (name === "rename_class" && given.name === brush.name) brush.name = given.new_name;
    if (name === "paint") strokes.push(given.stroke);
  }
  return { brush, strokes: strokes.filter((stroke) => stroke.frame === brush.frame) };
}

function colorOf(name) {
  const found = state.brushes.find((each) => each.name === name);
  return !found ? "white" : found.background ? BACKGROUND_COLOR : css(found.color);
}

// A name that was typed but not entered is meant for this stroke.
function beginStroke() {
  if (trouble && trouble.kind !== "lost") return;
  if (!$("name").reportValidity()) return;
  enterName();
  return expected().brush;
}

function showFrame(brush, strokes) {
  const frame = state.frames.find((each) => each.key === brush.frame);
  document.body.classList.toggle("frozen", Boolean(frame));
  const path = `frames/${frame?.key}`;
  if (frame) {
    frozen.show(`${path}.jpg`);
    tint.show(`${path}/tint.png?${state.tint}`);
  }
  $("tint").hidden = !tint.shown?.startsWith(path) || !$("tinted").checked;
  // Nothing can be painted until the picture under the brush is the one that will be sampled.
  const version = [state.version, state.tint, unanswered().length].join();
  painter.show({ frame: frozen.shown === `${path}.jpg` ? frame : undefined, strokes, brush, colorOf, version });
  const frames = state.frames.map((each, index) => ({ ...each, name: `${index + 1}`, title: each.name, chosen: each === frame }));
  showButtons($("frames"), frames, (item) => send("set_brush", { frame: item.key }));
  showTexts({ "frame-name": frame?.name ?? "" });
}

function progress() {
  const { name, saved } = state.files.palette;
  if (trouble) return "";
  if (!isSettled()) return state.frames.length ? "Learning…" : "";
  return saved ? `Saved to ${name}` : state.changed ? "Not saved" : "";
}

export function showTeaching() {
  const { brush, strokes } = expected();
  showFrame(brush, strokes);
  const brushes = state.brushes.map(({ name }) => ({ name, swatch: colorOf(name), chosen: name === brush.name }));
  showButtons($("brushes"), brushes, ({ name }) => send("set_brush", { name, tool: "brush" }));
  for (const button of $("tools").querySelectorAll("[value]")) button.setAttribute("aria-pressed", button.value === brush.tool);
  showValue($("radius"), brush.radius);
  showValue($("margin"), Math.round(state.margin * 100));
  if (renaming !== brush.name) renaming = undefined;
  $("rename").setAttribute("aria-pressed", Boolean(renaming));
  $("rename").disabled = state.brushes.some((each) => each.name === brush.name && each.background);
  $("undo").disabled = !state.can_undo;
  $("redo").disabled = !state.can_redo;
  $("save").disabled = $("download").disabled = !state.taught && isSettled();
  $("save").hidden = !state.files.writable;
  showTexts({
    "enter-name": renaming ? "OK" : state.unnamed ? "Name it" : "Add",
    "radius-value": `${2 * $("radius").value} px`,
    "margin-value": `${$("margin").value}%`,
    progress: progress(),
  });
}

function showNameCheck(fault, hint = fault) {
  $("name").setCustomValidity(fault);
  showTexts({ "name-check": hint });
}

async function checkName() {
  const typed = $("name").value;
  showNameCheck("");
  if (!typed.trim()) return;
  const response = await request(`spelling.json?${new URLSearchParams({ of: typed })}`);
  const answer = await (response.ok ? response.json() : response.text());
  if (typed !== $("name").value) return;
  if (!response.ok) showNameCheck(answer);
  else if (answer.exists && answer.name !== renaming) {
    const hint = `There is already a class “${answer.name}”.`;
    showNameCheck(renaming ? hint : "", hint);
  }
}

function setName(text) {
  $("name").value = text;
  showNameCheck("");
}

function enterName() {
  const [name, old] = [$("name").value.trim(), renaming];
  if (!name) return;
  setName("");
  renaming = undefined;
  send(...(old ? ["rename_class", { name: old, new_name: name }] : ["add_class", { name }]));
}

$("name").oninput = () => checkName().catch(() => showNameCheck("")); // the server checks it again when entered
$("naming").onsubmit = (event) => {
  event.preventDefault();
  enterName();
};
$("rename").onclick = () => {
  renaming = renaming ? undefined : expected().brush.name;
  setName(renaming ?? "");
  if (renaming) $("name").select();
  showTeaching();
};
$("remove").onclick = () => send("remove_class", { name: expected().brush.name });
for (const name of ["freeze", "undo", "redo"]) $(name).onclick = () => send(name);
for (const button of $("tools").querySelectorAll("[value]")) button.onclick = () => send("set_brush", { tool: button.value });
$("zoom-in").onclick = () => painter.zoomBy(2);
$("zoom-out").onclick = () => painter.zoomBy(0.5);
$("radius").oninput = $("margin").oninput = $("tinted").oninput = showTeaching;
$("radius").onchange = () => send("set_brush", { radius: $("radius").valueAsNumber });
$("margin").onchange = () => send("set_margin", { margin: $("margin").value / 100 });
$("save").onclick = () => settled().then(() => send("save_palette"));
$("download").onclick = () => settled().then(() => state.taught && download("palette.json"));
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  const isTyping = event.target === $("name") && $("name").value;
  if (!["z", "y"].includes(key) || isTyping || trouble || document.body.dataset.mode !== "teach") return;
  event.preventDefault(); // or the browser would also undo the typing in the name box
  send(key === "y" || event.shiftKey ? "redo" : "undo");
});
