// The whole recording in a strip, with a mark for each call and a frame round the part in view.

import { colourTable } from "../lib/colours.js";
import { clipped, MARGIN } from "./axes.js";
import { boxColours, drawMarks } from "./boxes.js";
import { Surface } from "./surface.js";
import { projection } from "./view.js";

export class Overview {
  #viewer;
  #tiles = null;

  constructor(viewer, signal) {
    this.#viewer = viewer;
    this.surface = new Surface("Overview of the recording", (context) => this.#draw(context), signal);
    this.element = this.surface.element;
    this.element.classList.add("overview");
    viewer.view.addEventListener("change", this.surface.redraw);
    const go = (event) => viewer.view.centre(this.#plot.time(event.offsetX));
    this.surface.canvas.addEventListener("pointerdown", (event) => {
      go(event);
      this.surface.drag(event, go);
    });
  }

  get #plot() {
    const { limits } = this.#viewer.view;
    const { width, height } = this.surface;
    return projection(
      { ...limits, low: 0, high: Math.min(limits.high, 125000) },
      { left: MARGIN.left, top: 0, width: width - MARGIN.left - MARGIN.right, height },
    );
  }

  #draw(context) {
    const { tiles, view, editor } = this.#viewer;
    const plot = this.#plot;
    if (tiles !== this.#tiles) {
      this.#tiles?.removeEventListener("change", this.surface.redraw);
      tiles?.addEventListener("change", this.surface.redraw);
      this.#tiles = tiles;
    }
    clipped(context, plot, () => {
      context.fillStyle = colourTable().background;
      context.fillRect(plot.left, 0, plot.width, plot.height);
      tiles?.draw(context, plot, "overview");
      drawMarks(context, plot, editor.boxes(), plot.height - 5, 5);
      const width = Math.max(plot.x(view.end) - plot.x(view.start), 3);
      const left = plot.x(view.middle) - width / 2;
      context.fillStyle = context.strokeStyle = boxColours().selected;
      context.lineWidth = 1.5;
      context.strokeRect(left, 1, width, plot.height - 2);
      context.globalAlpha = 0.18;
      context.fillRect(left, 0, width, plot.height);
    });
  }
}
