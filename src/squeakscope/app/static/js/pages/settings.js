// The settings of each stage, beside a live preview on any stretch of any recording.

import { get, latestOnly, post, toRows } from "../lib/api.js";
import { button, empty, fill, h, select } from "../lib/dom.js";
import { bindKeys } from "../lib/keys.js";
import { saver } from "../saving.js";
import { STAGES } from "../settings/names.js";
import { Preview } from "../settings/preview.js";
import { generalForm, stageForm } from "../settings/stage-form.js";
import { markingBar, tuneDetector } from "../settings/tuning.js";
import { go, memory, on } from "../store.js";
import { runJob } from "../sync.js";
import { displayMenu, viewKeys, zoomControls } from "../viewer/controls.js";
import { Marks } from "../viewer/marks.js";
import { Overview } from "../viewer/overview.js";
import { Tiles } from "../viewer/tiles.js";
import { Viewer } from "../viewer/viewer.js";

const TABS = [["general", "General"], ...Object.entries(STAGES).map(([stage, { title }]) => [stage, title])];

export async function show(root, query, signal) {
  const [about, { recordings }] = await Promise.all([get("recipe"), get("study")]);
  let { recipe } = about;
  let stage = query.stage ?? "detector";
  let send = saver((body) => post("recipe", body), structuredClone(recipe));
  const [tabs, form, problem, footer] = [
    h(".tabs", { role: "tablist" }),
    h(".stack.form"),
    h("p.problem", { role: "alert" }),
    h(".stack.footer"),
  ];
  const stretch = previewPane(toRows(recordings), signal, async (marked) => {
    const values = await tuneDetector({ ...marked, recipe });
    if (!values) return false;
    Object.assign(recipe.detector, values);
    await change({ redraw: true });
    return true;
  });

  const drawForm = latestOnly(
    () => (stage === "general" ? generalForm(recipe, change) : stageForm(stage, recipe, about, change)),
    ({ nodes, tunable }) => {
      const tab = ([name, title]) =>
        h(
          "button",
          { role: "tab", "aria-selected": String(name === stage), onclick: () => drawForm((stage = name)) },
          title,
        );
      fill(tabs, TABS.map(tab));
      fill(form, nodes);
      stretch.setStage(stage, tunable);
    },
  );

  /** Settings that are not valid stay in the form, marked as such, and are neither saved nor previewed. */
  const change = latestOnly(
    async ({ redraw } = {}) => [
      await post("recipe/complete", { value: recipe }).catch((error) => error),
      redraw,
    ],
    ([complete, redraw]) => {
      const invalid = complete instanceof Error;
      problem.textContent = invalid ? `Not saved. ${complete.message}` : "";
      if (invalid) stretch.preview.update(null);
      else {
        if (redraw) recipe = complete;
        send(complete);
        adopt(complete);
      }
      if (redraw) drawForm();
    },
  );

  function adopt(valid) {
    stretch.preview.update(structuredClone(valid));
    const revert = () => {
      recipe = structuredClone(about.last_run);
      return change({ redraw: true });
    };
    const analyse = () => {
      go("study");
      return runJob("run");
    };
    const differs = about.last_run && JSON.stringify(valid) !== JSON.stringify(about.last_run);
    fill(
      footer,
      differs && [
        h("p.muted", "Saved. The study's calls change only when you analyse again."),
        h(
          ".row",
          button("Analyse again", analyse, { kind: "primary" }),
          button("Back to the last run's", revert),
        ),
      ],
    );
  }

  on(
    "reload",
    async () => {
      Object.assign(about, await get("recipe"));
      ({ recipe } = about);
      send = saver((body) => post("recipe", body), structuredClone(recipe));
      adopt(recipe);
      drawForm();
    },
    signal,
  );
  fill(
    root,
    h(".workspace.settings", h(".split", h("aside.side", tabs, form, problem, footer), stretch.element)),
  );
  adopt(recipe);
  await Promise.all([drawForm(), stretch.open()]);
}

/** The right half of the page. `tune(marked)` resolves to whether settings were applied. */
function previewPane(recordings, signal, tune) {
  const names = recordings.filter(({ status }) => status !== "failed").map(({ recording }) => recording);
  const analysed = new Set(
    recordings.filter(({ status }) => status === "ok").map(({ recording }) => recording),
  );
  const marks = new Marks();
  const status = h(".caption", { role: "status" });
  const tell = (text, failed) =>
    Object.assign(status, { textContent: text }).classList.toggle("failed", Boolean(failed));
  const watching = { boxes: () => preview.calls, isSelected: () => false };
  const viewer = new Viewer(watching, signal);
  const preview = new Preview(viewer, tell, signal);
  viewer.element.append(status);
  const overview = new Overview(viewer, signal);

  const setMarking = (marking) => {
    Object.assign(viewer, { editor: marking ? marks.editor : watching, tool: marking ? "draw" : "select" });
    [bar.hidden, tuning.ariaPressed] = [!marking, marking];
    status.hidden = marking;
    marks.set(marks.list);
  };
  const copy = async () => {
    const { tiles, view } = viewer;
    const all = analysed.has(menu.value) ? toRows((await get("calls", tiles.source)).calls) : preview.calls;
    const calls = all.filter(
      (call) => call.status === "kept" && call.start_s >= view.start && call.end_s <= view.end,
    );
    marks.set(calls.map(({ start_s, end_s, low_hz, high_hz }) => ({ start_s, end_s, low_hz, high_hz })));
  };
  const bar = markingBar(marks, {
    copy,
    leave: () => setMarking(false),
    tune: async (marked) => (await tune({ ...viewer.tiles.source, ...marked })) && setMarking(false),
  });
  const tuning = button("Tune from examples", () => setMarking(bar.hidden), { symbol: "draw" });
  marks.addEventListener("change", viewer.redraw);
  bindKeys(
    { ...viewKeys(viewer.view), r: marks.remove, Delete: marks.remove, "Ctrl+z": marks.remove },
    signal,
  );

  const load = latestOnly(
    (recording) =>
      Promise.all([
        Tiles.open({ recording, channel: 1 }).catch((error) => error),
        analysed.has(recording) ? get("calls", { recording }).then(({ calls }) => calls.start_s) : [],
      ]),
    ([tiles, starts]) => {
      marks.set([]);
      preview.clear();
      if (tiles instanceof Error) return viewer.load(null, { end: 1, reason: tiles.message });
      viewer.load(tiles);
      return viewer.view.centre(starts[starts.length >> 1] ?? 0, 1.5);
    },
  );
  const menu = select(
    names.map((name) => [name, name]),
    memory("review").read()?.recording,
    load,
    "Recording",
  );
  const element = names.length
    ? h(
        ".pane",
        h(".toolbar", menu, tuning, h(".grow"), zoomControls(viewer.view), displayMenu()),
        bar,
        viewer.element,
        preview.element,
        overview.element,
      )
    : empty(
        "review",
        "No recording to preview",
        "Choose the study's folder of recordings, and you will see here what the settings find.",
      );
  return {
    element,
    preview,
    open: () => names.length && load(menu.value),
    setStage(stage, tunable) {
      preview.stage = stage;
      preview.arrange();
      tuning.hidden = !tunable;
      if (!tunable) setMarking(false);
    },
  };
}
