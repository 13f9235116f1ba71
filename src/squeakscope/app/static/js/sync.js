// Keeps the tab in step with the server: other tabs' edits, the job's progress, a lost connection.

import { get, post, useStudy } from "./lib/api.js";
import { banner, toast } from "./lib/dialogs.js";
import { saving } from "./saving.js";
import { emit, store } from "./store.js";

const CALM_MS = 5000;

let reloaded = -Infinity;
let timer = 0;
let asked = 0;
let stopped = false;
const waiting = [];

export async function poll() {
  clearTimeout(timer);
  const [mine, saves] = [++asked, saving.finished];
  try {
    const state = await get("state");
    if (mine !== asked || stopped) return;
    banner("connection", state.study?.error);
    const ended = follow(state.job);
    if (!saving.waiting && saving.finished === saves && !state.study?.error) adopt(state.study, ended);
    emit("state");
    if (ended) for (const resolve of waiting.splice(0)) resolve(ended);
  } catch (error) {
    if (mine !== asked || stopped) return;
    banner("connection", error.message);
  }
  timer = setTimeout(poll, store.job?.state === "running" ? 300 : 1500);
}

export function stopPolling() {
  stopped = true;
  clearTimeout(timer);
}

function adopt(study, ended) {
  const before = store.study;
  const working = store.job?.state === "running";
  // An analysis changes the study with every file, far more often than pages should load it.
  if (working && study?.key === before?.key && performance.now() < reloaded + CALM_MS) return;
  store.study = study;
  useStudy(study?.key ?? "");
  if (study?.key !== before?.key) emit("study");
  else if (study && (study.revision !== before.revision || ended?.changes_study)) {
    reloaded = performance.now();
    if (!ended && !working) toast("Updated with changes made elsewhere.");
    emit("reload");
  }
}

/** Returns the job if it has just ended. */
function follow(job) {
  const wasRunning = store.job?.state === "running";
  store.job = job;
  if (!wasRunning || !job || job.state === "running") return null;
  if (job.state === "cancelled") toast(`Stopped: ${job.title.toLowerCase()}.`);
  emit("ended", job);
  return job;
}

/** Start a job on the server. Resolves, when it has ended, to the job if it is done and otherwise to null. */
export async function runJob(path, body) {
  // A brief job, such as the report's, is waited for. An analysis is not: the server says that it is busy.
  while (store.job?.state === "running" && !store.job.changes_study) await jobEnd();
  store.job = await post(path, body);
  const { number } = store.job;
  const ending = jobEnd();
  poll();
  const job = await ending;
  return job.number === number && job.state === "done" ? job : null;
}

const jobEnd = () => new Promise((resolve) => waiting.push(resolve));
