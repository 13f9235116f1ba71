// Small pictures of calls, fetched many at a time.

import { request } from "../lib/api.js";
import { paint } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { preferenceEvents } from "../lib/preferences.js";

const BATCH = 50;
const KEPT = 2000;
const kept = new Map();
const pictures = new WeakMap();

const keyOf = (call) =>
  [call.recording, call.channel, call.start_s, call.end_s, call.low_hz, call.high_hz].join("|");

export const forgetThumbnails = () => kept.clear();

/** A canvas for each call. Each is painted as its batch arrives, and is `aria-busy` until then. */
export function thumbnails(calls) {
  const missing = calls.filter((call) => !kept.has(keyOf(call)));
  for (let first = 0; first < missing.length; first += BATCH) {
    const batch = missing.slice(first, first + BATCH);
    const loading = load(batch);
    batch.forEach((call, index) =>
      kept.set(
        keyOf(call),
        loading.then((all) => all[index]),
      ),
    );
    loading.catch(() => batch.forEach((call) => kept.delete(keyOf(call))));
  }
  const canvases = calls.map((call) => {
    const canvas = h("canvas.thumbnail", { "aria-busy": "true" });
    kept.get(keyOf(call)).then((picture) => {
      pictures.set(canvas, picture);
      repaint(canvas);
      canvas.ariaBusy = "false";
    });
    return canvas;
  });
  while (kept.size > KEPT) kept.delete(kept.keys().next().value);
  return canvases;
}

async function load(calls) {
  const response = await request("thumbnails", { body: { calls } });
  const bytes = new Uint8Array(await response.arrayBuffer());
  const size = bytes.length / calls.length;
  const columns = Number(response.headers.get("X-Columns"));
  return calls.map((_, index) => ({ columns, pixels: bytes.subarray(index * size, (index + 1) * size) }));
}

function repaint(canvas) {
  const picture = pictures.get(canvas);
  if (!picture) return;
  paint(canvas, picture.pixels, picture.columns);
  if (picture.pixels.some(Boolean)) return;
  const context = Object.assign(canvas.getContext("2d"), {
    fillStyle: "#8794a1",
    font: "12px system-ui",
    textAlign: "center",
  });
  context.fillText("No audio", canvas.width / 2, canvas.height / 2);
}

preferenceEvents.addEventListener("change", () =>
  document.querySelectorAll("canvas.thumbnail").forEach(repaint),
);
