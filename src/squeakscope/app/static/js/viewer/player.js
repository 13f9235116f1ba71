// Plays a stretch of ultrasound, slowed or by heterodyne, and tells where it has got to.

import { request } from "../lib/api.js";
import { preferences } from "../lib/preferences.js";

export const PLAYBACK = [
  ["slow-5", "5 times slower"],
  ["slow-10", "10 times slower"],
  ["slow-20", "20 times slower"],
  ["heterodyne", "Heterodyne (bat detector)"],
];

const MARGIN_S = 0.02;

let output = null;
let playing = null;
let asked = 0;

export function stop() {
  asked++;
  playing?.node.stop();
  playing = null;
}

/** The time in the recording that is being heard, or null. */
export const playhead = () =>
  playing && playing.start + (output.currentTime - playing.began) / playing.slowing;

/** Play a call, or any box, of `source`. `onframe` is called for every frame until the sound ends. */
export async function play(source, { start_s, end_s, low_hz, high_hz }, onframe) {
  stop();
  const mine = asked;
  const slowing = Number(preferences.playback.split("-")[1] ?? 1);
  const start = Math.max(start_s - MARGIN_S, 0);
  // Tuned just under a call, the heterodyne keeps its shape the right way up.
  const followed = low_hz && high_hz ? Math.max(low_hz - 2000, (low_hz + high_hz) / 2 - 8000, 1000) : 55000;
  const how =
    slowing > 1
      ? { slowing, low_hz: Math.min(low_hz || 15000, 15000) }
      : { tuning_hz: preferences.tuningHz ?? followed };
  const response = await request("sound", {
    query: { ...source, start_s: start, end_s: end_s + MARGIN_S, ...how },
  });
  const samples = new Float32Array(await response.arrayBuffer());
  if (mine !== asked || !samples.length) return;

  output ??= new AudioContext();
  const buffer = new AudioBuffer({
    length: samples.length,
    sampleRate: Number(response.headers.get("X-Sample-Rate")),
  });
  buffer.copyToChannel(samples, 0);
  const node = new AudioBufferSourceNode(output, { buffer });
  node.connect(output.destination);
  node.onended = () => playing?.node === node && (playing = null);
  node.start();
  playing = { node, start, slowing, began: output.currentTime };
  const tick = () => {
    onframe?.();
    if (playing?.node === node) requestAnimationFrame(tick);
  };
  tick();
}

/** A viewer layer that shows the playhead. */
export function drawPlayhead(context, plot) {
  if (!playing) return;
  context.fillStyle = "#ffd166";
  context.fillRect(plot.x(playhead()), plot.top, 1.5, plot.height);
}
