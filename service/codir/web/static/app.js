// Start-up, and which view the address asks for.

import { current } from "./address.js";
import { watchDrops } from "./drop.js";
import { showGallery } from "./photos/gallery.js";
import { watchIndexing } from "./photos/indexing.js";
import { buildToolbar } from "./photos/toolbar.js";
import { addPhotos } from "./photos/uploads.js";
import { awaitsFile, searchByFile } from "./search/files.js";
import { showSearch } from "./search/search.js";
import { dropTable, showTables } from "./tables/tables.js";

const VIEWS = { photos: showGallery, search: showSearch, tables: showTables };
const TITLES = { photos: "Photos", search: "Search", tables: "Tables" };

let shown = null;
let address = null;
const places = new Map(); // how far each address was scrolled

function route() {
  const { view: asked, params } = current();
  const view = Object.hasOwn(VIEWS, asked) ? asked : "photos";
  const isReturn = history.state === "seen";
  history.replaceState("seen", "");
  places.set(address, scrollY);
  address = `${view}?${params}`;
  for (const name of Object.keys(VIEWS)) document.getElementById(name).hidden = name !== view;
  document.getElementById("to-photos").ariaCurrent = view === "tables" ? null : "page";
  document.getElementById("to-tables").ariaCurrent = view === "tables" ? "page" : null;
  document.title = `${TITLES[view]} · codir`;
  document.body.dataset.view = view;
  if (view !== shown) scrollTo(0, 0);
  shown = view;
  VIEWS[view](document.getElementById(view), params, { isReturn, place: places.get(address) ?? 0 });
}

const PHOTO_ZONES = [
  { icon: "upload", title: "Add to the collection", hint: "Photos or folders", take: addPhotos },
  { icon: "search", title: "Search by this photo", hint: "It is not stored", take: searchByFile },
];
const TABLE_ZONES = [
  { icon: "table", title: "Drop the table", hint: "CSV, TSV, XLSX or Parquet", take: dropTable },
];

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("view-outdated", route);
route();
buildToolbar();
watchIndexing(document.getElementById("indexing"));
watchDrops(() => (shown === "tables" ? TABLE_ZONES : PHOTO_ZONES.slice(awaitsFile() ? 1 : 0)));
