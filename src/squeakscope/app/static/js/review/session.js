// The review of one recording at a time: its calls, the selection, and all that can be done to them.

import { get, latestOnly, toRows } from "../lib/api.js";
import { toast } from "../lib/dialogs.js";
import { edit, saving } from "../saving.js";
import { memory, on } from "../store.js";
import { drawPlayhead, play, playhead, stop } from "../viewer/player.js";
import { Tiles } from "../viewer/tiles.js";
import { Viewer } from "../viewer/viewer.js";
import { CallList } from "./call-list.js";
import { contourLayer } from "./contours.js";
import { Selection } from "./selection.js";
import { CallTable } from "./table.js";

const BOX = ["start_s", "end_s", "low_hz", "high_hz"];
const middle = (call) => (call.start_s + call.end_s) / 2;

/** An answer that an edit has overtaken would hide that edit, so it is asked for again. */
async function loadCalls(source) {
  const saves = saving.finished;
  const answer = await get("calls", source);
  return saves === saving.finished ? answer : loadCalls(source);
}

/** Sends "change" whenever anything but the view differs. */
export class Review extends EventTarget {
  recording = null;
  channel = 1;
  selection = new Selection();
  #list = new CallList();
  #announcing = false;
  #place = memory("review");

  constructor(recordings, signal) {
    super();
    this.recordings = recordings;
    const editor = {
      boxes: () => this.calls,
      isSelected: this.selection.has,
      select: (calls, how) => this.#selectInPicture(calls, how),
      draw: (box) =>
        this.#make({ kind: "add", recording: this.recording.recording, channel: this.channel, ...box }),
      reshape: (call, changes) => this.#reshape(call, changes),
      split: (call, time) => this.#split(call, time),
    };
    this.viewer = new Viewer(editor, signal);
    this.viewer.view.anchor = () => {
      const [call] = this.selection.among(this.viewer.visibleBoxes());
      return call ? middle(call) : this.viewer.view.middle;
    };
    this.viewer.layers.push(contourLayer(this.viewer), drawPlayhead);
    this.table = new CallTable(
      this.selection,
      {
        reveal: (call) => this.#reveal(call),
        reshape: editor.reshape,
        channels: recordings.some(({ channels }) => channels > 1),
      },
      signal,
    );
    this.selection.addEventListener("change", () => this.#changed());
    on("edit", (change) => this.#apply(change), signal);
    on("types", () => this.#setList(this.#list), signal);
    on("reload", () => this.recording && this.open(this.recording.recording, { stay: true }), signal);
  }

  /** In order of time. */
  get calls() {
    return this.#list.calls;
  }

  get chosen() {
    return this.#list.withIds(this.selection.ids);
  }

  /** Open where the address says, or else where the user last was. */
  resume(query) {
    const { recording, call } = query.recording ? query : (this.#place.read() ?? {});
    return this.open(recording, { call: Number(call) });
  }

  /** Show a recording at the call with an id, or at its first or `last`; with `stay`, leave the view as it is. */
  open = latestOnly(
    async (name, where = {}) => {
      const recording = this.recordings.find((one) => one.recording === name) ?? this.recordings[0];
      const source = {
        recording: recording.recording,
        channel: recording === this.recording ? this.channel : 1,
      };
      const [{ calls }, tiles] = await Promise.all([
        loadCalls(source),
        Tiles.open(source).catch((error) => error),
      ]);
      return { recording, source, tiles, where, calls: toRows(calls) };
    },
    ({ recording, source, tiles, where, calls }) => {
      [this.recording, this.channel] = [recording, source.channel];
      this.#setList(new CallList(calls));
      if (where.stay) return;
      this.#showTiles(tiles);
      const call =
        calls.find(({ call_id: id }) => id === where.call) ?? this.table.rows.at(where.last ? -1 : 0);
      this.#goTo(call);
    },
  );

  stepRecording(by, where) {
    const next = this.recordings[this.recordings.indexOf(this.recording) + by];
    if (!next) return toast(`This is the ${by > 0 ? "last" : "first"} recording.`);
    toast(`Now in ${next.recording}`);
    return this.open(next.recording, where);
  }

  async setChannel(channel) {
    const { recording } = this;
    this.channel = channel;
    const tiles = await Tiles.open({ recording: recording.recording, channel }).catch((error) => error);
    if (recording !== this.recording || channel !== this.channel) return;
    const { start, end } = this.viewer.view;
    this.#showTiles(tiles);
    this.viewer.view.show(start, end);
    this.#changed();
  }

  /** Go to the next call in the table's order, and past its end to the next recording. */
  step(by) {
    const call = this.#neighbour(by);
    if (call) this.#goTo(call);
    else this.stepRecording(by, { last: by < 0 });
  }

  /** Do something to the selection, then go on. The next call is found first, as the deed may unlist this one. */
  thenAdvance(act) {
    const next = this.selection.ids.size === 1 && this.#neighbour(1);
    const wasLast = this.selection.ids.size === 1 && !next;
    act();
    if (next) this.#goTo(next);
    else if (wasLast) toast("That was the last call here. Press e for the next recording.");
  }

  setTool(tool) {
    this.viewer.tool = this.viewer.tool === tool ? "select" : tool;
    this.#changed();
  }

  /** Split at once if the pointer is on the selected call; otherwise wait for a click. */
  startSplit() {
    const time = this.viewer.pointer?.time;
    const call = this.chosen.find(({ start_s, end_s }) => start_s < time && time < end_s);
    if (call) this.#split(call, time);
    else this.setTool("split");
  }

  merge() {
    if (this.chosen.length < 2) toast("Select two or more calls to merge: Ctrl+click, or Shift+drag.");
    else this.#make({ kind: "merge", call_ids: this.chosen.map((call) => call.call_id) });
  }

  /** Play the selection if it is in view, and otherwise the view. */
  play() {
    if (playhead() !== null) return stop();
    const { view, tiles, redraw, reason } = this.viewer;
    if (!tiles) return toast(reason, { problem: true });
    const calls = this.selection.among(this.viewer.visibleBoxes());
    const stretch = calls.length
      ? { ...calls[0], end_s: calls.at(-1).end_s }
      : { start_s: view.start, end_s: view.end };
    return play(tiles.source, stretch, redraw);
  }

  #showTiles(tiles) {
    if (tiles instanceof Tiles) this.viewer.load(tiles);
    else
      this.viewer.load(null, {
        end: this.recording.duration_s ?? (this.calls.at(-1)?.end_s ?? 0) + 1,
        reason: tiles.message,
      });
  }

  #neighbour(by) {
    const { rows } = this.table;
    const index = rows.findIndex((call) => call.call_id === this.selection.focus);
    if (index >= 0 && this.selection.ids.size) return rows[index + by];
    const time = this.viewer.view.middle;
    return by > 0 ? rows.find((call) => middle(call) >= time) : rows.findLast((call) => middle(call) <= time);
  }

  #goTo(call) {
    stop();
    this.selection.set(call ? [call] : []);
    if (!call) return;
    this.#reveal(call);
    const next = this.#neighbour(1);
    const { tiles, view, plot } = this.viewer;
    if (next && plot.width > 1)
      tiles?.prepare(plot, middle(next) - view.span / 2, middle(next) + view.span / 2);
  }

  #reveal(call) {
    const { view } = this.viewer;
    const span = view.span > 20 ? 1 : view.span;
    view.centre(middle(call), Math.max(span, 1.3 * call.duration_s));
    if (call.low_hz !== null && (call.low_hz > view.high || call.high_hz < view.low))
      view.showBand(0, view.limits.high);
    this.#follow(call);
  }

  #selectInPicture(calls, how) {
    this.selection.set(calls, how);
    if (calls.length === 1) this.#follow(calls[0]);
  }

  #follow(call) {
    this.table.grid.reveal(this.table.rows.find(({ call_id: id }) => id === call.call_id));
    if (call.channel !== this.channel) this.setChannel(call.channel);
  }

  #reshape(call, changes) {
    const box = Object.fromEntries(BOX.map((name) => [name, changes[name] ?? call[name]]));
    if (
      box.end_s <= box.start_s ||
      (box.low_hz !== null && box.high_hz !== null && box.high_hz <= box.low_hz)
    ) {
      toast("A call must end after it starts, and its high frequency be above its low one.", {
        problem: true,
      });
      return;
    }
    edit({ kind: "move", call_id: call.call_id, ...box });
    this.#apply({ calls: [{ ...call, ...box, measuring: true }], removed: [] });
  }

  #split(call, time) {
    if (time <= call.start_s || time >= call.end_s) return;
    this.setTool("select");
    this.#make({ kind: "split", call_id: call.call_id, at_s: time });
  }

  /** Save an edit that makes calls, and select what it made. */
  async #make(what) {
    this.setTool("select");
    const made = (await edit(what))?.calls.filter((call) => call.recording === this.recording.recording);
    if (made?.length) this.#selectInPicture(made.slice(0, 1));
  }

  #apply({ calls, removed, travelled }) {
    const here = calls.filter((call) => call.recording === this.recording?.recording);
    this.#setList(this.#list.after(here, removed));
    // An undo is shown where it happened.
    if (travelled && here.length === 1) this.#goTo(here[0]);
  }

  #setList(list) {
    this.#list = list;
    this.table.setCalls(list.calls);
    this.#changed();
  }

  /** One key press makes several changes, which are announced together. */
  #changed() {
    this.viewer.redraw();
    if (this.#announcing) return;
    this.#announcing = true;
    queueMicrotask(() => {
      this.#announcing = false;
      if (this.recording)
        this.#place.write({ recording: this.recording.recording, call: this.selection.focus });
      this.dispatchEvent(new Event("change"));
    });
  }
}
