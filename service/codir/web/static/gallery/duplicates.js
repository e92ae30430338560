// Groups of copies of one picture. The user keeps one, and the rest go to the trash.

import { changed, link } from "../address.js";
import { json, request } from "../api.js";
import { catalog, collectionChanged } from "../catalog.js";
import { needsNewerModel } from "../model/move.js";
import { tile } from "../photos/grid.js";
import { deletionIn, offerUndo } from "../trash/undo.js";
import { dialog } from "../ui/dialog.js";
import { button, el, fill } from "../ui/dom.js";
import { emptyState, working } from "../ui/notices.js";
import { pagedList } from "../ui/paged.js";
import { counted, quoted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { showListPage } from "./list-page.js";

const PAGE = 20;
const RECHECK_SECONDS = 1;

const groups = new Map(); // each row on show, with `all` its photos and those that it has `left`

addEventListener("collection-changed", ({ detail: { deleted, restored = [] } }) => {
  for (const [row, { all, left }] of groups) {
    const stays = (photo) => left.includes(photo) && !deleted.includes(photo.id);
    const now = all.filter((photo) => stays(photo) || restored.includes(photo.id));
    if (now.length !== left.length) drawGroup(row, all, now);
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
    "Copies of one picture, the best first. The one that you keep gains the captions, keywords and labels of the others, which go to the trash. Files on your disk are not touched.",
    note,
    pagedList(load, { class: "cards" }),
  );
}

function drawGroup(row, all, photos = all) {
  groups.set(row, { all, left: photos });
  if (photos.length > 1) {
    const copies = photos.map((photo) => copy(photo, photos));
    fill(row, el("div", { class: "copies" }, copies));
  } else fill(row, el("p", { class: "muted" }, `Kept ${photos[0]?.name ?? "none"}.`));
  return row;
}

function copy(photo, photos) {
  const rest = photos.filter((each) => each !== photo);
  // The rows below move up as this one folds, so a double click could reach another group.
  const keep = ({ detail: clicks }) => clicks > 1 || keepOnly(photo, rest).catch(toastFailure);
  return el(
    "div",
    {},
    tile(photo, link("duplicates", { photo: photo.id })),
    el("strong", { title: photo.sources.join("\n") || photo.name }, photo.name),
    el("small", {}, whatIsKept(photo)),
    button({ "aria-label": `Keep only ${photo.name}`, onclick: keep }, "Keep only this"),
  );
}

/** The size of what codir can give back, and where that is. */
function whatIsKept({ kept, kept_width, kept_height, metadata }) {
  const size = `${kept_width} × ${kept_height}`;
  if (kept === "preview") return `${size} · only a preview, with no file`;
  const folders = [metadata.folder ?? []].flat().join(", ");
  const away = kept === "away" && "only a preview, as the file cannot be reached now";
  return [size, folders, away].filter(Boolean).join(" · ");
}

async function keepOnly(photo, rest) {
  if (!(await confirmKeeping(photo, rest))) return;
  const ids = rest.map(({ id }) => id);
  const params = changed({ id: photo.id }, { remove: ids });
  const response = await request("duplicates/keep", { method: "POST", params });
  const message = `Kept ${quoted(photo.name)}. ${counted(ids.length, "photo")} moved to the trash.`;
  offerUndo(message, { deletions: [deletionIn(response)], ids });
  collectionChanged({ deleted: ids });
}

/** Asks first where a preview would stay in place of a file, or an absent file in place of one at hand. */
function confirmKeeping(photo, rest) {
  const isPreview = photo.kept === "preview";
  const better = { preview: ["file", "away"], away: ["file"], file: [] }[photo.kept];
  const file = rest.find(({ kept }) => better.includes(kept));
  if (!file) return true;
  const weakness = isPreview
    ? `codir has only a ${photo.kept_width} × ${photo.kept_height} preview of ${quoted(photo.name)}, and not the original.`
    : `The file of ${quoted(photo.name)} cannot be reached now.`;
  const loss = `${quoted(file.name)} is a file of ${file.width} × ${file.height}. It would stay on your disk, but be kept out of the collection.`;
  return dialog(
    isPreview ? "Keep a preview in place of a file?" : "Keep a file that cannot be reached?",
    [el("p", {}, weakness), el("p", {}, loss)],
    { accept: isPreview ? "Keep the preview" : "Keep it", danger: true },
  );
}
