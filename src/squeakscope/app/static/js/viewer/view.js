// The stretch of time and band of frequencies that is shown.

import { clamp } from "../lib/dom.js";

const SHORTEST_S = 0.005;
const NARROWEST_HZ = 2000;

export class View extends EventTarget {
  start = 0;
  end = 1;
  low = 0;
  high = 125000;
  /** The view never leaves these. */
  limits = { start: 0, end: 1, high: 125000 };

  /** The time that keys and buttons zoom about. */
  anchor = () => this.middle;

  get span() {
    return this.end - this.start;
  }

  get middle() {
    return (this.start + this.end) / 2;
  }

  show(start, end) {
    const { limits } = this;
    const span = Math.min(Math.max(end - start, SHORTEST_S), limits.end - limits.start);
    this.start = clamp((start + end - span) / 2, limits.start, limits.end - span);
    this.end = this.start + span;
    this.dispatchEvent(new Event("change"));
  }

  showBand(low, high) {
    const span = Math.min(Math.max(high - low, NARROWEST_HZ), this.limits.high);
    this.low = clamp((low + high - span) / 2, 0, this.limits.high - span);
    this.high = this.low + span;
    this.dispatchEvent(new Event("change"));
  }

  centre(time, span = this.span) {
    this.show(time - span / 2, time + span / 2);
  }

  pan(fraction) {
    this.centre(this.middle + fraction * this.span);
  }

  /** Multiply the span, holding one time still. */
  zoom(factor, time = this.anchor()) {
    const allowed = Math.max(factor, SHORTEST_S / this.span);
    this.show(time + (this.start - time) * allowed, time + (this.end - time) * allowed);
  }

  zoomBand(factor, hz) {
    const allowed = Math.max(factor, NARROWEST_HZ / (this.high - this.low));
    this.showBand(hz + (this.low - hz) * allowed, hz + (this.high - hz) * allowed);
  }

  showAll() {
    this.show(this.limits.start, this.limits.end);
    this.showBand(0, this.limits.high);
  }
}

/** Converts between a view's seconds and hertz and the pixels of a rectangle. */
export function projection({ start, end, low, high }, { left, top, width, height }) {
  return {
    ...{ start, end, low, high, left, top, width, height },
    x: (time) => left + ((time - start) / (end - start)) * width,
    y: (hz) => top + ((high - hz) / (high - low)) * height,
    time: (x) => start + ((x - left) / width) * (end - start),
    hz: (y) => high - ((y - top) / height) * (high - low),
  };
}
