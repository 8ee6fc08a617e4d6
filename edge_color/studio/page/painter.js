// The frozen frame's viewport, and the brush on it. Positions are in the frame's own pixels.

import { $ } from "./dom.js";

const MAX_POINTS = 3000;
const MAX_ZOOM = 16;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const halfway = (one, other) => one.map((at, axis) => (at + other[axis]) / 2);

function middleOf(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return halfway([left, top], [right, bottom]);
}

export class Painter {
  #canvas = $("paint");
  #scene = { strokes: [] };
  #stroke; // the one being drawn
  #pointers = new Map();
  #pinched; // the frame's point between two fingers
  #zoom = 1;
  #place = [0, 0];

  // `begin` gives the brush for a new stroke, or nothing to forbid it. `finish` takes the stroke.
  constructor(begin, finish) {
    Object.assign(this, { begin, finish });
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => this.#pointerDown(event);
    canvas.onpointermove = (event) => this.#pointerMove(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      this.#pointers.delete(event.pointerId);
      this.#lift();
    };
    canvas.onblur = () => this.#lift();
    canvas.onpointerleave = () => ($("cursor").hidden = true);
    canvas.onkeydown = (event) => this.#press(event);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey) return; // a pinch on a touchpad comes as this
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 200), [event.clientX, event.clientY]);
    };
    new ResizeObserver(() => this.#fit()).observe($("editor"));
  }

  // The scene has a `frame`, its `strokes`, the `brush`, and `colorOf` for a class's name.
  show(scene) {
    const before = this.#scene;
    this.#scene = scene;
    $("sheet").hidden = !scene.frame;
    if (!scene.frame) return;
    if (scene.frame.key !== before.frame?.key) {
      this.#lift();
      const [width, height] = scene.frame.size;
      Object.assign(this.#canvas, { width, height });
      this.#place = [width / 2, height / 2];
      this.#fit();
    } else if (scene.version === before.version) return;
    this.#canvas.className = scene.brush.tool;
    this.#draw();
  }

  // The frame's point `anchor` ends up under `center`, which is in the window's pixels.
  zoomBy(factor, center = middleOf($("viewport")), anchor = this.#under(center)) {
    this.#zoom = Math.min(MAX_ZOOM, Math.max(1, this.#zoom * factor));
    this.#fit();
    $("viewport").scrollBy(...this.#under(center).map((now, axis) => (anchor[axis] - now) * this.#scale));
  }

  get #scale() {
    return this.#canvas.clientWidth / this.#canvas.width;
  }

  #fit() {
    const { width, height } = this.#canvas;
    const room = parseFloat(getComputedStyle($("viewport")).maxHeight);
    const scale = Math.min($("viewport").offsetWidth / width, room / height);
    const pixels = (length) => `${Math.floor(length * scale * this.#zoom)}px`;
    Object.assign($("sheet").style, { width: pixels(width), height: pixels(height) });
    $("viewport").style.height = `${Math.ceil(height * scale)}px`;
  }

  #under([x, y]) {
    const box = this.#canvas.getBoundingClientRect();
    return [(x - box.left) / this.#scale, (y - box.top) / this.#scale];
  }

  #pointerDown(event) {
    if (event.button) return;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    if (this.#pointers.size === 1) {
      this.#moveTo(this.#under([event.clientX, event.clientY]));
      this.#lower();
    } else {
      this.#stroke = undefined; // a second finger shows that the first began a pinch
      this.#pinched = this.#under(halfway(...this.#pointers.values()));
      this.#draw();
    }
  }

  #pointerMove(event) {
    const [last, now] = [this.#pointers.get(event.pointerId), [event.clientX, event.clientY]];
    const other = [...this.#pointers.values()].find((place) => place !== last);
    if (last) this.#pointers.set(event.pointerId, now);
    if (!last || this.#stroke) return this.#moveTo(this.#under(now));
    $("cursor").hidden = true;
    if (!other) return $("viewport").scrollBy(last[0] - now[0], last[1] - now[1]);
    const reach = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
    this.zoomBy(reach(now) / reach(last), halfway(now, other), this.#pinched);
  }

  #press(event) {
    if (event.key in ARROWS) {
      const step = (event.shiftKey ? 40 : 8) / this.#scale;
      const limits = this.#scene.frame.size;
      this.#moveTo(this.#place.map((at, axis) => Math.min(limits[axis], Math.max(0, at + step * ARROWS[event.key][axis]))));
      $("cursor").scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === " " || event.key === "Enter") {
      if (!event.repeat) this.#stroke ? this.#lift() : this.#lower();
    } else return;
    event.preventDefault();
  }

  #moveTo(place) {
    this.#place = place.map((at) => Math.round(at * 10) / 10);
    const [left, top] = place.map((at) => `${at * this.#scale}px`);
    const side = `${2 * this.#scene.brush.radius}px`;
    Object.assign($("cursor").style, { left, top, width: side, height: side });
    $("cursor").hidden = this.#scene.brush.tool === "move";
    if (!this.#stroke) return;
    if (this.#stroke.points.push(this.#place) >= MAX_POINTS) {
      this.#lift();
      this.#lower();
    }
    this.#draw();
  }

  #lower() {
    const brush = this.begin();
    if (!brush || brush.tool === "move") return;
    const name = brush.tool === "erase" ? null : brush.name;
    this.#stroke = { frame: this.#scene.frame.key, name, radius: brush.radius / this.#scale, points: [this.#place] };
    this.#draw();
  }

  #lift() {
    const stroke = this.#stroke;
    this.#stroke = undefined;
    if (stroke) this.finish(stroke);
  }

  #draw() {
    const pen = this.#canvas.getContext("2d");
    pen.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    pen.lineCap = pen.lineJoin = "round";
    for (const { name, radius, points } of [...this.#scene.strokes, this.#stroke].filter(Boolean)) {
      pen.globalCompositeOperation = name === null ? "destination-out" : "source-over";
      pen.strokeStyle = this.#scene.colorOf(name);
      pen.lineWidth = 2 * radius;
      pen.beginPath();
      pen.moveTo(points[0][0] + 0.01, points[0][1]); // a path of no length would draw nothing
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    }
  }
}
