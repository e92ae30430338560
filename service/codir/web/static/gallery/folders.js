// The folder tree. A folder's photos include those of the folders inside it.

import { changed, go } from "../address.js";
import { FOLDER } from "../photos/filters.js";
import { button, el } from "../ui/dom.js";
import { grouped } from "../ui/text.js";
import { branch } from "./tree.js";

/** Returns `all` folders with their counts among the `matching`. One with none stays if it is chosen. */
export function foldersToShow(all, matching, params) {
  const counts = new Map(matching.folders.map(({ folder, count }) => [folder, count]));
  const leadsToChosen = (folder) =>
    params.getAll("where").some((each) => `${each}/`.startsWith(`${FOLDER}${folder}/`));
  return all.folders
    .filter(({ folder, root }) => root || counts.has(folder) || leadsToChosen(folder))
    .map((each) => ({ ...each, count: counts.get(each.folder) ?? 0 }));
}

export function folderTree(folders, params, redraw) {
  const wheres = params.getAll("where");
  const chosen = wheres.filter((each) => each.startsWith(FOLDER));
  const counts = new Map(folders.map(({ folder, count }) => [folder, count]));
  const roots = folders.filter(({ root }) => root).map(({ folder }) => folder);
  // Paths do not say which served folder they are in, so only a single one can be their parent.
  const top = roots.length === 1 ? roots[0] : null;
  const parentOf = (folder) =>
    folder.includes("/") ? folder.slice(0, folder.lastIndexOf("/")) : folder === top ? null : top;
  const children = Map.groupBy(new Set([...roots, ...counts.keys()]), parentOf);

  function describe(folder) {
    const key = FOLDER + folder;
    const isChosen = chosen.includes(key);
    const name = folder.split("/").at(-1);
    const where = [...wheres.filter((each) => !chosen.includes(each)), ...(isChosen ? [] : [key])];
    const onclick = () => go("photos", changed(params, { where }));
    return {
      key,
      content: button(
        { title: folder, "aria-pressed": String(isChosen), "data-key": key, onclick },
        el("span", {}, name),
        el("small", {}, grouped(counts.get(folder))),
      ),
      foldLabel: `Folders in ${name}`,
      startsOpen: folder === top || chosen.some((each) => `${each}/`.startsWith(`${key}/`)),
    };
  }

  const rows = children.get(null)?.map((folder) => branch(folder, { children, describe, redraw }));
  return el("ul", {}, rows);
}
