// Selecting many photos of a grid, and the bar with what can be done to them.

import { mayWrite } from "../collections/access.js";
import { denyBatch, teachBatch } from "../labels/naming.js";
import { findMoreLike } from "../search/examples.js";
import { button, el, fill, icon, iconButton, isShortcut } from "../ui/dom.js";
import { grouped, quoted } from "../ui/text.js";
import { onLongPress } from "../ui/touch.js";
import { thesePhotos } from "./batch.js";
import { confirmDeletion, deletePhotos } from "./deleting.js";
import { editDetails } from "./details.js";

/**
 * `everything()` gives the batch for Select all, where that is more than the grid has loaded.
 * The `shared` labels are those that every photo of the grid carries. Select all leaves out the
 * photos that are `aside`.
 */
export function selection(grid, { everything = null, shared = [], aside = () => false } = {}) {
  const picked = new Set();
  let isOn = false;
  let isAll = false;
  let anchor = null; // where a Shift-click's range starts
  let request = null; // stands in for the count until something is picked

  const onclick = () => turn(!isOn);
  const toggle = button({ class: "quiet", "data-key": "select", onclick }, icon("check"), "Select");
  const bar = el("div", { class: "selection", role: "toolbar", "aria-label": "Selection" });

  function turn(on, asking = null) {
    const hadFocus = bar.contains(document.activeElement);
    picked.clear();
    [isOn, isAll, anchor, request] = [on, false, null, asking];
    draw();
    if (hadFocus) grid.element.querySelector('.tile[tabindex="0"]')?.focus({ preventScroll: true });
  }

  function pick(id, isRange) {
    const ids = [...grid.photos().keys()];
    const ends = [id, isRange && ids.includes(anchor) ? anchor : id].map((end) => ids.indexOf(end));
    const verb = picked.has(id) ? "delete" : "add";
    for (const each of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) picked[verb](each);
    [isOn, isAll, anchor] = [true, false, id];
    draw();
  }

  function pickAll() {
    for (const [id, photo] of grid.photos()) if (!aside(photo)) picked.add(id);
    isAll = everything !== null;
    draw();
  }

  function batch() {
    return isAll ? everything() : thesePhotos([...picked].map((id) => grid.photos().get(id)));
  }

  function draw() {
    if (isAll) for (const id of grid.photos().keys()) picked.add(id);
    for (const id of picked) if (!grid.photos().has(id)) picked.delete(id);
    for (const [id, tile] of grid.tiles()) {
      tile.role = isOn ? "checkbox" : null;
      tile.ariaChecked = isOn ? String(picked.has(id)) : null;
    }
    toggle.ariaPressed = String(isOn);
    bar.hidden = !isOn;
    const { count } = batch();
    const action = (symbol, text, act) => {
      const onclick = async () => count > 0 && (await act(batch())) && turn(false);
      const attributes = { class: "quiet", "data-key": text, onclick };
      // Not `disabled`, which would drop the keyboard's focus once the photos are deleted.
      return button({ ...attributes, "aria-disabled": String(!count) }, icon(symbol), el("span", {}, text));
    };
    fill(
      bar,
      el("strong", { role: "status" }, (!count && request) || `${grouped(count)} selected`),
      button({ class: "quiet", "data-key": "all", onclick: pickAll }, "Select all"),
      el(
        "div",
        { class: "tools" },
        action("like", "More like these", findMoreLike),
        mayWrite() && [
          action("tag", "Teach a label…", teachBatch),
          shared.map((label) =>
            action("close", `Not ${quoted(label)}`, (some) => denyBatch(some, label)),
          ),
          action("edit", "Edit…", editDetails),
          action(
            "trash",
            "Delete",
            async (some) => (await confirmDeletion(some)) && deletePhotos(some),
          ),
        ],
      ),
      iconButton("close", "Stop selecting", () => turn(false), { "data-key": "stop" }),
    );
  }

  grid.element.addEventListener("click", (event) => {
    const tile = event.target.closest(".tile");
    if (!tile || !(isOn || event.target.closest(".tick"))) return;
    event.preventDefault();
    pick(tile.dataset.photo, event.shiftKey);
  });
  onLongPress(grid.element, ".tile", (tile) => pick(tile.dataset.photo, false));
  grid.element.addEventListener("keydown", (event) => {
    if (event.key !== " " || !event.target.matches(".tile")) return;
    event.preventDefault();
    pick(event.target.dataset.photo, event.shiftKey);
  });
  for (const part of [grid.element, bar, toggle]) {
    part.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !isOn || !isShortcut(event)) return;
      event.preventDefault();
      turn(false);
    });
  }
  grid.element.addEventListener("tiles-changed", () => isOn && draw());
  draw();
  return { button: toggle, bar, start: (asking) => turn(true, asking) };
}
