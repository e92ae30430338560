// Groups of copies of one picture. The user keeps one, and the rest leave the collection.

import { changed, link } from "../address.js";
import { json } from "../api.js";
import { catalog } from "../catalog.js";
import { needsNewerModel } from "../model/move.js";
import { thesePhotos } from "../photos/batch.js";
import { tile } from "../photos/grid.js";
import { confirmDeletion, deletePhotos } from "../photos/deleting.js";
import { button, el, fill } from "../ui/dom.js";
import { emptyState, working } from "../ui/notices.js";
import { pagedList } from "../ui/paged.js";
import { showListPage } from "./list-page.js";

const PAGE = 20;
const RECHECK_SECONDS = 1;

const groups = new Map(); // each row on show, with the photos that it has left

addEventListener("collection-changed", ({ detail: { deleted } }) => {
  for (const [row, photos] of groups) {
    const left = photos.filter(({ id }) => !deleted.includes(id));
    if (left.length < photos.length) drawGroup(row, left);
  }
});

export function showDuplicates(root) {
  const note = el("div");
  groups.clear();

  /** Groups on show are not redrawn unasked, since a click on one deletes photos. */
  function unfinished(isEmpty) {
    const notice = working("Some photos are still being compared…");
    const again = () => showDuplicates(root);
    async function check() {
      if (!notice.checkVisibility()) return;
      const page = await json("duplicates", { params: { limit: 1 } }).catch(() => null);
      if (isEmpty && (page?.ready || page?.groups.length)) again();
      else if (page?.ready)
        fill(note, button({ onclick: again }, "All compared: show every group"));
      else setTimeout(check, RECHECK_SECONDS * 1000);
    }
    setTimeout(check, RECHECK_SECONDS * 1000);
    return notice;
  }

  async function load(cursor) {
    const model = await catalog();
    if (!model.hasLook) {
      fill(note, needsNewerModel("Finding duplicates", model));
      return { rows: [] };
    }
    const page = await json("duplicates", { params: changed({}, { limit: PAGE, cursor }) });
    const isEmpty = !cursor && !page.groups.length;
    fill(note, page.ready ? isEmpty && emptyState("copies", "No duplicates") : unfinished(isEmpty));
    return { rows: page.groups.map(({ images }) => drawGroup(el("li"), images)), next: page.next };
  }

  showListPage(
    root,
    el("h1", {}, "Duplicates"),
    "Copies of one picture, the largest first. Keep one, and the others leave the collection with their metadata and marks. Files on your disk are not touched.",
    note,
    pagedList(load, { class: "cards" }),
  );
}

function drawGroup(row, photos) {
  groups.set(row, photos);
  if (photos.length > 1) {
    const copies = photos.map((photo) => copy(photo, photos));
    return fill(row, el("div", { class: "copies" }, copies));
  }
  const hadFocus = row.contains(document.activeElement);
  fill(row, el("p", { class: "muted", tabindex: -1 }, `Kept ${photos[0]?.name ?? "none"}.`));
  if (hadFocus) row.firstChild.focus();
  return row;
}

function copy(photo, photos) {
  async function keep() {
    const rest = thesePhotos(photos.filter((each) => each !== photo));
    // A file can be restored, so only an upload needs a second thought.
    if (!rest.hasUploads || (await confirmDeletion(rest))) deletePhotos(rest);
  }
  const place = photo.sources.length ? [photo.metadata.folder ?? []].flat().join(", ") : "uploaded";
  const facts = [`${photo.width} × ${photo.height}`, place].filter(Boolean).join(" · ");
  return el(
    "div",
    {},
    tile(photo, link("duplicates", { photo: photo.id })),
    el("strong", { title: photo.sources.join("\n") || photo.name }, photo.name),
    el("small", {}, facts),
    button({ "aria-label": `Keep only ${photo.name}`, onclick: keep }, "Keep only this"),
  );
}
