// Files of the served folders that were removed from the collection, and the way back in.

import { changed } from "../address.js";
import { json, request } from "../api.js";
import { backToGallery } from "../photos/back.js";
import { button, counted, el, fill, icon } from "../ui/dom.js";
import { pagedList } from "../ui/paged.js";
import { toastFailure } from "../ui/toast.js";

export function showRemoved(root) {
  const title = el("h1", {}, "Removed files");
  async function load(cursor) {
    const { files, total, next } = await json("ignored", { params: changed({}, { cursor }) });
    title.textContent = total ? counted(total, "removed file") : "No removed files";
    return { rows: files.map(row), next };
  }
  fill(
    root,
    el(
      "section",
      { class: "content column" },
      backToGallery(),
      title,
      el(
        "p",
        { class: "muted" },
        "A photo that you remove stays on your disk, and is left out of the collection until you restore it here.",
      ),
      pagedList(load, { class: "rows" }),
    ),
  );
}

function row({ id, name, sources }) {
  const restore = () =>
    request(`ignored/${encodeURIComponent(id)}`, { method: "DELETE" }).then(
      () => action.replaceWith(el("small", { role: "status" }, "Back once its folder is read")),
      toastFailure,
    );
  const action = button(
    { "aria-label": `Restore ${name}`, onclick: restore },
    icon("undo"),
    "Restore",
  );
  const paths = sources.map((path) => el("small", {}, path));
  return el("li", {}, el("div", {}, el("strong", {}, name), paths), action);
}
