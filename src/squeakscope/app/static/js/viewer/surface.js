// A canvas that fills its box at the screen's resolution, and redraws at most once a frame.

import { h } from "../lib/dom.js";
import { preferenceEvents } from "../lib/preferences.js";

export const FONT = getComputedStyle(document.documentElement).fontFamily;

export class Surface {
  width = 0;
  height = 0;
  #draw;
  #frame = 0;

  /** `draw(context)` works in CSS pixels. Everything stops when `signal` aborts. */
  constructor(name, draw, signal) {
    this.canvas = h("canvas", { role: "img", "aria-label": name });
    this.element = h(".surface", this.canvas);
    this.#draw = draw;
    const observer = new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      this.canvas.width = Math.round(this.width * devicePixelRatio);
      this.canvas.height = Math.round(this.height * devicePixelRatio);
      this.#paint();
    });
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    preferenceEvents.addEventListener("change", this.redraw, { signal });
  }

  redraw = () => {
    this.#frame ||= requestAnimationFrame(() => this.#paint());
  };

  #paint() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.width || !this.height || !this.canvas.isConnected) return;
    const context = this.canvas.getContext("2d", { alpha: false });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.fillStyle = "#fff";
    context.fillRect(0, 0, this.width + 1, this.height + 1);
    context.font = `11px ${FONT}`;
    this.#draw(context);
  }

  /** Follow the pointer from a press until its release. `end` is not called if the drag is cancelled. */
  drag(press, move, end, cancel) {
    const done = new AbortController();
    const options = { signal: done.signal };
    const finish = (handler) => (event) => {
      done.abort();
      handler?.(event);
    };
    this.canvas.setPointerCapture(press.pointerId);
    this.canvas.addEventListener("pointermove", move, options);
    this.canvas.addEventListener("pointerup", finish(end), options);
    this.canvas.addEventListener("pointercancel", finish(cancel), options);
  }
}
