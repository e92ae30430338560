// What the browser remembers of a collection is kept apart from what it remembers of the others.

import { collection, DEFAULT_COLLECTION } from "../address.js";

/** Returns the key under which this collection's `item` is kept in the browser's storage. */
export function storageKey(item) {
  return collection === DEFAULT_COLLECTION ? item : `${collection}/${item}`;
}

/** Removes all that is kept of a deleted collection, so that a namesake starts afresh. */
export function forgetCollection(name) {
  for (const storage of [localStorage, sessionStorage]) {
    const keys = Object.keys(storage).filter((key) => key.startsWith(`${name}/`));
    for (const key of keys) storage.removeItem(key);
  }
}
