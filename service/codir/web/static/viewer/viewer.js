// One photo, large, above the view that it was opened from: its facts, labels and neighbours.

import { changed, go, link, photoLink } from "../address.js";
import { download, imagePath, json } from "../api.js";
import { boxParameter } from "../boxes/box.js";
import { onBoxDragged } from "../boxes/drawing.js";
import { catalog } from "../catalog.js";
import { mayWrite } from "../collections/access.js";
import { thesePhotos } from "../photos/batch.js";
import { editDetails } from "../photos/details.js";
import { confirmDeletion, deletePhotos } from "../photos/deleting.js";
import { differenceBox } from "../search/different.js";
import { hitOnShow, whereItIs, whyItIsHere } from "../search/reasons.js";
import { pointButton } from "../search/swap.js";
import { button, el, fill, icon, iconButton, isShortcut } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
import { onSwipe } from "../ui/touch.js";
import { toastFailure } from "../ui/toast.js";
import { facts } from "./facts.js";
import { labelMarks } from "./marks.js";
import { metadataEditor } from "./metadata.js";
import { largePicture } from "./picture.js";

const picture = el("div", { class: "picture" });
const previous = iconButton("back", "Previous photo", () => step(-1), { class: "previous" });
const next = iconButton("forward", "Next photo", () => step(1), { class: "next" });
const exit = iconButton("close", "Close the photo", close, { class: "exit" });
const info = el("div", { class: "info" });
const why = el("section", { class: "why", "aria-label": "Why it is here" });
const viewer = el(
  "section",
  { class: "viewer", role: "dialog", "aria-label": "Photo", tabindex: -1, hidden: true },
  el("div", { class: "stage" }, picture, exit, previous, next),
  info,
);
document.body.append(viewer);

let shown = null; // { id, neighbours, running, frame, isLocated }
let opened = null; // { backCloses, focused }

onSwipe(picture, { left: () => step(1), right: () => step(-1) });
addEventListener("tiles-changed", () => {
  if (!shown) return;
  findNeighbours();
  if (!why.children.length) explainHit();
});
document.addEventListener("keydown", (event) => {
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), Escape: close };
  if (!shown || !keys[event.key] || !isShortcut(event)) return;
  event.preventDefault();
  keys[event.key]();
});

/** Without an `id`, closes. With `backCloses`, the history's last entry is the view beneath. */
export function showViewer(id, { backCloses }) {
  if (id === (shown?.id ?? null)) return;
  shown?.running.abort();
  const last = shown && tileOf(shown.id);
  shown = id ? { id, neighbours: {}, running: new AbortController() } : null;
  viewer.hidden = !shown;
  for (const beneath of document.querySelectorAll(".top, #indexing, #model, main")) {
    beneath.inert = Boolean(shown);
  }
  if (!shown) {
    (last ?? opened?.focused)?.focus({ preventScroll: true });
    opened = null;
    return;
  }
  if (!opened) {
    opened = { backCloses, focused: document.activeElement };
    fill(info);
    viewer.focus();
  }
  // This also makes the grid beneath load its next page in time.
  tileOf(id)?.scrollIntoView({ block: "nearest" });
  findNeighbours();
  draw(shown);
}

function tiles() {
  return [...document.querySelectorAll(".view:not([hidden]) [data-photo]")];
}

function tileOf(id) {
  return tiles().find(({ dataset }) => dataset.photo === id);
}

/** A photo that a correction has taken out of the list keeps the neighbours that it had. */
function findNeighbours() {
  const ids = tiles().map(({ dataset }) => dataset.photo);
  const index = ids.indexOf(shown.id);
  if (index >= 0) shown.neighbours = { [-1]: ids[index - 1], 1: ids[index + 1] };
  previous.hidden = !shown.neighbours[-1];
  next.hidden = !shown.neighbours[1];
}

function explainHit() {
  const hit = hitOnShow(shown.id);
  fill(why, hit && whyItIsHere(hit));
  if (hit && !shown.isLocated) locate(hit, shown);
}

/** The large view is of use without the box, so a failure only leaves that out. */
async function locate(hit, { frame, running }) {
  shown.isLocated = true;
  const box = await whereItIs(hit, running.signal).catch(() => null);
  frame.mark(box, "Where the thing that you asked for is");
}

function step(direction) {
  const id = shown.neighbours[direction];
  if (id) location.replace(photoLink(id));
  return Boolean(id);
}

function close() {
  if (opened.backCloses) history.back();
  else location.replace(photoLink(null));
  opened.backCloses = false; // a second Escape must not go further back
}

async function draw({ id, running: { signal } }) {
  const large = largePicture(id, signal);
  const frame = (shown.frame = large.frame);
  fill(picture, frame.element);
  info.inert = true; // it is still about the photo before
  try {
    const [photo, model] = await Promise.all([json(imagePath(id), { signal }), catalog()]);
    signal.throwIfAborted();
    large.image.alt = photo.name;
    if (model.hasHeatmaps) onBoxDragged(frame, (box) => go("search", { id, box: boxParameter(box) }));
    drawInfo(photo, model, large.sharpen(photo), signal);
  } catch (error) {
    if (signal.aborted) return;
    fill(info, failure(error));
  }
  info.inert = false;
}

/** `original` resolves to why the photo's file cannot be had, if it cannot. */
function drawInfo(photo, model, original, signal) {
  const batch = thesePhotos([photo]);
  async function edit() {
    if (!(await editDetails(batch, photo.metadata))) return;
    const edited = await json(imagePath(photo.id)).catch(toastFailure);
    if (edited) redraw(edited);
  }
  async function remove() {
    const showAgain = () => shown && location.replace(photoLink(photo.id));
    if (!(await confirmDeletion(batch)) || !(await deletePhotos(batch, showAgain))) return;
    // A search that started from this photo has ended with it.
    const isStillOpen = shown?.id === photo.id && location.hash.includes("photo=");
    if (isStillOpen && !step(1) && !step(-1)) close();
  }
  const redraw = (edited) => signal.aborted || drawInfo(edited, model, original, signal);
  const save = () => download(`${imagePath(photo.id)}/original`).catch(toastFailure);
  const saveButton = button({ class: "quiet", onclick: save }, icon("download"), "Original");
  const note = el("small");
  saveButton.hidden = true;
  original.then((whyNot) => (whyNot ? fill(note, whyNot) : (saveButton.hidden = false)));
  const search = (text) => go("search", changed({ id: photo.id }, { text }));
  explainHit();
  fill(
    info,
    el("h1", {}, photo.name),
    why,
    el(
      "div",
      { class: "onward" },
      differenceBox(photo.labels, model, search).element,
      el(
        "a",
        { class: "button", href: link("search", { id: photo.id }) },
        icon("swap"),
        "Find similar, or swap an object",
      ),
      model.hasHeatmaps && pointButton(photo),
    ),
    labelMarks(photo, model, shown.frame),
    mayWrite() && metadataEditor(photo, redraw),
    facts(photo),
    note,
    mayWrite() &&
      el(
        "div",
        { class: "tools" },
        button({ class: "quiet", "data-key": "edit", onclick: edit }, icon("edit"), "Edit…"),
        saveButton,
        iconButton("trash", "Delete from the collection", remove),
      ),
  );
}
