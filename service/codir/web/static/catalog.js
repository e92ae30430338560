// What the model knows and the collection holds. Fetched once, and again after a change.

import { json } from "./api.js";

let pending = null;

export function catalog() {
  pending ??= load().catch((error) => {
    pending = null;
    throw error;
  });
  return pending;
}

export function collectionChanged(removedId = null) {
  pending = null;
  dispatchEvent(new CustomEvent("collection-changed", { detail: { removedId } }));
}

async function load() {
  const [model, { labels }] = await Promise.all([json("model"), json("labels")]);
  const parents = new Map(
    labels.map(({ label, parent }) => [label, parent === label ? null : parent]),
  );
  return {
    hasText: model.text,
    hasHeatmaps: model.heatmaps,
    hasLook: model.look,
    context: model.context,
    labels: labels.toSorted((a, b) => b.count - a.count || a.label.localeCompare(b.label)),
    parents,
    groups: new Set(parents.values()),
  };
}

/** Leaves out `animal` where `dog` already says so. */
export function specific(tags, { parents }) {
  const implied = new Set(tags.map(({ label }) => parents.get(label)));
  return tags.filter(({ label }) => !implied.has(label));
}
