// The call map's plot: a point for each call, to click, lasso, pan and zoom.

import { clamp } from "../lib/dom.js";
import { Surface } from "../viewer/surface.js";

const MARGIN = 24;
const REACH = 12;

export class Scatter {
  /** Each has `call_id`, `x`, `y` and `colour`. */
  points = [];
  #bounds = { left: 0, bottom: 0, width: 1, height: 1 };
  #zoom = { scale: 1, x: 0, y: 0 };
  #lasso = [];

  constructor(selection, signal) {
    this.selection = selection;
    this.surface = new Surface("Call map", (context) => this.#draw(context), signal);
    const { canvas } = this.surface;
    selection.addEventListener("change", this.surface.redraw);
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener(
      "pointermove",
      (event) => (canvas.style.cursor = this.#nearest(event) ? "pointer" : "crosshair"),
    );
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  setPoints(points) {
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, bottom] = [Math.min(...xs), Math.min(...ys)];
    this.#bounds = {
      left,
      bottom,
      width: Math.max(...xs) - left || 1,
      height: Math.max(...ys) - bottom || 1,
    };
    this.points = points;
    this.surface.redraw();
  }

  #place({ x, y }) {
    const [bounds, zoom, { width, height }] = [this.#bounds, this.#zoom, this.surface];
    return [
      zoom.x + zoom.scale * (MARGIN + ((x - bounds.left) / bounds.width) * (width - 2 * MARGIN)),
      zoom.y + zoom.scale * (MARGIN + (1 - (y - bounds.bottom) / bounds.height) * (height - 2 * MARGIN)),
    ];
  }

  #nearest({ offsetX, offsetY }) {
    let [best, least] = [null, REACH];
    for (const point of this.points) {
      const [x, y] = this.#place(point);
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [best, least] = [point, distance];
    }
    return best;
  }

  #wheel(event) {
    event.preventDefault();
    const { scale, x, y } = this.#zoom;
    const wanted = clamp(scale * Math.exp(-clamp(event.deltaY, -200, 200) * 0.003), 1, 40);
    const keep = (pointer, shift, size) =>
      clamp(pointer - ((pointer - shift) * wanted) / scale, size * (1 - wanted), 0);
    this.#zoom = {
      scale: wanted,
      x: keep(event.offsetX, x, this.surface.width),
      y: keep(event.offsetY, y, this.surface.height),
    };
    this.surface.redraw();
  }

  #press(start) {
    this.#lasso = [[start.offsetX, start.offsetY]];
    const move = ({ offsetX, offsetY }) => {
      this.#lasso.push([offsetX, offsetY]);
      this.surface.redraw();
    };
    const end = (event) => {
      const dragged = this.#lasso.some(([x, y]) => Math.hypot(x - start.offsetX, y - start.offsetY) > 5);
      const [context, outline] = [new OffscreenCanvas(1, 1).getContext("2d"), this.#outline()];
      const chosen = dragged
        ? this.points.filter((point) => context.isPointInPath(outline, ...this.#place(point)))
        : [this.#nearest(event)].filter(Boolean);
      this.#lasso = [];
      this.selection.set(chosen, { add: event.ctrlKey || event.metaKey || event.shiftKey });
    };
    this.surface.drag(start, move, end, () => (this.#lasso = []));
  }

  #outline() {
    const path = new Path2D();
    for (const [x, y] of this.#lasso) path.lineTo(x, y);
    path.closePath();
    return path;
  }

  #draw(context) {
    const radius = clamp(110 / Math.sqrt(this.points.length), 2, 5) * this.#zoom.scale ** 0.3;
    const selected = this.selection.among(this.points);
    const dot = (point, size) => {
      context.fillStyle = point.colour;
      context.beginPath();
      context.arc(...this.#place(point), size, 0, 2 * Math.PI);
      context.fill();
    };
    context.globalAlpha = selected.length > 1 ? 0.3 : 0.8;
    for (const point of this.points) dot(point, radius);
    Object.assign(context, {
      globalAlpha: 1,
      strokeStyle: "#18222d",
      lineWidth: selected.length > 1 ? 1 : 2,
    });
    for (const point of selected) {
      dot(point, selected.length > 1 ? radius : radius + 3);
      context.stroke();
    }
    context.setLineDash([5, 4]);
    context.lineWidth = 1;
    context.stroke(this.#outline());
    context.setLineDash([]);
  }
}
