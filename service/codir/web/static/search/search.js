// A search: the query photo and its labels on one side, the results on the other.

import { current, goInstead } from "../address.js";
import { form, imagePath, json, pause } from "../api.js";
import { catalog } from "../catalog.js";
import { backToGallery, galleryParams } from "../photos/back.js";
import { el, fill } from "../ui/dom.js";
import { failure, working } from "../ui/notices.js";
import { examplesIn, withoutExamples } from "./examples.js";
import { askForFile, awaitsFile, fileOf } from "./files.js";
import { queryPanel } from "./panel.js";
import { explainHitsOf } from "./reasons.js";
import { findResults, resultsHeading } from "./results.js";
import { takeBegun } from "./swap.js";

const KEPT = 20;

const side = el("aside", { class: "query", "aria-label": "Query" });
const results = el("section", { class: "content results", "aria-label": "Hits" });

const earlier = new Map(); // the latest searches' results, so that Back returns to the same place
let panel = null; // kept while only the edits change
let running = new AbortController();

addEventListener("hashchange", () => {
  if (!location.hash.startsWith("#search")) {
    running.abort();
    panel = null;
  }
});

addEventListener("collection-changed", ({ detail: { deleted, marked, restored } }) => {
  for (const { grid } of earlier.values()) grid.remove(deleted);
  if (restored) earlier.clear();
  const { params } = current();
  const id = params.get("id");
  if (!panel) return;
  if (deleted.includes(id)) goInstead("photos", galleryParams());
  else if (examplesIn(params).some((each) => deleted.includes(each))) {
    goInstead("search", withoutExamples(params, deleted));
  } else if (marked.includes(id)) {
    panel = null;
    dispatchEvent(new Event("view-outdated"));
  } else if (restored) dispatchEvent(new Event("view-outdated"));
});

addEventListener("model-changed", () => {
  earlier.clear();
  panel = null;
});

export async function showSearch(root, params, { isReturn = false, place = 0 } = {}) {
  running.abort();
  const { signal } = (running = new AbortController());
  const begun = takeBegun(params.get("id"));
  explainHitsOf(null);
  if (awaitsFile()) {
    panel = null;
    return fill(root, el("section", { class: "content" }, backToGallery(), askForFile()));
  }
  if (!["id", "file", "text", "add", "with", "like"].some((name) => params.has(name))) {
    return goInstead("photos", galleryParams()); // the last thing asked for was taken back
  }
  const key = `${params.get("id")} ${params.get("file")}`;
  if (panel?.key !== key) {
    panel = null;
    fill(root, fill(side, backToGallery()), fill(results, working("Searching…")));
  }
  root.classList.toggle("by-words", !params.has("id") && !params.has("file"));
  results.ariaBusy = "true";
  try {
    const [model, file] = await Promise.all([catalog(), fileOf(params)]);
    const subject = panel ? null : await describe(params.get("id"), file, model, signal);
    signal.throwIfAborted();
    if (subject) {
      panel = { key, ...queryPanel(subject, model) };
      fill(side, backToGallery(), panel.element);
    }
    panel.update(params);
    if (begun) panel.begin(begun);
    // Free text may start the download of the model's text side, which the search then waits for.
    if (model.card.text_tower?.state === "waiting") {
      pause(1).then(() => dispatchEvent(new Event("model-busy")));
    }
    const kept = isReturn && earlier.get(String(params));
    const found = kept || (await findResults(params, file, model, signal));
    signal.throwIfAborted();
    keep(String(params), found);
    panel.showAnswer(found.query);
    explainHitsOf(found);
    fill(results, found.element);
    scrollTo(0, kept ? place : 0);
    dispatchEvent(new Event("tiles-changed")); // for a hit that was open before they came
  } catch (error) {
    if (signal.aborted) return;
    // With the heading, a filter that caused the error can still be cleared.
    fill(
      results,
      resultsHeading(params),
      failure(error, () => showSearch(root, params)),
    );
  }
  results.ariaBusy = null;
}

function keep(address, found) {
  earlier.delete(address);
  earlier.set(address, found);
  if (earlier.size > KEPT) earlier.delete(earlier.keys().next().value);
}

/** What the search starts from: a stored `photo`, a `file`, or neither; and the labels it shows. */
async function describe(id, file, model, signal) {
  if (!id && !file) return { tags: [] };
  const [photo, { labels }] = await Promise.all([
    id && json(imagePath(id), { signal }),
    json("classify", {
      method: "POST",
      params: { explain: model.hasHeatmaps, ...(id && { id }) },
      body: file && form("file", [file]),
      signal,
    }),
  ]);
  return { photo, file, tags: labels };
}
