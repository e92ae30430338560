// Files that are kept out and have no photo in the trash: erased ones, and copies of photos that stay.

import { request, wholeList } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { button, el, icon } from "../ui/dom.js";
import { pagedList } from "../ui/paged.js";
import { toastFailure } from "../ui/toast.js";

const PAGE = 50;

/** Resolves to the section that lists them, or to null if there are none. */
export async function otherFilesKeptOut() {
  const ignored = await wholeList("ignored", "files");
  const photos = ignored.length ? await wholeList("trash", "images") : [];
  const inTrash = new Set(photos.filter((photo) => photo.ignored).map(({ id }) => id));
  const files = ignored.filter(({ id }) => !inTrash.has(id));
  if (!files.length) return null;

  function load(cursor) {
    const start = cursor ?? 0;
    const end = start + PAGE;
    return { rows: files.slice(start, end).map(row), next: end < files.length ? end : null };
  }
  return el(
    "section",
    { class: "kept-out", "aria-label": "Other files kept out" },
    el("h2", {}, "Other files kept out"),
    el(
      "p",
      { class: "muted" },
      "These are still on your disk. Their photos were erased, or are in the collection through another copy.",
    ),
    pagedList(load, { class: "rows" }),
  );
}

function row({ id, name, sources }) {
  async function letBackIn() {
    await request(`ignored/${encodeURIComponent(id)}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) throw error; // otherwise it is no longer kept out, as was wanted
    });
    const outcome = el("small", { tabindex: -1 }, "No longer kept out");
    action.replaceWith(outcome);
    outcome.focus();
    collectionChanged();
  }
  const action = button(
    { "aria-label": `Let back in: ${name}`, onclick: () => letBackIn().catch(toastFailure) },
    icon("undo"),
    "Let back in",
  );
  const paths = sources.map((path) => el("small", {}, path));
  return el("li", {}, el("div", {}, el("strong", {}, name), paths), action);
}
