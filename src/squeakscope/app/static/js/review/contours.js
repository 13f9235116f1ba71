// A viewer layer that draws the contours of the calls in view, fetching them as they are needed.

import { post } from "../lib/api.js";
import { preferences } from "../lib/preferences.js";
import { drawContour } from "../viewer/boxes.js";

const LONGEST_VIEW_S = 4;
const AT_ONCE = 200;

export function contourLayer(viewer) {
  // A contour belongs to a call as it was measured; a call that changes is a new object, and is fetched anew.
  const kept = new WeakMap();
  let loading = false;

  async function load(calls) {
    loading = true;
    for (const call of calls) kept.set(call, null);
    try {
      const { contours } = await post("contours", { call_ids: calls.map((call) => call.call_id) });
      calls.forEach((call, index) => kept.set(call, contours[index]));
    } finally {
      loading = false;
      viewer.redraw();
    }
  }

  return (context, plot) => {
    if (!preferences.contours || plot.end - plot.start > LONGEST_VIEW_S) return;
    const calls = viewer
      .visibleBoxes()
      .filter(
        (call) => call.status === "kept" && call.channel === (viewer.tiles?.source.channel ?? call.channel),
      );
    for (const call of calls) if (kept.get(call)) drawContour(context, plot, kept.get(call));
    const missing = calls.filter((call) => !kept.has(call));
    if (missing.length && !loading) load(missing.slice(0, AT_ONCE));
  };
}
