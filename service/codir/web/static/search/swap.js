// The shortcuts from a photo to a swap of its subject, and to pointing at a thing in it.

import { current, go } from "../address.js";
import { specific } from "../catalog.js";
import { button, el, icon } from "../ui/dom.js";

const NOT_THINGS = ["place", "weather", "activity", "picture"];

let begun = null; // { id, label } or { id, isPointing }, until the search's panel has opened on it

/** Returns the label among `tags` that a swap most likely means, or undefined if there is none. */
export function subjectOf(tags, model) {
  const isThing = ({ label }) =>
    !model.groups.has(label) && !NOT_THINGS.includes(model.facets.get(label));
  // People are in most photos, and seldom what sets one apart.
  const rank = ({ label }) => (label === "person" ? 2 : model.objects.has(label) ? 0 : 1);
  const things = specific(tags, model).filter(isThing);
  return things.toSorted((a, b) => rank(a) - rank(b) || b.score - a.score)[0]?.label;
}

/** Returns the button that opens a search from `photo`, ready for its subject's replacement. */
export function swapButton({ id, name, labels }, model) {
  const label = subjectOf(labels, model);
  const purpose = label ? `Swap the ${label}` : "Change something";
  const onclick = () => begin({ id, label });
  return button(
    { class: "swap", title: purpose, "aria-label": `${purpose} in ${name}`, onclick },
    icon("swap"),
    label && el("span", {}, label),
  );
}

/** Returns the button that opens a search from a photo, ready for a box to be drawn on it. */
export function pointButton({ id }) {
  return button({ onclick: () => begin({ id, isPointing: true }) }, icon("box"), "Point at a thing");
}

function begin(task) {
  begun = task;
  const { view, params } = current();
  go("search", { id: task.id });
  // Where that search lies beneath the large view, the address alone would only close the view.
  if (view === "search" && params.get("id") === task.id && params.size === 2) {
    addEventListener("hashchange", () => dispatchEvent(new Event("view-outdated")), { once: true });
  }
}

/** Returns what a shortcut has begun on this photo, once. */
export function takeBegun(id) {
  const task = begun?.id === id ? begun : null;
  begun = null;
  return task;
}
