// Asks which tables of calls to import, and how to read them.

import { dialog } from "../lib/dialogs.js";
import { field, h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { pathInput, pickPath } from "./picker.js";

const COLUMNS = {
  start_s: "Start (s)",
  end_s: "End (s)",
  label: "Type",
  low_hz: "Low (Hz)",
  high_hz: "High (Hz)",
  recording: "Recording",
};

/** Resolves to the request for the server, or undefined. */
export async function askImport() {
  const paths = await pickPath("Import tables of calls", "table");
  if (!paths) return undefined;
  const audio = pathInput("Folder of their recordings", "folder", {
    placeholder: "Beside the tables, or in the study's folder of recordings",
  });
  const inputs = Object.keys(COLUMNS).map((name) => [name, h("input")]);
  const content = [
    h(
      "p",
      "Tables from DeepSqueak, Raven, MoUSE, Audacity, USVSEG and others are recognised by their content. Their calls keep their times and types, and are measured again where the audio is found.",
    ),
    field("Folder of their recordings", audio),
    h(
      "details",
      h("summary", "Name the columns myself (Avisoft and other tables)"),
      h("p.muted", "Give each column's heading, or its position from 1. Only start and end are needed."),
      h(
        ".choices",
        inputs.map(([name, input]) => field(COLUMNS[name], input)),
      ),
    ),
  ];
  const submit = () => {
    const named = inputs.map(([name, input]) => [name, input.value.trim()]).filter(([, heading]) => heading);
    return { paths, audio: audio.input.value, columns: named.length ? Object.fromEntries(named) : null };
  };
  return dialog(`Import ${plural(paths.length, "table")}`, content, { action: "Import", submit });
}
