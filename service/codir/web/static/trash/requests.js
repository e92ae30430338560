// What the trash's screen asks of the service.

import { json, request } from "../api.js";
import { thesePhotos } from "../photos/batch.js";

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
