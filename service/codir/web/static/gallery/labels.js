// The labels that the photos on show carry: by kind, under their parents, and with a search box.

import { changed, go, others } from "../address.js";
import { button, el, fill, icon } from "../ui/dom.js";
import { grouped } from "../ui/text.js";
import { branch } from "./tree.js";

const FIRST = 12; // of a kind, until More is pressed
const FEW = 24; // labels, which need neither folding nor searching
const MOST_FOUND = 50;
const KINDS = {
  taught: "Your labels",
  object: "Objects",
  animal: "Animals",
  plant: "Plants",
  food: "Food",
  vehicle: "Vehicles",
  place: "Places",
  weather: "Weather and light",
  activity: "Activities",
  picture: "Kinds of picture",
};

const box = el("input", {
  type: "search",
  placeholder: "Find a label",
  "aria-label": "Find a label",
  "data-key": "find",
});
const unfolded = new Set(); // the kinds that are listed in full

/** In the whole collection's order, so that a click does not shuffle the rows. */
export function labelList({ labels, parents }, counts, params) {
  const chosen = new Set([...params.getAll("must"), ...params.getAll("exclude")]);
  const held = labels.filter(({ label }) => counts.get(label) > 0 || chosen.has(label));
  const kinds = new Map(held.map((each) => [each.label, kindOf(each)]));
  const parentOf = (label) =>
    kinds.get(label) !== "taught" && kinds.has(parents.get(label)) ? parents.get(label) : null;
  const children = Map.groupBy(kinds.keys(), parentOf);
  const lineOf = (label) => (label ? [label, ...lineOf(parentOf(label))] : []);
  const leadToChosen = new Set([...chosen].flatMap(lineOf));
  const lists = el("div");
  const describe = (label) => ({
    key: `label ${label}`,
    content: toggles(label, counts.get(label) ?? 0, params),
    foldLabel: `Kinds of ${label}`,
    startsOpen: held.length <= FEW || leadToChosen.has(label),
  });

  function section(kind, tops) {
    const isFull = unfolded.has(kind);
    const onclick = () => {
      unfolded[isFull ? "delete" : "add"](kind);
      draw();
    };
    const more = button({ class: "muted", "data-key": kind, onclick }, isFull ? "Fewer" : "More…");
    const rows = tops
      .filter((label, index) => isFull || index < FIRST || leadToChosen.has(label))
      .map((label) => branch(label, { children, describe, redraw: draw }));
    const last = tops.length > FIRST && el("li", { class: "branch" }, more);
    return [el("h2", {}, KINDS[kind]), el("ul", {}, rows, last)];
  }

  function found(typed) {
    const rows = [...kinds.keys()]
      .filter((label) => label.toLowerCase().includes(typed))
      .slice(0, MOST_FOUND)
      .map((label) => el("li", {}, describe(label).content));
    return rows.length
      ? el("ul", {}, rows)
      : el("h2", {}, "None of these photos has such a label.");
  }

  function draw() {
    const typed = held.length > FEW && box.value.trim().toLowerCase();
    const tops = Map.groupBy(children.get(null) ?? [], (label) => kinds.get(label));
    const present = Object.keys(KINDS).filter((kind) => tops.has(kind));
    fill(lists, typed ? found(typed) : present.map((kind) => section(kind, tops.get(kind))));
  }
  box.oninput = draw;
  draw();
  return [held.length > FEW && box, lists];
}

function kindOf({ origin, facet }) {
  return origin === "taught" ? origin : facet in KINDS ? facet : "object";
}

function toggles(label, count, params) {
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
  const face = [el("span", {}, label), el("small", {}, grouped(count))];
  return [
    toggle("must", "exclude", {}, face),
    toggle("exclude", "must", { title: hide, "aria-label": hide }, icon("minus")),
  ];
}
