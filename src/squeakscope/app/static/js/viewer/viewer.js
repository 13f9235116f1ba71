// The spectrogram with its axes, boxes and contours.

import { colourTable } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clock, khz } from "../lib/format.js";
import { clipped, drawAxes, plotArea } from "./axes.js";
import { boxColours, drawBoxes, rectangle } from "./boxes.js";
import { attachGestures } from "./gestures.js";
import { Surface } from "./surface.js";
import { projection, View } from "./view.js";

const USUAL_TOP_HZ = 125000;

export class Viewer {
  view = new View();
  tiles = null;
  /** "select", "draw" or "split". */
  tool = "select";
  /** The time from which the axis counts. */
  origin = 0;
  pointer = null;
  /** The box that is being dragged out. */
  sketch = null;
  /** Functions `(context, plot)` that draw between the spectrogram and the boxes. */
  layers = [];
  #replaced = null;
  #readout = h(".readout");
  #notice = h(".notice");

  /**
   * `editor` supplies `boxes()` and `isSelected(box)`. To allow editing it also has `select(boxes, {add})`,
   * `draw(box)`, `reshape(box, edges)` and `split(box, time)`.
   */
  constructor(editor, signal) {
    this.editor = { isSelected: () => false, ...editor };
    this.surface = new Surface("Spectrogram", (context) => this.#draw(context), signal);
    this.redraw = this.surface.redraw;
    this.element = this.surface.element;
    this.element.classList.add("viewer");
    this.element.append(this.#readout, this.#notice);
    this.view.addEventListener("change", this.redraw);
    attachGestures(this);
  }

  get plot() {
    return projection(this.view, plotArea(this.surface));
  }

  /** Show a recording's tiles, or for one without audio only its boxes and the reason. */
  load(tiles, { start = 0, end = tiles.audio.duration_s, reason = "" } = {}) {
    this.tiles?.removeEventListener("main", this.redraw);
    this.tiles = tiles;
    this.reason = reason;
    tiles?.addEventListener("main", this.redraw);
    const high = tiles ? tiles.audio.sample_rate / 2 : USUAL_TOP_HZ;
    const sameBand = high === this.view.limits.high;
    this.view.limits = { start, end, high };
    if (!sameBand) this.view.showBand(0, Math.min(high, USUAL_TOP_HZ));
    this.view.show(start, start + this.view.span);
  }

  visibleBoxes(margin = 0) {
    const [start, end] = [this.view.start - margin, this.view.end + margin];
    return this.editor.boxes().filter((box) => box.end_s >= start && box.start_s <= end);
  }

  setSketch(sketch, replaced = null) {
    [this.sketch, this.#replaced] = [sketch, replaced];
    this.redraw();
  }

  setPointer(pointer) {
    this.pointer = pointer;
    this.#readout.textContent = pointer
      ? `${clock(pointer.time - this.origin, 3)} · ${khz(pointer.hz)} kHz`
      : "";
    if (this.tool === "split") this.redraw();
  }

  #draw(context) {
    const { plot, tiles, sketch } = this;
    let complete = true;
    clipped(context, plot, () => {
      context.fillStyle = colourTable().background;
      context.fillRect(plot.left, plot.top, plot.width, plot.height);
      if (tiles) complete = tiles.draw(context, plot, "main");
      for (const layer of this.layers) layer(context, plot);
      const boxes = this.visibleBoxes().filter((box) => box !== this.#replaced);
      drawBoxes(context, plot, boxes, this.editor.isSelected, tiles?.source.channel);
      context.strokeStyle = context.fillStyle = boxColours().selected;
      context.lineWidth = 1;
      if (sketch) {
        const { left, right, top, bottom } = rectangle(plot, sketch);
        context.strokeRect(left, top, right - left, bottom - top);
      }
      if (this.tool === "split" && this.pointer)
        context.fillRect(plot.x(this.pointer.time), plot.top, 1, plot.height);
    });
    drawAxes(context, plot, this.origin);
    const rough = tiles?.rough ? "Rough picture: still reading the recording…" : "";
    this.#notice.textContent = tiles?.problem || this.reason || rough;
    const { canvas } = this.surface;
    canvas.ariaBusy = String(!complete);
    canvas.dataset.view = [plot.start - this.origin, plot.end - this.origin, plot.low, plot.high];
    if (complete && tiles) canvas.dispatchEvent(new Event("pictured", { bubbles: true }));
  }
}
