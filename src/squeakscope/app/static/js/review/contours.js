// A viewer layer that draws the contours of the calls in view, fetching them as they are needed.

import { post } from "../lib/api.js";
import { preferences } from "../lib/preferences.js";
import { drawContour } from "../viewer/boxes.js";

const LONGEST_VIEW_S = 4;
const AT_ONCE = 200;
const KEPT = 5000;

// A contour holds for as long as its call's box and measurements do.
const keyOf = (call) =>
  [call.call_id, call.start_s, call.end_s, call.low_hz, call.high_hz, call.mean_hz].join();

export function contourLayer(viewer) {
  const kept = new Map();
  let loading = false;

  async function load(calls) {
    loading = true;
    if (kept.size > KEPT) kept.clear();
    for (const call of calls) kept.set(keyOf(call), null);
    try {
      const { contours } = await post("contours", { call_ids: calls.map((call) => call.call_id) });
      calls.forEach((call, index) => kept.set(keyOf(call), contours[index]));
    } finally {
      loading = false;
      viewer.redraw();
    }
  }

  return (context, plot) => {
    const span = plot.end - plot.start;
    if (!preferences.contours || span > LONGEST_VIEW_S) return;
    const channel = viewer.tiles?.source.channel;
    const within = (margin) =>
      viewer
        .visibleBoxes(margin)
        .filter(
          (call) => call.status === "kept" && !call.measuring && call.channel === (channel ?? call.channel),
        );
    const isMissing = (call) => !kept.has(keyOf(call));
    const calls = within(0);
    for (const contour of calls.map((call) => kept.get(keyOf(call))))
      if (contour) drawContour(context, plot, contour);
    // The neighbours' come too, so that the next steps need no request.
    if (!loading && calls.some(isMissing))
      load([...new Set([...calls, ...within(3 * span)])].filter(isMissing).slice(0, AT_ONCE));
  };
}
