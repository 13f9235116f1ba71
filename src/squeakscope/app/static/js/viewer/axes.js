// The time and frequency axes around a plot.

import { clock, fixed } from "../lib/format.js";

export const MARGIN = { left: 44, right: 12, top: 8, bottom: 22 };
export const AXIS_COLOUR = "#5b6876";

const LONG_STEPS_S = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

/** The part of a surface that is left for the picture. */
export const plotArea = ({ width, height }) => ({
  left: MARGIN.left,
  top: MARGIN.top,
  width: Math.max(width - MARGIN.left - MARGIN.right, 1),
  height: Math.max(height - MARGIN.top - MARGIN.bottom, 1),
});

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * decade).find((step) => step >= least);
}

function* ticks(from, to, step) {
  for (let index = Math.ceil(from / step - 1e-9); index * step <= to + 1e-9; index++)
    yield Math.max(index * step, 0);
}

/** Times are counted from `origin`, which hides where in its recording a blind window lies. */
export function drawAxes(context, plot, origin = 0) {
  const { left, top, width, height } = plot;
  context.fillStyle = AXIS_COLOUR;

  const least = ((plot.end - plot.start) * 90) / width;
  const step = least > 10 ? (LONG_STEPS_S.find((long) => long >= least) ?? least) : roundStep(least);
  const digits = Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0);
  Object.assign(context, { textAlign: "center", textBaseline: "top" });
  for (const time of ticks(plot.start - origin, plot.end - origin, step)) {
    const x = plot.x(time + origin);
    const text = plot.end - origin < 60 ? `${fixed(time, digits)} s` : clock(time, digits);
    const half = context.measureText(text).width / 2;
    context.fillRect(Math.round(x), top + height, 1, 4);
    context.fillText(text, Math.min(x, left + width + MARGIN.right - half), top + height + 7);
  }

  const stepHz = roundStep(((plot.high - plot.low) * 30) / height);
  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  for (const hz of ticks(plot.low, plot.high, stepHz)) {
    context.fillRect(left - 4, Math.round(plot.y(hz)), 4, 1);
    context.fillText(fixed(hz / 1000, stepHz < 1000 ? 1 : 0), left - 7, plot.y(hz));
  }
  context.save();
  context.translate(9, top + height / 2);
  context.rotate(-Math.PI / 2);
  context.textAlign = "center";
  context.fillText("kHz", 0, 0);
  context.restore();
}

/** Run `draw` with everything outside the plot masked off. */
export function clipped(context, { left, top, width, height }, draw) {
  context.save();
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  draw();
  context.restore();
}
