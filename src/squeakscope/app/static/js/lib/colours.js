// Colours of spectrograms and of categories.

import { preferences } from "./preferences.js";

// The scale of the server's pixels; see dsp/picture.py.
const LOWEST_DB = -10;
const STEPS_PER_DB = 3;

export const PALETTES = {
  ember: { name: "Ember", stops: ["07081a", "25144f", "6a1f7a", "b5366f", "ee6650", "fdb169", "fffbd0"] },
  ocean: { name: "Ocean", stops: ["061020", "12305c", "1a6590", "27a5a0", "8fdc9a", "f6ffd8"] },
  ink: { name: "Black on white", stops: ["ffffff", "d8d8d8", "787878", "282828", "000000"], light: true },
};

const CATEGORIES =
  "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 7b52c7 9aa30f 8c564b 17a9b8 e0407b 3b4a5a".split(" ");

export const categoryColour = (index) =>
  index < CATEGORIES.length ? `#${CATEGORIES[index]}` : `hsl(${(index * 137.5) % 360} 55% 48%)`;

const KNEE = 0.6;

/** From 0 to 1. It bends over near the top, so that loud calls keep their detail beside faint ones. */
const shade = (level) =>
  level < KNEE ? Math.max(level, 0) : 1 - (1 - KNEE) * Math.exp((KNEE - level) / (1 - KNEE));

let table = { key: "" };

/** The colour of each pixel value under the current preferences. A new object whenever they change. */
export function colourTable() {
  const { palette, darkDb, brightDb } = preferences;
  const key = `${palette} ${darkDb} ${brightDb}`;
  if (table.key === key) return table;
  const { stops, light } = PALETTES[palette];
  const bytes = new Uint8ClampedArray(256 * 4).fill(255);
  for (let value = 0; value < 256; value++) {
    const db = value / STEPS_PER_DB + LOWEST_DB;
    const place = shade((db - darkDb) / Math.max(brightDb - darkDb, 1)) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    for (let part = 0; part < 3; part++) {
      const [from, to] = [below, below + 1].map((stop) => parseInt(stops[stop].substr(2 * part, 2), 16));
      bytes[4 * value + part] = from + (to - from) * (place - below);
    }
  }
  table = { key, light, background: `#${stops[0]}`, colours: new Uint32Array(bytes.buffer) };
  return table;
}

/** Paint the server's pixels (time first, lowest frequency first) onto a canvas, which takes their size. */
export function paint(canvas, pixels, columns, colours = colourTable().colours) {
  const rows = pixels.length / columns;
  const image = new ImageData(columns, rows);
  const painted = new Uint32Array(image.data.buffer);
  for (let y = 0, place = 0; y < rows; y++) {
    for (let source = rows - 1 - y; source < pixels.length; source += rows) {
      painted[place++] = colours[pixels[source]];
    }
  }
  Object.assign(canvas, { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
