// Rows that fold, for the folders and the labels at the gallery's side.

import { el, iconButton } from "../ui/dom.js";

const toggled = new Map(); // by key: whether the user opened or closed it

/**
 * The rows of `name` and of what is open under it. `children` maps a name to the names under it,
 * and `describe(name)` gives its `key`, `content`, `foldLabel` and whether it `startsOpen`.
 */
export function branch(name, { children, describe, redraw }, depth = 0) {
  const { key, content, foldLabel, startsOpen } = describe(name);
  const isOpen = toggled.get(key) ?? startsOpen;
  const fold = () => {
    toggled.set(key, !isOpen);
    redraw();
  };
  const state = { class: "fold", "aria-expanded": String(isOpen), "data-key": `fold ${key}` };
  const below = children.get(name) ?? [];
  const row = el(
    "li",
    { class: "branch" },
    content,
    below.length > 0 && iconButton("forward", foldLabel, fold, state),
  );
  row.style.setProperty("--depth", depth);
  return [
    row,
    isOpen && below.map((child) => branch(child, { children, describe, redraw }, depth + 1)),
  ];
}
