// Beside the gallery: folders and labels with their counts under the filters, and library tasks.

import { changed, link } from "../address.js";
import { json } from "../api.js";
import { catalog } from "../catalog.js";
import { isAdministrator, mayWrite } from "../collections/access.js";
import { collectionsButton } from "../collections/switcher.js";
import { filtersIn, FOLDER } from "../photos/filters.js";
import { button, el, fill, icon, isStale } from "../ui/dom.js";
import { foldersToShow, folderTree } from "./folders.js";
import { labelList } from "./labels.js";
import { sidecarsButton } from "./sidecars.js";
import { attachButton, exportButton } from "./spreadsheets.js";

export const side = el("aside", { class: "side library", "aria-label": "Library" });

/** Where the screen is too narrow for a side, this unfolds it above the photos. */
export const sideToggle = button(
  {
    class: "side-toggle",
    "aria-expanded": "false",
    onclick: () => (sideToggle.ariaExpanded = String(sideToggle.ariaExpanded === "false")),
  },
  icon("forward"),
  "Folders, labels and more",
);

/** The gallery reports what goes wrong; the side then stays as it was. */
export async function drawSide(params, isCurrent) {
  const filters = filtersIn(params);
  // A click on a folder takes the place of the one that is chosen, so that one does not count.
  const where = filters.getAll("where").filter((each) => !each.startsWith(FOLDER));
  const besideFolders = changed(filters, { where });
  const answers = await Promise.all([
    catalog(),
    json("folders"),
    besideFolders.size && json("folders", { params: besideFolders }).catch(() => null),
    filters.size && json("labels", { params: filters }).catch(() => null),
  ]).catch(() => null);
  if (!answers || !isCurrent()) return;
  const [model, all, matching, within] = answers;
  const folders = foldersToShow(all, matching || all, params);
  const counts = new Map((within || model).labels.map(({ label, count }) => [label, count]));
  const draw = () =>
    fill(
      side,
      skipButton(),
      mayWrite() && tasks(filters),
      folders.length > 0 && [el("h2", {}, "Folders"), folderTree(folders, params, draw)],
      labelList(model, counts, params),
    );
  if (isStale(side, String(params), folders, [...counts])) draw();
}

/** Spares the keyboard a walk through every label. */
function skipButton() {
  const onclick = () => side.parentElement.querySelector('.tile[tabindex="0"]')?.focus();
  return button({ class: "skip", "data-key": "skip", onclick }, "Skip to the photos");
}

function tasks(filters) {
  const page = (view, text) => el("a", { href: link(view), "data-key": view }, text);
  const rows = [
    page("duplicates", "Duplicates"),
    page("trash", "Trash"),
    exportButton(filters, "Export this list as CSV"),
    sidecarsButton(filters, "Export sidecars…"),
    attachButton(),
    isAdministrator() && collectionsButton({ "data-key": "collections" }, "Collections…"),
  ].map((task) => task && el("li", {}, task));
  return el("ul", { class: "tasks" }, rows);
}
