// Files of the served folders that were deleted from the collection, and the way back in.

import { changed } from "../address.js";
import { json, request } from "../api.js";
import { button, el, icon } from "../ui/dom.js";
import { pagedList } from "../ui/paged.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { showListPage } from "./list-page.js";

export function showIgnored(root) {
  const title = el("h1", {}, "Ignored files");
  async function load(cursor) {
    const { files, total, next } = await json("ignored", { params: changed({}, { cursor }) });
    title.textContent = total ? counted(total, "ignored file") : "No ignored files";
    return { rows: files.map(row), next };
  }
  showListPage(
    root,
    title,
    "A file that you delete from the collection stays on your disk, and is ignored until you let it back in.",
    pagedList(load, { class: "rows" }),
  );
}

function row({ id, name, sources }) {
  const readmit = () =>
    request(`ignored/${encodeURIComponent(id)}`, { method: "DELETE" }).then(
      () => action.replaceWith(el("small", { role: "status" }, "Back once its folder is read")),
      toastFailure,
    );
  const action = button(
    { "aria-label": `Let back in: ${name}`, onclick: readmit },
    icon("undo"),
    "Let back in",
  );
  const paths = sources.map((path) => el("small", {}, path));
  return el("li", {}, el("div", {}, el("strong", {}, name), paths), action);
}
