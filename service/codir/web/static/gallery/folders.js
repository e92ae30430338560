// The folder tree. A folder's photos include those of the folders inside it.

import { changed, go } from "../address.js";
import { FOLDER } from "../photos/filters.js";
import { button, el, iconButton } from "../ui/dom.js";

const toggled = new Map(); // by folder: whether the user opened or closed it

export function folderTree(folders, params, redraw) {
  const wheres = params.getAll("where");
  const chosen = wheres.filter((each) => each.startsWith(FOLDER));
  const roots = folders.filter(({ root }) => root);
  // Paths do not say which served folder they are in, so only a single one can be their parent.
  const top = roots.length === 1 ? roots[0].folder : null;
  const parentOf = ({ folder }) =>
    folder.includes("/") ? folder.slice(0, folder.lastIndexOf("/")) : folder === top ? null : top;
  const children = Map.groupBy([...roots, ...folders.filter(({ root }) => !root)], parentOf);

  function rows({ folder, count }, depth) {
    const where = FOLDER + folder;
    const isChosen = chosen.includes(where);
    const holdsChosen = chosen.some((each) => each.startsWith(`${where}/`));
    const isOpen = toggled.get(folder) ?? (folder === top || isChosen || holdsChosen);
    const name = folder.split("/").at(-1);
    const next = [...wheres.filter((each) => !chosen.includes(each)), ...(isChosen ? [] : [where])];
    const fold = () => {
      toggled.set(folder, !isOpen);
      redraw();
    };
    const row = el(
      "li",
      { class: "folder" },
      button(
        {
          title: folder,
          "aria-pressed": String(isChosen),
          "data-key": where,
          onclick: () => go("photos", changed(params, { where: next })),
        },
        el("span", {}, name),
        el("small", {}, count.toLocaleString("en")),
      ),
      children.has(folder) &&
        iconButton("forward", `Folders in ${name}`, fold, {
          class: "fold",
          "aria-expanded": String(isOpen),
          "data-key": `fold ${folder}`,
        }),
    );
    row.style.setProperty("--depth", depth);
    return [row, isOpen && children.get(folder)?.map((child) => rows(child, depth + 1))];
  }

  return el(
    "ul",
    {},
    children.get(null)?.map((folder) => rows(folder, 0)),
  );
}
