// Talks to the server.

import { inAppWords } from "./wording.js";

/** A refusal from the server, or status 0 if it could not be reached. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

let studyKey = "";

/** Name the study that this tab shows, so that the server refuses its requests once another is open. */
export function useStudy(key) {
  studyKey = key;
}

export const address = (path, query = {}) =>
  `api/${path}?${new URLSearchParams({ ...query, study: studyKey })}`;

export async function request(path, { query, body, signal } = {}) {
  const sending = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  let response;
  try {
    response = await fetch(address(path, query), { ...sending, signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new ApiError("Squeakscope does not answer. Check that its window is still open.", 0);
  }
  if (!response.ok) {
    const { error } = await response.json().catch(() => ({ error: response.statusText }));
    throw new ApiError(inAppWords(error), response.status);
  }
  return response;
}

export const get = async (path, query) => (await request(path, { query })).json();
export const post = async (path, body = {}) => (await request(path, { body })).json();

/** Objects from a table that was sent as columns. */
export function toRows(columns) {
  const names = Object.keys(columns);
  const template = Object.fromEntries(names.map((name) => [name, null]));
  return (columns[names[0]] ?? []).map((_, index) => {
    const row = { ...template };
    for (const name of names) row[name] = columns[name][index];
    return row;
  });
}

/** Wrap an asynchronous loader so that only the answer to its latest call reaches `show`. */
export function latestOnly(load, show) {
  let latest = 0;
  return async (...given) => {
    const mine = ++latest;
    const answer = await load(...given);
    if (mine === latest) show(answer);
  };
}
