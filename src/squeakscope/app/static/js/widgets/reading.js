// Shows how a sheet or some tables were understood, over their first rows, and lets that be corrected.

import { get, latestOnly, post } from "../lib/api.js";
import { dialog } from "../lib/dialogs.js";
import { checkbox, field, fill, h, select } from "../lib/dom.js";
import { inAppWords, ROLE_NAMES } from "../lib/wording.js";

const UNITS = [
  ["s", "Seconds"],
  ["ms", "Milliseconds"],
  ["min", "Minutes"],
];
const AUTOMATIC = "auto";

/**
 * Resolves to the columns that the user has settled, or undefined. `kind` is "sheet" or "table". `audio` gives
 * the folder of recordings, `chosen` what was settled before, and a change in `extra` reads the files again.
 */
export async function askReading(title, action, { kind, paths, audio, studyAudio, chosen = {}, extra }) {
  const offered = await get("reading/roles", { kind });
  // What is shown as automatic must not fall back on a choice that the study remembers.
  const open = [...offered, "worksheet", ...(kind === "table" ? ["noise"] : [])];
  const choices = Object.fromEntries(open.map((role) => [role, AUTOMATIC]));
  for (const [name, heading] of Object.entries(chosen)) choices[name.replace(/_(ms|min)$/, "_s")] = heading;
  const [said, controls, rows] = [h(".understood", { role: "status" }), h(".roles"), h(".first-rows")];
  let [unit, latest] = [
    Object.keys(chosen)
      .join()
      .match(/_(ms|min)\b/)?.[1] ?? "s",
    Promise.resolve(),
  ];
  let problem = "";
  const columns = () =>
    Object.fromEntries(
      Object.entries(choices).map(([role, heading]) => [role.replace(/_s$/, `_${unit}`), heading]),
    );
  const load = latestOnly(
    () =>
      post("reading", {
        kind,
        paths,
        audio: audio(),
        study_audio: studyAudio ?? "",
        columns: columns(),
      }).catch((error) => ({
        problem: error.message,
      })),
    draw,
  );
  const reread = () => (latest = load());
  const choose = (role) => (value) => {
    choices[role] = value;
    return reread();
  };

  function draw(answer) {
    ({ problem } = answer);
    fill(
      said,
      problem && h("p.note", inAppWords(problem)),
      answer.lines
        ?.filter((line) => !(answer.can_choose && line.startsWith("  Columns:")))
        .map((line) => h(line[0] === " " ? "p.muted" : "p.found", inAppWords(line.trim()))),
      answer.notes?.map((note) => h("p.note", note)),
    );
    if (!answer.headings) return;
    const focused = controls.contains(document.activeElement) && document.activeElement.ariaLabel;
    const setUnit = (value) => {
      unit = value;
      for (const role of offered.filter((one) => one.endsWith("_s") && answer.roles[one]))
        if (choices[role] === AUTOMATIC) choices[role] = answer.roles[role];
      return reread();
    };
    const worksheets = [[AUTOMATIC, "Automatic"], ["all", "All of them"], ...answer.worksheets.map(twice)];
    fill(
      controls,
      answer.can_choose && [
        answer.worksheets.length > 1 &&
          field("Worksheet", select(worksheets, choices.worksheet, choose("worksheet"))),
        offered.map((role) =>
          field(ROLE_NAMES[role], select(options(role, answer, choices), choices[role], choose(role))),
        ),
        field("Times without a unit", select(UNITS, unit, setUnit)),
      ],
      labelBoxes(answer, choose("noise")),
    );
    [...controls.querySelectorAll("select")].find((node) => node.ariaLabel === focused)?.focus();
    fill(rows, firstRows(answer));
  }

  extra?.addEventListener("change", reread);
  await reread();
  const submit = async () => {
    await latest;
    if (problem) throw new Error("Settle the question above first.");
    return columns();
  };
  return dialog(title, [extra, said, controls, rows], { action, submit, wide: true });
}

const twice = (text) => [text, text];

/** The headings, and any joined ones such as Dam+Pup that the question proposes. */
function options(role, { headings, roles, problem }, choices) {
  const proposed = problem.match(`--column ${role}="([^"]+)"`)?.[1];
  const others = new Set([...headings, proposed, choices[role]]);
  const found = choices[role] === AUTOMATIC && !problem && (roles[role] || "None");
  return [
    [AUTOMATIC, found ? `${found} (automatic)` : "Automatic"],
    ["none", "None"],
    ...[...others].filter((one) => one && ![AUTOMATIC, "none"].includes(one)).map(twice),
  ];
}

function labelBoxes({ counted, left_out: leftOut }, setNoise) {
  const noises = new Set(leftOut);
  const box = (label) =>
    checkbox(label, !noises.has(label), (counts) => {
      noises[counts ? "delete" : "add"](label);
      return setNoise([...noises].join(",") || "none");
    });
  const labels = [...new Set([...counted, ...leftOut])].sort().slice(0, 60);
  return labels.length > 0 && field("Labels that count as calls", h(".row.wrap", labels.map(box)));
}

function firstRows({ file, headings, rows, roles }) {
  const badges = (heading) =>
    Object.keys(ROLE_NAMES)
      .filter((role) => roles[role] === heading || roles[role]?.split("+").includes(heading))
      .map((role) => h("span.badge.good", ROLE_NAMES[role]));
  const head = headings.map((heading) => h("th", h("", badges(heading)), heading));
  const cells = (row) => row.map((text) => h("td", { title: text }, text));
  const body = rows.map((row) => h("tr", cells(row)));
  return h("table", { "aria-label": `First rows of ${file}` }, h("thead", h("tr", head)), h("tbody", body));
}

/** Resolves to the columns that the user has settled for a sheet, or undefined. */
export const askSheet = (path, audio, chosen) =>
  askReading("Is the sheet understood?", "Use this sheet", {
    kind: "sheet",
    paths: [path],
    audio: () => audio ?? "",
    chosen,
  });
