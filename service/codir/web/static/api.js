// Every request goes through here. Paths are relative, so the page works behind a proxy's sub-path.

import { changed, collection, DEFAULT_COLLECTION } from "./address.js";
import { askForKey, authorization, storedKey } from "./key.js";
import { save } from "./ui/dom.js";

export const LARGEST_PAGE = 1000;

class Problem extends Error {
  constructor(message, { status = 0, retryAfter = 0, body = {} } = {}) {
    super(message);
    Object.assign(this, { status, retryAfter, body });
  }
}

/**
 * Returns the address of a `path` within the collection. One that begins with a slash, as those in
 * the service's answers do, starts from the service instead, and may bring a query.
 */
export function url(path, params = {}) {
  const base = collection === DEFAULT_COLLECTION ? "" : collectionPath(collection);
  const whole = path.startsWith("/") ? path : `${base}/${path}`;
  const address = new URL(`.${whole}`, document.baseURI);
  for (const [name, value] of new URLSearchParams(params)) address.searchParams.append(name, value);
  return address.href;
}

export function form(field, files) {
  const body = new FormData();
  for (const file of files) body.append(field, file);
  return body;
}

export async function request(path, { params, headers, ...options } = {}) {
  for (;;) {
    const key = storedKey();
    const response = await fetch(url(path, params), {
      ...options,
      headers: { ...headers, ...(key && { Authorization: authorization(key) }) },
    }).catch(async (error) => {
      if (error.name === "AbortError") throw error;
      // A browser reports a file that it can no longer read as a failure of the network.
      for (const file of filesIn(options.body)) await read(file, 1);
      throw new Problem("The service does not answer. Is codir still running?", { retryAfter: 5 });
    });
    if (response.ok) return response;
    const problem = await problemIn(response);
    if (problem.status === 401) await askForKey(key);
    else if (problem.status === 429) await pause(problem.retryAfter || 1);
    else throw problem;
  }
}

export async function json(path, options) {
  return (await request(path, options)).json();
}

export function send(method, path, body, params) {
  const headers = { "Content-Type": "application/json" };
  return json(path, { method, params, headers, body: JSON.stringify(body) });
}

/** Resolves to the items under `field` on every page of the listing at `path`. */
export async function wholeList(path, field, params = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await json(path, { params: changed(params, { limit: LARGEST_PAGE, cursor }) });
    items.push(...page[field]);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** Saves an answer as a file. A plain link could not send the API key. */
export async function download(path, options) {
  const response = await request(path, options);
  const disposition = response.headers.get("Content-Disposition");
  const [, encoded, plain] = disposition.match(/filename(?:\*=utf-8''(.+)|="(.+)")/i);
  save(await response.blob(), plain ?? decodeURIComponent(encoded));
}

export const collectionPath = (name) => `/collections/${encodeURIComponent(name)}`;
export const imagePath = (id) => `images/${encodeURIComponent(id)}`;
export const labelPath = (name) => `labels/${encodeURIComponent(name)}`;
export const tableModelPath = (name) => `tabular/models/${encodeURIComponent(name)}`;

/** The first `size` bytes of a file on the user's disk. */
export function read(file, size = file.size) {
  return (size < file.size ? file.slice(0, size) : file).arrayBuffer().catch(() => {
    throw new Problem(`Cannot read ${file.name}: it was moved or changed. Choose it again.`, {
      body: { unreadable: file },
    });
  });
}

function filesIn(body) {
  const parts = body instanceof FormData ? [...body.values()] : [body];
  return parts.filter((part) => part instanceof File);
}

export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

async function problemIn(response) {
  // A proxy in front of the service answers in HTML.
  const body = await response.json().catch(() => ({}));
  return new Problem(body.detail ?? `The service answered with status ${response.status}.`, {
    status: response.status,
    retryAfter: Number(response.headers.get("Retry-After")) || 0,
    body,
  });
}
