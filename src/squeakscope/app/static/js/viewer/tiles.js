// Fetches, keeps and draws one channel's spectrogram tiles.

import { get, request } from "../lib/api.js";
import { colourTable, paint } from "../lib/colours.js";
import { clamp } from "../lib/dom.js";

const KEPT = 96;
const AT_ONCE = 5;
const PREPARE_AFTER_MS = 60;
const PATIENCE_MS = 200;
const DRAFT_LIFE_MS = 800;

/** Sends an event named after each asker, "main" or "overview", when it has something new to draw. */
export class Tiles extends EventTarget {
  /** Why the audio could not be read, if it could not. */
  problem = "";
  #kept = new Map();
  #loading = new Set();
  #wanted = new Map();
  #timer = 0;

  /** `source` is `{recording, channel}`. */
  static async open(source) {
    return new Tiles(source, await get("audio", source));
  }

  constructor(source, audio) {
    super();
    this.source = source;
    this.audio = audio;
  }

  /** Draw what is at hand for a projection and ask for the rest. True if nothing was missing. */
  draw(context, plot, asker) {
    const level = this.#levelFor(plot);
    const needed = this.#covering(level, plot.start, plot.end);
    const complete = needed.every(({ key }) => this.#kept.has(key));
    const levels = complete ? [level] : [6, 5, 4, 3, 2, -1, 1, 0].map((step) => level + step);
    for (const shown of levels) {
      for (const place of this.#covering(shown, plot.start, plot.end)) this.#drawTile(context, plot, place);
    }
    this.#want(asker, needed);
    return complete;
  }

  /** Fetch a stretch that will probably be shown next, once the present view and any save are out of the way. */
  prepare(plot, start, end) {
    const places = this.#covering(this.#levelFor(plot), start, end);
    setTimeout(() => this.#want("next", places), PREPARE_AFTER_MS);
  }

  #levelFor({ start, end, width }) {
    const { sample_rate: rate, finest_level: finest, coarsest_level: coarsest } = this.audio;
    // Columns are never much narrower than a pixel, or shrinking the tile would drop short calls.
    return clamp(Math.ceil(Math.log2(((end - start) * rate) / width) - 0.3), finest, coarsest);
  }

  #covering(level, start, end) {
    const length = (this.audio.tile_columns * 2 ** level) / this.audio.sample_rate;
    const last = Math.min(end, this.audio.duration_s);
    const places = [];
    for (let index = Math.max(Math.floor(start / length), 0); index * length < last; index++) {
      places.push({
        key: `${level}/${index}`,
        level,
        index,
        start: index * length,
        end: (index + 1) * length,
      });
    }
    return places;
  }

  #drawTile(context, plot, { key, start, end }) {
    const tile = this.#kept.get(key);
    if (!tile) return;
    this.#kept.delete(key);
    this.#kept.set(key, tile);
    if (tile.painted !== colourTable()) {
      tile.canvas = paint(
        tile.canvas ?? document.createElement("canvas"),
        tile.pixels,
        this.audio.tile_columns,
      );
      tile.painted = colourTable();
    }
    const nyquist = this.audio.sample_rate / 2;
    const halfRow = nyquist / (tile.canvas.height - 1) / 2;
    const [left, right] = [start, end].map(
      (time) => Math.round(plot.x(time) * devicePixelRatio) / devicePixelRatio,
    );
    const top = plot.y(nyquist + halfRow);
    context.drawImage(tile.canvas, left, top, right - left, plot.y(-halfRow) - top);
  }

  #want(asker, places) {
    this.#wanted.set(asker, places);
    this.#fetchWanted();
  }

  #fetchWanted() {
    if (this.problem) return;
    const now = performance.now();
    const wanted = ["main", "overview", "next"].flatMap((asker) => this.#wanted.get(asker) ?? []);
    const missing = wanted.filter(({ key }) => !this.#kept.has(key));
    const drafts = wanted.filter(({ key }) => this.#kept.get(key)?.expires < Infinity);
    const stale = drafts.filter(({ key }) => this.#kept.get(key).expires < now);
    if (drafts.length) this.#redrawLater();
    // Drafts are renewed one at a time, which leaves the server free for the user's next move.
    for (const place of missing.length || this.#loading.size ? missing : stale.slice(0, 1)) {
      if (this.#loading.size < AT_ONCE && !this.#loading.has(place.key)) this.#fetch(place);
    }
  }

  async #fetch({ key, level, index }) {
    this.#loading.add(key);
    try {
      const response = await request("tile", { query: { ...this.source, level, index } });
      const pixels = new Uint8Array(await response.arrayBuffer());
      const draft = response.headers.has("X-Draft");
      this.#kept.set(key, { pixels, expires: draft ? performance.now() + DRAFT_LIFE_MS : Infinity });
      if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
    } catch (error) {
      this.problem = error.message;
      this.#redrawLater();
    }
    this.#loading.delete(key);
    this.#tell((place) => place.key === key);
    if (this.#isMissingAny()) this.#fetchWanted();
  }

  /** A view is drawn once all its tiles are in, or on a slow line whenever the wait grows long. */
  #tell(concerns) {
    for (const [asker, places] of this.#wanted) {
      if (!places.some(concerns)) continue;
      const send = () => this.dispatchEvent(new Event(asker));
      if (this.problem || places.every(({ key }) => this.#kept.has(key))) send();
      else setTimeout(() => this.#wanted.get(asker) === places && send(), PATIENCE_MS);
    }
  }

  #isMissingAny() {
    return [...this.#wanted.values()].flat().some(({ key }) => !this.#kept.has(key));
  }

  /** A redraw asks again for drafts and failures, so asking ends when nobody is looking. */
  #redrawLater() {
    if (this.#timer) return;
    this.#timer = setTimeout(
      () => {
        this.#timer = 0;
        this.problem = "";
        this.#tell(({ key }) => this.#kept.get(key)?.expires !== Infinity);
      },
      this.problem ? 5000 : DRAFT_LIFE_MS + 20,
    );
  }

  /** Whether the main view still shows a draft. */
  get rough() {
    return (this.#wanted.get("main") ?? []).some(({ key }) => this.#kept.get(key)?.expires < Infinity);
  }
}
