// What the trash's screen asks of the service.

import { changed } from "../address.js";
import { json, request } from "../api.js";
import { thesePhotos } from "../photos/batch.js";

const LARGEST_PAGE = 1000;

/** Resolves to the items under `field` on every page of the listing at `path`. */
export async function wholeList(path, field) {
  const items = [];
  let cursor = null;
  do {
    const page = await json(path, { params: changed({}, { limit: LARGEST_PAGE, cursor }) });
    items.push(...page[field]);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** Resolves to how many photos were `restored`, and the service's `warnings`. */
export function restore(params) {
  return json("trash/restore", { method: "POST", params });
}

export function erase(params) {
  return request("trash", { method: "DELETE", params });
}

/**
 * Returns the parameters, one set a request, that select the whole trash and the photos `keptOut`.
 * The service restores or erases a photo that is kept out only when it is named.
 */
export function allAnd(keptOut) {
  return [{ all: true }, ...thesePhotos(keptOut).selectors];
}
