// What the model knows and the collection holds. Fetched once, and again after a change.

import { json, pause } from "./api.js";

let pending = null;

export function catalog() {
  pending ??= load().catch((error) => {
    pending = null;
    throw error;
  });
  return pending;
}

/**
 * Tells the views. `deleted` and `marked` are ids, where known; `ongoing` means more to come.
 * `restored` is given when photos have come back from the trash: their ids, where known.
 */
export function collectionChanged({ deleted = [], marked = [], restored, ongoing = false } = {}) {
  pending = null;
  const detail = { deleted, marked, restored, ongoing };
  dispatchEvent(new CustomEvent("collection-changed", { detail }));
}

/** The catalog, once the service is ready. Meanwhile the view says why it is not. */
export async function catalogOnceReady() {
  let model;
  while (!(model = await catalog().catch(() => null))) await pause(3);
  return model;
}

async function load() {
  const [card, { labels, off }] = await Promise.all([json("model"), json("labels")]);
  const parents = new Map(
    labels.map(({ label, parent }) => [label, parent === label ? null : parent]),
  );
  const own = labels.filter(({ origin }) => origin === "model").map(({ label }) => label);
  const groups = new Set(own.map((label) => parents.get(label)));
  return {
    card,
    name: card.name,
    newer: card.newer,
    hasText: card.text,
    hasHeatmaps: card.heatmaps,
    hasLook: card.look,
    context: card.context,
    labels: labels.toSorted((a, b) => b.count - a.count || a.label.localeCompare(b.label)),
    off,
    parents,
    groups,
    facets: new Map(labels.map(({ label, facet }) => [label, facet])),
    objects: new Set(own.filter((label) => !groups.has(label))),
  };
}

/** Leaves out `animal` where `dog` already says so. `dog` stays beside `poodle`: it swaps best. */
export function specific(tags, { parents, objects }) {
  const implied = new Set(tags.map(({ label }) => parents.get(label)));
  return tags.filter(({ label }) => !implied.has(label) || objects.has(label));
}
