// Which collections the API key opens, and what it may do there.

import { collection, collectionLink } from "../address.js";
import { json, pause } from "../api.js";
import { fill } from "../ui/dom.js";
import { failure } from "../ui/notices.js";

const RETRY_SECONDS = 2;

let granted = { access: "read", collections: [] };

export const mayWrite = () => granted.access !== "read";
export const isAdministrator = () => granted.access === "admin";

/** Returns the collections that the key opened when the page was loaded. */
export const knownCollections = () => granted.collections;

/**
 * Resolves to whether the key opens the address's collection. One that is bound to another takes
 * the page there. While the service does not answer, `place` says why.
 */
export async function enterCollection(place) {
  granted = await askUntilAnswered(place);
  addEventListener("key-stored", reloadIfAccessDiffers);
  if (opensThisCollection(granted)) return true;
  const [own] = granted.collections;
  if (own && !isAdministrator()) {
    // The rest of an address that names another collection means nothing in this one.
    location.replace(collectionLink(own.name) + (location.search ? "" : location.hash));
  }
  return false;
}

async function askUntilAnswered(place) {
  for (;; await pause(RETRY_SECONDS)) {
    try {
      const answer = await json("/collections");
      fill(place);
      return answer;
    } catch (error) {
      fill(place, failure(error));
    }
  }
}

function opensThisCollection({ collections }) {
  return collections.some(({ name }) => name === collection);
}

/** A key that takes a revoked one's place lets the work in hand go on, if it has the same rights. */
async function reloadIfAccessDiffers() {
  const now = await json("/collections").catch(() => null);
  if (now?.access !== granted.access || !opensThisCollection(now)) location.reload();
}
