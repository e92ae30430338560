// Start-up, and which view the address asks for.

import { changed, collection, current, DEFAULT_COLLECTION, goInstead } from "./address.js";
import { enterCollection, isAdministrator, mayWrite } from "./collections/access.js";
import { noSuchCollection } from "./collections/switcher.js";
import { showDuplicates } from "./gallery/duplicates.js";
import { showGallery } from "./gallery/gallery.js";
import { watchDrops } from "./intake/drop.js";
import { watchIndexing } from "./intake/indexing.js";
import { addPhotos } from "./intake/uploads.js";
import { showLabels } from "./labels/labels.js";
import { showReview } from "./labels/review.js";
import { watchModel } from "./model/banner.js";
import { awaitsFile, searchByFile } from "./search/files.js";
import { showSearch } from "./search/search.js";
import { dropTable, showTables } from "./tables/tables.js";
import { buildToolbar } from "./toolbar.js";
import { showTrash } from "./trash/trash.js";
import { el } from "./ui/dom.js";
import { keepFocus } from "./ui/focus.js";
import { showViewer } from "./viewer/viewer.js";

const VIEWS = {
  photos: { show: showGallery, title: "Photos", section: "photos" },
  search: { show: showSearch, title: "Search", section: "photos" },
  duplicates: { show: showDuplicates, title: "Duplicates", section: "photos", writes: true },
  trash: { show: showTrash, title: "Trash", section: "photos", writes: true },
  labels: { show: showLabels, title: "Labels", section: "labels", writes: true },
  review: { show: showReview, title: "Review", section: "labels", writes: true },
  tables: { show: showTables, title: "Tables", section: "tables" },
};

const places = new Map(); // how far each address was scrolled
let shown = {};

/** A `photo` parameter lays the viewer over the view, which stays as it is beneath. */
function route() {
  const { view: asked, params: all } = current();
  const name = Object.hasOwn(VIEWS, asked) ? asked : "photos";
  if (VIEWS[name].writes && !mayWrite()) return goInstead("photos");
  const params = changed(all, { photo: null });
  const address = `${name}?${params}`;
  const isReturn = history.state === "seen";
  const isSameView = address === shown.address;
  const left = shown.name;
  history.replaceState("seen", "");
  if (!isSameView) {
    places.set(shown.address, scrollY);
    if (name !== left) switchTo(name);
    shown = { name, address, params };
    VIEWS[name].show(VIEWS[name].root, params, { isReturn, place: places.get(address) ?? 0 });
  }
  showViewer(all.get("photo"), { backCloses: isSameView });
  // The control that led here may be hidden now, and Tab would start over from the page's top.
  if (left && left !== name && !all.has("photo")) VIEWS[name].root.focus({ preventScroll: true });
}

function showAgain() {
  const { show, root } = VIEWS[shown.name];
  show(root, shown.params, { isReturn: false, place: scrollY });
}

function switchTo(name) {
  const { title, section } = VIEWS[name];
  for (const [each, { root }] of Object.entries(VIEWS)) root.hidden = each !== name;
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#${section}` ? "page" : null;
  }
  document.title = `${title} · ${collection === DEFAULT_COLLECTION ? "codir" : collection}`;
  document.body.dataset.view = name;
  scrollTo(0, 0);
}

const ADD = {
  icon: "upload",
  title: "Add to the collection",
  hint: "Photos or folders. Only previews are kept, not the originals",
};
const SEARCH = { icon: "search", title: "Search by this photo", hint: "It is not stored" };
const TABLE = { icon: "table", title: "Drop the table", hint: "CSV, TSV, XLSX or Parquet" };

function dropZones() {
  if (shown.name === "tables") return [{ ...TABLE, take: (files) => files[0] && dropTable(files) }];
  const search = { ...SEARCH, take: searchByFile };
  return awaitsFile() || !mayWrite() ? [search] : [{ ...ADD, take: addPhotos }, search];
}

function start() {
  for (const view of Object.values(VIEWS)) {
    view.root = el("div", { class: "view", tabindex: -1 });
    main.append(view.root);
  }
  history.scrollRestoration = "manual";
  addEventListener("hashchange", route);
  addEventListener("view-outdated", showAgain);
  addEventListener("model-changed", () => shown.name !== "tables" && showAgain());
  keepFocus();
  route();
  buildToolbar();
  if (mayWrite()) watchIndexing(document.getElementById("indexing"));
  watchModel(document.getElementById("model"));
  watchDrops(dropZones);
}

const main = document.querySelector("main");
if (await enterCollection(main)) start();
else if (isAdministrator()) main.append(noSuchCollection());
