// A search: the query photo and its labels on one side, the results on the other.

import { changed, go, link } from "../address.js";
import { form, json } from "../api.js";
import { catalog } from "../catalog.js";
import { el, fill, icon } from "../ui/dom.js";
import { emptyState, failure, working } from "../ui/notices.js";
import { queryPanel } from "./panel.js";
import { showResults } from "./results.js";

// Files from the user's disk, by the `file` parameter. They last as long as the tab's page.
const files = new Map();

const side = el("aside", { class: "query", "aria-label": "Query" });
const results = el("section", { class: "content results", "aria-label": "Results" });

let panel = null; // { key, update }, kept while only the edits change
let running = new AbortController();

export function searchByFile([file]) {
  const token = Date.now().toString(36);
  files.set(token, file);
  go("search", { file: token });
}

addEventListener("hashchange", () => {
  if (!location.hash.startsWith("#search")) {
    running.abort();
    panel = null;
  }
});

export async function showSearch(root, params) {
  running.abort();
  const { signal } = (running = new AbortController());
  const file = files.get(params.get("file"));
  if (params.has("file") && !file) {
    panel = null;
    return fill(root, fileIsGone());
  }
  if (!["id", "file", "text", "add", "with"].some((name) => params.has(name))) {
    return location.replace(link("photos")); // the last thing asked for was taken back
  }
  const key = `${params.get("id")} ${params.get("file")}`;
  if (panel?.key !== key) {
    panel = null;
    fill(root, fill(side, backLink()), fill(results, working("Searching…")));
    scrollTo(0, 0);
  }
  results.ariaBusy = "true";
  try {
    const model = await catalog();
    if (!panel) {
      const subject = await describe(params.get("id"), file, model, signal);
      signal.throwIfAborted();
      const { element, update } = queryPanel(subject, model);
      fill(side, backLink(), element);
      panel = { key, update };
    }
    panel.update(params);
    await showResults(results, changed(params, { file: null }), file, model, signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(
      results,
      failure(error, () => showSearch(root, params)),
    );
  }
  results.ariaBusy = null;
}

/** What the search starts from: a stored `photo`, a `file`, or neither; and the labels it shows. */
async function describe(id, file, model, signal) {
  if (!id && !file) return { tags: [] };
  const [photo, { labels }] = await Promise.all([
    id && json(`images/${encodeURIComponent(id)}`, { signal }),
    json("classify", {
      method: "POST",
      params: { explain: model.hasHeatmaps, ...(id && { id }) },
      body: file && form("file", [file]),
      signal,
    }),
  ]);
  return { photo, file, tags: labels };
}

function backLink() {
  return el("a", { class: "back", href: link("photos") }, icon("back"), "All photos");
}

function fileIsGone() {
  return emptyState(
    "photo",
    "This search started from a file",
    el(
      "p",
      {},
      "The file was never stored. Drop it here again, or add it to the collection to get a link that can be shared.",
    ),
    el("a", { class: "button", href: link("photos") }, "Show all photos"),
  );
}
