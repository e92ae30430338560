// The trash: photos that were deleted or whose files have gone, and the files that are kept out.

import { changed } from "../address.js";
import { json } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { showListPage } from "../gallery/list-page.js";
import { button, el, fill, icon } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
import { pagedList } from "../ui/paged.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { emptyTrash, restoreAll } from "./all.js";
import { trashCard } from "./card.js";
import { otherFilesKeptOut } from "./kept-out.js";

const PAGE = 60;
const PURPOSE =
  "Photos that you deleted, and those whose files have gone, with their captions, keywords and labels. " +
  "A file that you delete here stays on your disk, and is kept out of the collection until you restore it.";

let shown = null; // { root, total }

// A redraw loses the reader's place, so it is only for a change that this screen does not show yet.
addEventListener("collection-changed", async ({ detail: { ongoing } }) => {
  const state = shown;
  if (ongoing || !state || state.root.hidden) return;
  const page = await json("trash", { params: { limit: 1 } }).catch(() => null);
  if (page && state === shown && page.total !== state.total) showTrash(state.root);
});

export function showTrash(root) {
  const state = (shown = { root, total: null });
  const tally = el("p", { class: "muted", role: "status" });
  const tools = el(
    "div",
    { class: "tools last", hidden: true },
    wholeTrashButton(restoreAll, { class: "primary" }, icon("undo"), "Restore all"),
    wholeTrashButton(emptyTrash, {}, icon("trash"), "Empty the trash…"),
  );
  const others = el("div");

  function wholeTrashButton(act, attributes, ...children) {
    async function onclick() {
      if (tools.ariaBusy) return;
      tools.ariaBusy = "true";
      await act().catch(toastFailure);
      tools.ariaBusy = null;
      collectionChanged({ restored: [] });
    }
    return button({ ...attributes, onclick }, children);
  }

  function count(total) {
    state.total = total;
    tally.textContent = total ? counted(total, "photo") : "The trash is empty.";
    tools.hidden = !total;
  }

  async function drawOthers() {
    fill(others, await otherFilesKeptOut().catch((error) => failure(error, drawOthers)));
  }

  function card(photo) {
    return trashCard(photo, (item, { isErased }) => {
      item.remove();
      count(state.total - 1);
      if (isErased && photo.ignored) drawOthers();
      collectionChanged(isErased ? {} : { restored: [photo.id] });
    });
  }

  async function load(cursor) {
    const page = await json("trash", { params: changed({}, { limit: PAGE, cursor }) });
    count(page.total);
    return { rows: page.images.map(card), next: page.next };
  }

  showListPage(
    root,
    el("h1", {}, "Trash"),
    PURPOSE,
    el("div", { class: "heading trash-tools" }, tally, tools),
    pagedList(load, { class: "copies trash", "aria-label": "Photos in the trash" }),
    others,
  );
  drawOthers();
}
