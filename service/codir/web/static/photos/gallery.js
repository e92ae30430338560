// The collection: labels with their counts on one side, photos on the other.

import { changed, link } from "../address.js";
import { json } from "../api.js";
import { catalog, specific } from "../catalog.js";
import { button, counted, el, fill } from "../ui/dom.js";
import { emptyState, failure, warnings, working } from "../ui/notices.js";
import { rememberGallery } from "./back.js";
import { filterBar, labelList } from "./filters.js";
import { endlessGrid, tile } from "./grid.js";
import { addButton } from "./uploads.js";

const PAGE = 60;

const side = el("aside", { class: "side", "aria-label": "Labels" });
const heading = el("div", { class: "heading" });
const body = el("div", {}, working("Loading…"));

let shown = null; // { params, grid }, kept while another view is open so that Back returns to it
let turn = 0;
let drawing = null;
let refreshWaits = false;

export function showGallery(root, params, { place }) {
  rememberGallery(params);
  if (!root.children.length) fill(root, side, el("section", { class: "content" }, heading, body));
  if (shown?.grid && String(shown.params) === String(params)) return scrollTo(0, place);
  scrollTo(0, 0);
  drawing = draw(params);
}

// A refresh waits for the one before it, or a busy service would never get to finish one.
addEventListener("collection-changed", async ({ detail }) => {
  shown?.grid?.remove(detail.removedId);
  if (!shown || refreshWaits) return;
  refreshWaits = true;
  await drawing;
  refreshWaits = false;
  drawing = draw(shown.params, shown.grid);
});

/** Given the `grid` on show, updates the counts and lets new photos join its end. */
async function draw(params, grid = null) {
  const mine = ++turn;
  shown = { params, grid };
  const nextPage = pager(params);
  try {
    const [model, first] = await Promise.all([catalog(), nextPage()]);
    if (mine !== turn) return;
    const isEmpty = !first.total && !params.size;
    side.hidden = heading.hidden = isEmpty;
    fill(side, skipButton(), labelList(model, params));
    fill(
      heading,
      el("h1", {}, counted(first.total, "photo")),
      filterBar("photos", params),
      first.total > 0 && el("p", { class: "muted hint" }, "Pick a photo to swap an object in it."),
    );
    if (!first.total) grid = null;
    if (grid) grid.resume();
    else if (first.total) {
      grid = endlessGrid(first, nextPage, (photo) => galleryTile(photo, model));
      fill(body, warnings(first.warnings), grid.element);
    } else fill(body, warnings(first.warnings), isEmpty ? welcome() : nothingMatches());
    shown = { params, grid };
  } catch (error) {
    if (mine !== turn || grid) return;
    heading.hidden = !params.size;
    fill(heading, filterBar("photos", params));
    fill(
      body,
      failure(error, () => draw(params)),
    );
  }
}

/** After the last page it reads that page again, which is where new photos appear. */
function pager(params) {
  let cursor = null;
  return async () => {
    const page = await json("images", { params: changed(params, { limit: PAGE, cursor }) });
    cursor = page.next ?? cursor;
    return { ...page, photos: page.images, more: page.next !== null };
  };
}

/** Spares the keyboard a walk through every label. */
function skipButton() {
  const onclick = () => body.querySelector("a")?.focus();
  return button({ class: "skip", "data-key": "skip", onclick }, "Skip to the photos");
}

function galleryTile(photo, model) {
  const labels = specific(photo.labels, model).map(({ label }) => label);
  const caption = labels.length > 0 && el("span", { class: "veil" }, labels.join(" · "));
  return tile(photo, link("search", { id: photo.id }), caption);
}

function welcome() {
  return emptyState(
    "photo",
    "No photos yet",
    el(
      "p",
      {},
      "Drop or paste photos anywhere on this page. Then pick one and swap an object in it: the same scene, with a cat instead of the dog.",
    ),
    addButton(),
    el(
      "p",
      { class: "muted" },
      "For a whole folder, run ",
      el("code", {}, "codir index ~/Pictures"),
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
