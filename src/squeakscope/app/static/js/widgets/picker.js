// Choosing a folder or file on the computer that Squeakscope runs on.

import { get, latestOnly } from "../lib/api.js";
import { dialog } from "../lib/dialogs.js";
import { button, fill, h, iconButton } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { icon } from "../lib/icons.js";

let lastFolder = "";

/**
 * Resolves to a path, or undefined. `kind` is "folder", "study", "sheet", "model", "audio" or "table"; of tables,
 * several may be chosen, and a list is returned.
 */
export async function pickPath(title, kind, start = "") {
  const wantsFolder = kind === "folder" || kind === "study";
  const path = h("input.grow", { "aria-label": "Path", spellcheck: false, required: true });
  const [places, entries, note] = [h(".places"), h(".entries"), h("p.muted")];
  let listing;

  const load = (folder) =>
    get("browse", { path: folder, kind: wantsFolder ? "folder" : kind }).catch((error) => error);
  const visit = latestOnly(load, (answer) => {
    if (answer instanceof Error) {
      note.textContent = answer.message;
      return;
    }
    listing = answer;
    path.value = lastFolder = listing.path;
    fill(
      places,
      listing.places.map((place) => button(place.name, () => visit(place.path), { kind: "quiet" })),
    );
    fill(
      entries,
      listing.entries.length
        ? listing.entries.map(entry)
        : h("p.none", wantsFolder ? "No folders in here" : "No suitable files in here"),
    );
    note.textContent = describe(listing, kind);
  });

  function entry({ name, path: target, kind: is }) {
    const chosen = is === "file" || (is === "study" && kind === "study");
    const choose = () => {
      const wasChosen = node.ariaSelected === "true";
      if (kind !== "table") for (const other of entries.children) other.ariaSelected = null;
      node.ariaSelected = String(kind !== "table" || !wasChosen);
      if (kind !== "table") path.value = target;
    };
    const node = h(
      "button.quiet",
      {
        type: "button",
        value: target,
        "data-kind": is,
        onclick: chosen ? choose : () => visit(target),
        ondblclick: () => chosen && kind !== "table" && path.form.requestSubmit(),
      },
      icon(is),
      h("span", name),
      is === "study" && h("span.badge.good", "study"),
    );
    return node;
  }

  path.onkeydown = (event) => {
    if (event.key !== "Enter" || /\.\w{2,4}"?$/.test(path.value)) return;
    event.preventDefault();
    visit(path.value);
  };
  await visit(start || lastFolder);
  if (!listing) await visit("");
  const up = iconButton("up", "Up one folder", () => listing.parent && visit(listing.parent));
  const submit = () => {
    const ticked = [...entries.querySelectorAll("[aria-selected=true]")].map((node) => node.value);
    if (kind === "table" && ticked.length) return ticked;
    if (!wantsFolder && path.value === listing.path) throw new Error("Choose a file from the list.");
    return kind === "table" ? [cleanPath(path.value)] : cleanPath(path.value);
  };
  const tickAll = () =>
    entries.querySelectorAll("[data-kind=file]").forEach((node) => (node.ariaSelected = "true"));
  const all = kind === "table" && button("Select all", tickAll);
  return dialog(title, [h(".row", up, path, all), h(".picker", places, entries), note], {
    action: "Choose",
    submit,
    wide: true,
  });
}

function describe({ is_study: isStudy, recordings, left_out: leftOut }, kind) {
  if (leftOut) return `${count(leftOut)} more names are not listed. Type the path above.`;
  if (kind === "table") return "Click each table that you want.";
  if (kind === "study") return isStudy ? "This folder is a study." : "";
  return kind === "folder" && recordings ? `${plural(recordings, "recording")} directly in this folder.` : "";
}

/** Windows puts quotation marks round a copied path. */
export const cleanPath = (text) => text.trim().replace(/^"(.*)"$/, "$1");

/** A path box with a Browse button. The element's `input` is the box. */
export function pathInput(title, kind, { value = "", placeholder, required, onchange } = {}) {
  const input = h("input.grow", { value, placeholder, required, spellcheck: false, "aria-label": title });
  input.onchange = () => onchange?.((input.value = cleanPath(input.value)));
  const browse = async () => {
    input.value = (await pickPath(title, kind, input.value)) ?? input.value;
    input.onchange();
  };
  return Object.assign(h(".row", input, button("Browse…", browse)), { input });
}
