// The collection: folders and labels on one side, photos on the other.

import { changed, forCollection, go, link } from "../address.js";
import { json, LARGEST_PAGE } from "../api.js";
import { catalog, collectionChanged, specific } from "../catalog.js";
import { isAdministrator, mayWrite } from "../collections/access.js";
import { addButton, ORIGINAL_NOT_KEPT } from "../intake/uploads.js";
import { rememberGallery } from "../photos/back.js";
import { allMatches } from "../photos/batch.js";
import { monthOf } from "../photos/dates.js";
import { filtersIn } from "../photos/filters.js";
import { photoGrid } from "../photos/grid.js";
import { orderMenu } from "../photos/order.js";
import { selection } from "../photos/selection.js";
import { swapButton } from "../search/swap.js";
import { el, fill } from "../ui/dom.js";
import { emptyState, failure, warnings, working } from "../ui/notices.js";
import { drawExample, example } from "./example.js";
import { drawFiltersOnly, drawHeading, heading } from "./heading.js";
import { drawSide, side, sideToggle } from "./side.js";

const PAGE = 60;
const ORDERS = ["-taken_at", "taken_at", "-added"];

const notes = el("div");
const body = el("div", {}, working("Loading…"));

let shown = null; // kept while another view is open, so that Back returns to the same place
let waiting = null; // the refresh that waits for the one under way

export function showGallery(root, params, { place }) {
  rememberGallery(params);
  if (!root.children.length) {
    const content = el("section", { class: "content" }, example, heading, notes, body);
    fill(root, sideToggle, side, content);
  }
  if (shown && String(shown.params) === String(params)) {
    scrollTo(0, place);
    refresh();
  } else {
    scrollTo(0, 0);
    start(params);
  }
}

/** Opens the whole collection, ready to select the photos that a label is taught from. */
export function askForExamples() {
  if (!shown || shown.params.size) start(new URLSearchParams());
  shown.selecting.start("Select about five photos of one kind");
  sideToggle.ariaExpanded = "false";
  go("photos");
}

function start(params) {
  shown = listing(params);
  shown.drawing = draw(shown);
}

addEventListener("collection-changed", ({ detail: { deleted, ongoing } }) => {
  shown?.grid.remove(deleted);
  if (document.body.dataset.view === "photos") refresh(ongoing);
});

// Another program may have changed the collection meanwhile.
addEventListener("focus", () => document.body.dataset.view === "photos" && collectionChanged());

/** A refresh waits for the one before it, or a busy service would never get to finish one. */
async function refresh(ongoing = false) {
  if (waiting) return void (waiting.ongoing &&= ongoing);
  const mine = (waiting = { ongoing });
  await shown.drawing;
  waiting = null;
  shown.drawing = draw(shown, mine.ongoing);
}

function listing(params) {
  const order = params.get("order") ?? "-taken_at";
  const state = { params, order, total: 0, listed: 0, model: null };
  state.grid = photoGrid({
    hrefOf: ({ id }) => link("photos", changed(params, { photo: id })),
    captionOf: (photo) => caption(photo, state.model),
    toolsOf: (photo) => swapButton(photo, state.model),
    headingOf: order.endsWith("taken_at") ? monthOf : undefined,
  });
  state.selecting = selection(state.grid, {
    everything: () => allMatches(filtersIn(params), state.total),
    shared: params.getAll("must"),
  });
  state.orders = orderMenu(ORDERS, order, (order) => go("photos", changed(params, { order })));
  return state;
}

async function draw(state, ongoing = false) {
  const { params, grid, selecting } = state;
  const isDrawn = grid.element.isConnected;
  // While photos pour in, those under a reader's eyes or in a selection are left where they are.
  const isInUse = scrollY > innerHeight || !selecting.bar.hidden;
  const keepsTiles = isDrawn && ongoing && isInUse;
  const nextPage = pager(changed(params, { order: state.order }));
  drawSide(params, () => state === shown);
  try {
    const [model, first] = await Promise.all([catalog(), nextPage()]);
    // As many as were loaded, and those that came since and may have pushed them down.
    const arrived = isDrawn && isInUse ? Math.max(first.total - state.listed, 0) : 0;
    const wanted = keepsTiles ? 0 : grid.photos().size + Math.min(arrived, LARGEST_PAGE);
    while (first.more && first.photos.length < wanted) {
      const page = await nextPage(Math.min(wanted - first.photos.length, LARGEST_PAGE));
      Object.assign(first, { photos: [...first.photos, ...page.photos], more: page.more });
    }
    if (state !== shown) return;
    Object.assign(state, { model, total: first.total });
    drawHeading(state);
    fill(notes, warnings(first.warnings));
    if (keepsTiles) return;
    drawExample(model, !filtersIn(params).size);
    state.listed = first.total;
    grid.show(first, nextPage);
    if (!first.total) fill(body, filtersIn(params).size ? nothingMatches() : welcome());
    else if (!grid.element.isConnected) {
      fill(body, grid.element, selecting.bar);
      dispatchEvent(new Event("tiles-changed")); // for a photo that was open before they came
    }
  } catch (error) {
    if (state !== shown || isDrawn) return;
    drawFiltersOnly(params);
    fill(notes);
    fill(body, failure(error, refresh));
  }
}

function pager(params) {
  let cursor = null;
  return async (limit = PAGE) => {
    const page = await json("images", { params: changed(params, { limit, cursor }) });
    cursor = page.next;
    return { ...page, photos: page.images, more: page.next !== null };
  };
}

function caption(photo, model) {
  const labels = specific(photo.labels, model).map(({ label }) => label);
  return labels.length > 0 && el("span", { class: "veil" }, labels.join(" · "));
}

function welcome() {
  if (!mayWrite()) return emptyState("photo", "No photos yet");
  return emptyState(
    "photo",
    "No photos yet",
    el(
      "p",
      {},
      "Drop or paste photos anywhere on this page. Then pick one and swap an object in it: the same scene, with a cat instead of the dog.",
    ),
    addButton(),
    el("p", { class: "muted" }, ORIGINAL_NOT_KEPT),
    isAdministrator() &&
      el(
        "p",
        { class: "muted" },
        "For a whole folder, run ",
        el("code", {}, forCollection("codir index ~/Pictures")),
      ),
  );
}

function nothingMatches() {
  return emptyState(
    "filter",
    "No photo matches these filters",
    el("a", { class: "button", href: link("photos") }, "Show all photos"),
  );
}
