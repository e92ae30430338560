// Several photos to act on: some that were picked, or all that match the gallery's filters.
// `selectors` are the parameters of PATCH and DELETE /images, one set a request.

import { changed } from "../address.js";
import { wholeList } from "../api.js";
import { hasFile } from "./files.js";
import { FOLDER } from "./filters.js";

const IDS_A_REQUEST = 100; // they travel in the address

export function thesePhotos(photos) {
  const ids = photos.map(({ id }) => id);
  const selectors = [];
  for (let start = 0; start < ids.length; start += IDS_A_REQUEST) {
    selectors.push(changed({}, { id: ids.slice(start, start + IDS_A_REQUEST) }));
  }
  return {
    count: ids.length,
    hasFiles: photos.some(hasFile),
    knownIds: ids,
    ids: async () => ids,
    selectors,
  };
}

export function allMatches(filters, count) {
  const ids = async () => (await wholeList("images", "images", filters)).map(({ id }) => id);
  const selectors = [filters.size ? filters : changed({}, { all: true })];
  const isByFolder = filters.getAll("where").some((each) => each.startsWith(FOLDER));
  return { count, hasFiles: true, isByFolder, knownIds: [], ids, selectors };
}
