// The accuracy check: mark every call in random windows, blind, then see how the study's calls compare.

import { get, latestOnly, post, toRows } from "../lib/api.js";
import { dialog, toast } from "../lib/dialogs.js";
import { button, card, field, fill, h, smallTable } from "../lib/dom.js";
import { count, lasting, percent, plural } from "../lib/format.js";
import { bindKeys } from "../lib/keys.js";
import { save, saver } from "../saving.js";
import { go, memory, on } from "../store.js";
import { displayMenu, soundMenu, viewKeys, zoomControls } from "../viewer/controls.js";
import { Marks } from "../viewer/marks.js";
import { drawPlayhead, play } from "../viewer/player.js";
import { Tiles } from "../viewer/tiles.js";
import { Viewer } from "../viewer/viewer.js";

const again = () => dispatchEvent(new Event("hashchange"));

export async function show(root, query, signal) {
  await save(() => {});
  const { windows, scores } = await get("accuracy");
  on("reload", again, signal);
  if (query.marking && windows.length) return markWindows(root, windows, signal);
  const left = windows.filter(({ done }) => !done).length;
  const resume =
    left > 0 &&
    card(
      "A check is under way",
      h(
        "p",
        `${count(windows.length - left)} of ${plural(windows.length, "window")} marked. The result appears when all are.`,
      ),
      h(
        ".row",
        button("Go on marking", () => go("accuracy", { marking: 1 }), { kind: "primary" }),
        button("Start again…", clear, { kind: "quiet" }),
      ),
    );
  const heading = h(
    "",
    h("h1", "Accuracy check"),
    h(
      "p.muted",
      "How well are the calls of your own animals found, and is it the same in every group? You mark every call in short random windows, seeing neither the group nor what the detector found.",
    ),
  );
  return fill(
    root,
    h(".sheet.narrow", heading, scores && results(toRows(scores)), resume || startCard(windows.length > 0)),
  );
}

function startCard(more) {
  const number = h("input", { type: "number", min: 1, max: 10000, value: more ? 20 : 40 });
  const length = h("input", { type: "number", min: 0.1, max: 600, step: "any", value: 1 });
  const start = async () => {
    const added = await post("accuracy/windows", {
      count: number.valueAsNumber,
      duration_s: length.valueAsNumber,
    });
    if (added) go("accuracy", { marking: 1 });
    else toast("There is no audio left to draw windows from. Analyse recordings first.", { problem: true });
  };
  return card(
    more ? "Narrow the intervals" : "Start a check",
    h("p.muted", "Windows are spread evenly over the recordings. More of them give narrower intervals."),
    h(
      ".row.bottom",
      field("Windows", number),
      field("Seconds each", length),
      button(more ? "Mark more windows" : "Start marking", start, { kind: more ? "" : "primary" }),
    ),
  );
}

function results(scores) {
  const estimate = (row, name) => {
    const [value, low, high] = ["", "_low", "_high"].map((ending) => row[name + ending]);
    if (value === null) return h("span.muted", "No calls");
    const bar = h(
      ".interval",
      h("i", { style: { left: `${100 * low}%`, right: `${100 - 100 * high}%` } }),
      h("b", { style: { left: `${100 * value}%` } }),
    );
    return h(
      ".row",
      bar,
      h("strong", percent(value)),
      h("span.muted", `(${Math.round(100 * low)}–${Math.round(100 * high)})`),
    );
  };
  const rows = scores.map((row) => [
    h("strong", row.group),
    count(row.windows),
    count(row.marked),
    estimate(row, "recall"),
    estimate(row, "precision"),
  ]);
  return card(
    "Result",
    smallTable(
      [
        "Group",
        "#Windows",
        "#Marked",
        "Recall: marked calls that were found",
        "Precision: found calls that you marked",
      ],
      rows,
    ),
    h(
      "p.muted",
      `With 95 % intervals, from ${lasting(scores.at(-1).seconds)} of audio. It judges the calls as they now stand, your review included, and is part of the report.`,
    ),
    h(
      ".row",
      button("Look at my marks", () => go("accuracy", { marking: 1 })),
      button("Start again…", clear, { kind: "quiet" }),
    ),
  );
}

async function clear() {
  const content = h("p", "All the windows and your marks in them are deleted. This cannot be undone.");
  if (!(await dialog("Start the check again?", content, { action: "Delete the marks" }))) return;
  await post("accuracy/clear");
  memory("marks").write(null);
  again();
}

async function markWindows(root, windows, signal) {
  const marks = new Marks();
  const viewer = Object.assign(new Viewer(marks.editor, signal), { tool: "draw" });
  viewer.layers.push(drawPlayhead);
  // A window counts as done once it is stored, so the marks of the one in hand wait in the browser.
  const draft = memory("marks");
  for (const one of windows)
    one.send = saver((body) => post("accuracy/marks", { window: one.window, ...body }), one.marks);
  const [title, progress] = [
    h("strong"),
    h("progress", { max: windows.length, "aria-label": "Windows marked" }),
  ];
  let shown = null;

  const open = latestOnly(
    async (one) => {
      shown = null;
      return [one, await Tiles.open({ window: one.window }).catch((error) => error)];
    },
    ([one, tiles]) => {
      shown = one;
      const failed = tiles instanceof Error;
      viewer.origin = one.start_s;
      viewer.load(failed ? null : tiles, {
        start: one.start_s,
        end: one.end_s,
        reason: failed ? tiles.message : "",
      });
      viewer.view.show(one.start_s, one.end_s);
      title.textContent = `Window ${windows.indexOf(one) + 1} of ${windows.length}`;
      progress.value = windows.filter(({ done }) => done).length;
      marks.set(
        !one.done && draft.read()?.start_s === one.start_s && draft.read().window === one.window
          ? draft.read().marks
          : one.marks,
      );
    },
  );

  function next() {
    // A window that could not be seen must not pass for one without calls.
    if (!shown || !viewer.tiles) return;
    if (!shown.done) shown.send((shown.marks = marks.list));
    shown.done = true;
    const following = windows[windows.indexOf(shown) + 1];
    if (following) open(following);
    else go("accuracy");
  }

  const back = () => windows.indexOf(shown) > 0 && open(windows[windows.indexOf(shown) - 1]);
  const listen = () =>
    viewer.tiles &&
    play(
      viewer.tiles.source,
      marks.selected ?? { start_s: viewer.view.start, end_s: viewer.view.end },
      viewer.redraw,
    );
  const confirm = button("Next", next, { kind: "primary", key: "e" });
  marks.addEventListener("change", () => {
    confirm.firstChild.textContent = marks.list.length
      ? `Done: ${plural(marks.list.length, "call")}`
      : "No calls here";
    viewer.redraw();
  });
  marks.addEventListener("edit", () => {
    if (!shown) return;
    shown.marks = shown.done ? marks.list : shown.marks;
    if (shown.done) shown.send(marks.list);
    else draft.write({ window: shown.window, start_s: shown.start_s, marks: marks.list });
  });
  bindKeys(
    {
      ...viewKeys(viewer.view),
      e: next,
      ArrowRight: next,
      q: back,
      ArrowLeft: back,
      r: marks.remove,
      Delete: marks.remove,
      "Ctrl+z": marks.remove,
      p: listen,
    },
    signal,
  );
  const top = h(
    ".toolbar",
    title,
    progress,
    h("span.grow.muted.clip", "Drag a box round every call, also one that the edge cuts."),
    zoomControls(viewer.view),
    displayMenu(),
    soundMenu(),
  );
  const bottom = h(
    ".toolbar.actions",
    button("Pause", () => go("accuracy"), { kind: "quiet" }),
    h(".grow"),
    button("Play", listen, { symbol: "play", key: "p" }),
    button("Remove box", marks.remove, { symbol: "cross", key: "r" }),
    button("Back", back, { key: "q" }),
    confirm,
  );
  fill(root, h(".workspace", top, viewer.element, bottom));
  await open(windows.find(({ done }) => !done) ?? windows[0]);
}
