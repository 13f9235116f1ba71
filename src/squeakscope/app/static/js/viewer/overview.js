// The whole recording in a strip, with a mark for each call and a frame round the part in view.

import { colourTable } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clipped, MARGIN } from "./axes.js";
import { drawMarks } from "./boxes.js";
import { Surface } from "./surface.js";
import { projection } from "./view.js";

const MARKS_DELAY_MS = 400;

export class Overview {
  #viewer;
  #tiles = null;
  #limits = null;
  #timer = 0;
  // An element of its own, so that stepping through calls does not redraw the strip.
  #frame = h(".frame");

  constructor(viewer, signal) {
    this.#viewer = viewer;
    this.surface = new Surface("Overview of the recording", (context) => this.#draw(context), signal);
    this.element = this.surface.element;
    this.element.classList.add("overview");
    this.element.append(this.#frame);
    viewer.view.addEventListener("change", () => this.#follow());
    const go = (event) => viewer.view.centre(this.#plot.time(event.offsetX));
    this.surface.canvas.addEventListener("pointerdown", (event) => {
      go(event);
      this.surface.drag(event, go);
    });
  }

  /** Redraw the marks soon, once for a whole burst of edits. */
  callsChanged = () => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.surface.redraw, MARKS_DELAY_MS);
  };

  get #plot() {
    const { limits } = this.#viewer.view;
    const { width, height } = this.surface;
    return projection(
      { ...limits, low: 0, high: Math.min(limits.high, 125000) },
      { left: MARGIN.left, top: 0, width: width - MARGIN.left - MARGIN.right, height },
    );
  }

  #follow() {
    const [{ view, tiles }, plot] = [this.#viewer, this.#plot];
    const width = Math.max(plot.x(view.end) - plot.x(view.start), 4);
    Object.assign(this.#frame.style, {
      width: `${width}px`,
      translate: `${plot.x(view.middle) - width / 2}px`,
    });
    if (view.limits === this.#limits) return;
    this.#tiles?.removeEventListener("overview", this.surface.redraw);
    tiles?.addEventListener("overview", this.surface.redraw);
    [this.#tiles, this.#limits] = [tiles, view.limits];
    this.surface.redraw();
  }

  #draw(context) {
    const plot = this.#plot;
    this.#follow();
    this.#frame.classList.toggle("on-light", Boolean(colourTable().light));
    clipped(context, plot, () => {
      context.fillStyle = colourTable().background;
      context.fillRect(plot.left, 0, plot.width, plot.height);
      this.#tiles?.draw(context, plot, "overview");
      drawMarks(context, plot, this.#viewer.editor.boxes(), plot.height - 5, 5);
    });
  }
}
