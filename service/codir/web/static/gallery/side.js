// Beside the gallery: folders, labels with their counts under the filters, and library tasks.

import { changed, go, link, others } from "../address.js";
import { json } from "../api.js";
import { catalog } from "../catalog.js";
import { filtersIn } from "../photos/filters.js";
import { button, el, fill, icon, isStale } from "../ui/dom.js";
import { folderTree } from "./folders.js";
import { exportButton, importButton } from "./spreadsheets.js";

const FIRST = 12;
const KINDS = ["Your labels", "Objects", "Words", "Groups"];

export const side = el("aside", { class: "side library", "aria-label": "Library" });

/** Where the screen is too narrow for a side, this unfolds it above the photos. */
export const sideToggle = button(
  {
    class: "side-toggle",
    "aria-expanded": "false",
    onclick: () => (sideToggle.ariaExpanded = String(sideToggle.ariaExpanded === "false")),
  },
  icon("forward"),
  "Folders and labels",
);

const unfolded = new Set(); // the kinds of label that are listed in full

/** The gallery reports what goes wrong; the side then stays as it was. */
export async function drawSide(params, isCurrent) {
  const filters = filtersIn(params);
  const answers = await Promise.all([
    catalog(),
    json("folders"),
    filters.size && json("labels", { params: filters }).catch(() => null),
  ]).catch(() => null);
  if (!answers || !isCurrent()) return;
  const [model, { folders }, within] = answers;
  const counts = new Map((within || model).labels.map(({ label, count }) => [label, count]));
  const draw = () =>
    fill(
      side,
      skipButton(),
      folders.length > 0 && [el("h2", {}, "Folders"), folderTree(folders, params, draw)],
      labelLists(model, counts, params, draw),
      el("h2", {}, "Library"),
      tasks(filters),
    );
  if (isStale(side, String(params), folders, [...counts])) draw();
}

/** Spares the keyboard a walk through every label. */
function skipButton() {
  const onclick = () => side.parentElement.querySelector('.tile[tabindex="0"]')?.focus();
  return button({ class: "skip", "data-key": "skip", onclick }, "Skip to the photos");
}

/** In the whole collection's order, so that a click does not shuffle the rows. */
function labelLists({ labels, groups }, counts, params, redraw) {
  const chosen = new Set([...params.getAll("must"), ...params.getAll("exclude")]);
  const kindOf = ({ label, origin }) =>
    ({ taught: "Your labels", vocabulary: "Words" })[origin] ??
    (groups.has(label) ? "Groups" : "Objects");
  const inUse = labels.filter(({ label }) => counts.get(label) > 0 || chosen.has(label));
  const byKind = Map.groupBy(inUse, kindOf);
  return KINDS.filter((kind) => byKind.has(kind)).map((kind) => {
    const all = byKind.get(kind).map(({ label }) => label);
    const isFull = unfolded.has(kind);
    const listed = all.filter((label, index) => isFull || index < FIRST || chosen.has(label));
    const onclick = () => {
      unfolded[isFull ? "delete" : "add"](kind);
      redraw();
    };
    const more = button({ class: "muted", "data-key": kind, onclick }, isFull ? "Fewer" : "More…");
    return [
      el("h2", {}, kind),
      el(
        "ul",
        {},
        listed.map((label) => labelRow(label, counts.get(label) ?? 0, params)),
        all.length > FIRST && el("li", {}, more),
      ),
    ];
  });
}

function labelRow(label, count, params) {
  const toggle = (name, opposite, attributes, ...children) => {
    const isOn = params.getAll(name).includes(label);
    const next = changed(params, {
      [name]: [...others(params, name, label), ...(isOn ? [] : [label])],
      [opposite]: others(params, opposite, label),
    });
    const state = { "aria-pressed": String(isOn), "data-key": `${name} ${label}` };
    return button(
      { class: name, onclick: () => go("photos", next), ...state, ...attributes },
      children,
    );
  };
  const hide = `Hide photos with ${label}`;
  const face = [el("span", {}, label), el("small", {}, count.toLocaleString("en"))];
  return el(
    "li",
    {},
    toggle("must", "exclude", {}, face),
    toggle("exclude", "must", { title: hide, "aria-label": hide }, icon("minus")),
  );
}

function tasks(filters) {
  const page = (view, text) => el("a", { href: link(view), "data-key": view }, text);
  const rows = [
    page("duplicates", "Duplicates"),
    page("removed", "Removed files"),
    exportButton(filters),
    importButton(),
  ];
  return el(
    "ul",
    {},
    rows.map((row) => el("li", {}, row)),
  );
}
