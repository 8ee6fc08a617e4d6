// Drawing zones and lines on the live picture. Points are shares of its width and height.

import { send, state, trouble } from "./connection.js";
import { $, showList } from "./dom.js";

const NEAR_PIXELS = 10;
const FROM_KEYBOARD = { zone: [[0.25, 0.25], [0.75, 0.75]], line: [[0.5, 0], [0.5, 1]] };

const surface = $("surface");
let corners = []; // of a polygon that is being clicked out
let pressed, pointer;
let dragged; // a shape and the index of its corner

const kind = () => document.querySelector("[name=kind]:checked").value;
const round = (share) => Math.round(share * 1e4) / 1e4;

export function allShapes() {
  const { zones, lines } = state.settings;
  return [...zones.map((zone) => ({ ...zone, is_line: false })), ...lines.map((line) => ({ ...line, is_line: true }))];
}

// A config may give pixels, which is the case when any number exceeds 1.
function sharesOf({ points }) {
  const size = points.flat().some((number) => number > 1) ? state.live.size : [1, 1];
  return points.map((point) => point.map((number, axis) => round(number / size[axis])));
}

function under(event) {
  const box = surface.getBoundingClientRect();
  const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  return shares.map((share) => round(Math.min(1, Math.max(0, share))));
}

function isNear([x, y], [otherX, otherY]) {
  return Math.hypot((x - otherX) * surface.clientWidth, (y - otherY) * surface.clientHeight) < NEAR_PIXELS;
}

function handles() {
  return allShapes().flatMap((shape) => sharesOf(shape).map((point, index) => ({ shape, point, index })));
}

const moved = ({ shape, index }) => sharesOf(shape).map((point, at) => (at === index ? pointer : point));

function outline(points, isBox) {
  if (!isBox || points.length !== 2) return points;
  const [[left, top], [right, bottom]] = points;
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

// The server draws the finished shapes into the picture. This adds their handles, and the sketch.
export function showShapes() {
  if (!state?.live.size) return;
  let sketch = corners.length ? [...corners, pointer] : [];
  if (dragged) sketch = outline(moved(dragged), !dragged.shape.is_line);
  else if (pressed && !corners.length) sketch = outline([pressed, pointer], kind() !== "line");
  $("sketch").setAttribute("points", sketch.join(" "));
  const points = [...handles().map((handle) => handle.point), ...corners];
  showList($("handles"), points, () => document.createElement("i"), (dot, [x, y]) => {
    Object.assign(dot.style, { left: `${100 * x}%`, top: `${100 * y}%` });
  });
}

function add(points) {
  corners = [];
  send("add_shape", { kind: kind(), points });
}

function release() {
  const [first, last] = [corners[0], corners.at(-1)];
  if (dragged) {
    const { is_line, name } = dragged.shape;
    if (!isNear(pressed, pointer)) send("change_shape", { is_line, name, fields: { points: moved(dragged) } });
  } else if (!first) {
    if (isNear(pressed, pointer)) corners = [pointer];
    else add([pressed, pointer]);
  } else if (isNear(pointer, first) || isNear(pointer, last)) {
    if (corners.length > 1) add(corners);
    else corners = [];
  } else if (kind() === "line") add([first, pointer]);
  else corners.push(pointer);
}

surface.onpointerdown = (event) => {
  if (!event.isPrimary || event.button || trouble || !state?.live.size) return;
  surface.setPointerCapture(event.pointerId);
  pressed = pointer = under(event);
  dragged = corners.length ? undefined : handles().find((handle) => isNear(handle.point, pressed));
};
surface.onpointermove = (event) => {
  pointer = under(event);
  showShapes();
};
surface.onpointerup = surface.onpointercancel = (event) => {
  if (pressed && event.type === "pointerup") release();
  pressed = dragged = undefined;
  showShapes();
};
surface.onkeydown = ({ key }) => {
  if (key === "Enter" && !trouble) add(corners.length > 1 ? corners : FROM_KEYBOARD[kind() === "line" ? "line" : "zone"]);
  if (key === "Escape") corners = [];
  showShapes();
};
$("kinds").onchange = () => (corners = []);
