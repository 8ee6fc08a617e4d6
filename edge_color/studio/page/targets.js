// Targets mode: zones, counting lines and target filters, and what they find.

import { isSettled, send, settled, showValue, state, trouble } from "./connection.js";
import { $, download, fromTemplate, showList, showText, showTexts } from "./dom.js";
import { allShapes, showShapes } from "./shapes.js";

const filters = $("filters").querySelectorAll("input");
const listed = (values, describe) => Object.entries(values ?? {}).map(([name, value]) => describe(name, value));

function findings({ name, is_line, ignore }) {
  if (ignore) return "Ignored";
  if (trouble) return "";
  const crossings = (directions) => listed(directions, (way, count) => `${count} ${way}`).join(", ");
  const parts = is_line
    ? listed(state.live.counts?.[name], (each, directions) => `${each}: ${crossings(directions)}`)
    : listed(state.live.zone_cover?.[name], (each, share) => `${each} covers ${(100 * share).toFixed(1)}%`);
  return parts.join("; ") || (is_line ? "Nothing has crossed" : "Searched");
}

function parsePoints(text) {
  const numbers = text.split(/[\s,]+/).filter(Boolean);
  return numbers.flatMap((number, index) => (index % 2 ? [] : [[number, numbers[index + 1]]]));
}

function showShape(row, shape) {
  const [name, points] = row.querySelectorAll("input");
  const change = (fields) => send("change_shape", { is_line: shape.is_line, name: shape.name, fields });
  showValue(name, shape.name);
  showValue(points, shape.points.join(" "));
  showText(row.querySelector("output"), findings(shape));
  name.onchange = () => change({ name: name.value.trim() });
  points.onchange = () => change({ points: parsePoints(points.value) });
  row.querySelector("button").onclick = () => change(null);
}

function showTarget(row, { id, name, center, area, aspect, fill, roundness }) {
  const cells = [id, name, center.map(Math.round).join(", "), area, ...[aspect, fill, roundness].map((n) => n.toFixed(2))];
  cells.forEach((text, index) => showText(row.cells[index] ?? row.insertCell(), text));
}

export function showTargets() {
  const { writable, palette, config } = state.files;
  showShapes();
  showList($("shapes"), allShapes(), fromTemplate("shape"), showShape);
  showList($("target-rows"), (!trouble && state.live.targets) || [], () => document.createElement("tr"), showTarget);
  for (const input of filters) showValue(input, state.settings.targets[input.name] ?? "");
  $("reset-counts").hidden = !state.settings.lines.length;
  $("save-config").hidden = !writable;
  const isSaved = isSettled() && config.saved && (palette.saved || !state.changed);
  const reminder = state.changed ? `It needs ${palette.name} too; download that under Teach.` : "";
  showTexts({ "config-progress": isSaved ? `Saved to ${config.name}` : writable ? "" : reminder });
}

for (const input of filters) {
  input.onchange = () => {
    if (!input.reportValidity()) return;
    const value = input.type === "checkbox" ? input.checked : input.value ? input.valueAsNumber : null;
    send("set_filter", { name: input.name, value });
  };
}
$("reset-counts").onclick = () => send("reset_counts");
$("save-config").onclick = () => settled().then(() => send("save_config"));
$("download-config").onclick = () => settled().then(() => download("config.toml"));
