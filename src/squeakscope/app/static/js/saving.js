// Saves changes one at a time, in order. One that fails holds up the rest until the user decides.

import { post, toRows } from "./lib/api.js";
import { banner, toast } from "./lib/dialogs.js";
import { button } from "./lib/dom.js";
import { plural } from "./lib/format.js";
import { emit, loadTypes, store } from "./store.js";

const CONFLICT = 409;
const queue = [];

/** `finished` counts saves, so that a poll can tell whether one overtook it. */
export const saving = {
  failure: null,
  finished: 0,
  get waiting() {
    return queue.length;
  },
};

/**
 * Queue `send(overwrite)`, where `overwrite` is true once the user has chosen to go over another tab's
 * changes. Resolves to its answer, or to undefined if the user gives the change up.
 */
export function save(send) {
  return new Promise((resolve) => {
    queue.push({ send, resolve });
    if (queue.length === 1) drain();
    else if (saving.failure) showFailure();
  });
}

async function drain(overwrite = false) {
  saving.failure = null;
  banner("unsaved");
  emit("state");
  for (let first = true; queue.length; first = false) {
    try {
      queue[0].resolve(await queue[0].send(overwrite && first));
    } catch (error) {
      saving.failure = error;
      showFailure();
      break;
    }
    queue.shift();
    saving.finished++;
  }
  if (overwrite && !saving.failure) emit("reload");
  emit("state");
}

function showFailure() {
  const conflict = saving.failure.status === CONFLICT;
  const reason = conflict
    ? "The study was changed in another tab or by an analysis."
    : saving.failure.message;
  // A refusal concerns one change, so those behind it are still saved.
  const discard = async () => {
    for (const { resolve } of queue.splice(0, conflict ? Infinity : 1)) resolve();
    await drain();
    if (!saving.failure) emit("reload");
  };
  banner(
    "unsaved",
    `${plural(queue.length, "change")} not saved. ${reason}`,
    button(conflict ? "Save mine as well" : "Try again", () => drain(conflict)),
    button(conflict ? "Discard mine" : queue.length > 1 ? "Discard the first" : "Discard it", discard),
  );
}

/**
 * A function that saves new versions of one value. Each goes with the version last `seen`, so that the
 * server can refuse to overwrite another tab's. `send({value, seen})` returns what is now stored.
 */
export function saver(send, seen) {
  return (changed) => {
    const value = structuredClone(changed);
    return save(async (overwrite) => (seen = await send({ value, seen: overwrite ? null : seen })));
  };
}

function change(path, body) {
  return save(async (overwrite) => {
    const answer = await post(path, { ...body, revision: overwrite ? null : store.study.revision });
    const { revision, undo, redo, removed, summary } = answer;
    Object.assign(store.study, { revision, undo, redo });
    const made = { calls: toRows(answer.calls), removed, summary, travelled: path !== "edit" };
    emit(answer.reload ? "reload" : "edit", made);
    if (
      !answer.reload &&
      made.calls.some(({ label }) => label && !store.types.some(({ name }) => name === label))
    )
      loadTypes();
    return made;
  });
}

/** Save edits as one step. Resolves to the change: `calls`, `removed` and `summary`. */
export const edit = (...edits) => change("edit", { edits });

/** "undo" or "redo". It waits its turn, because what there is to undo depends on the saves before it. */
export async function travel(direction) {
  if (saving.failure) return;
  if (queue.length) await save(() => {});
  if (!store.study[direction]) return;
  const made = await change(direction);
  if (made) toast(`${direction === "undo" ? "Undone" : "Redone"}: ${made.summary}`);
}

addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
