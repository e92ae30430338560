// The threshold that was last chosen for each model, in this browser.

import { storageKey } from "../collections/storage.js";

const key = (name) => storageKey(`codir-threshold:${location.pathname}:${name}`);

/** The place among `steps` of the model's remembered threshold, or -1. */
export function rememberedStep(name, steps) {
  const stored = localStorage.getItem(key(name));
  return steps.findIndex(({ threshold, positive }) => `${threshold} ${positive}` === stored);
}

export function rememberStep(name, { threshold, positive }) {
  localStorage.setItem(key(name), `${threshold} ${positive}`);
}

export function forgetStep(name) {
  localStorage.removeItem(key(name));
}
