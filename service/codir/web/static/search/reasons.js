// Why a photo is among the hits, for the large view.

import { current } from "../address.js";
import { el } from "../ui/dom.js";
import { exampleButtons } from "./examples.js";

// Each part of a score, as it reads where it counts for a hit and where it counts against.
const PARTS = {
  edit: ["Has what you asked for", "Lacks what you asked for"],
  box: ["Has the thing in your box", "Lacks the thing in your box"],
  kept: ["Keeps the subject", "Loses the subject"],
  objects: ["Shows the same things", "Shows other things"],
  scene: ["Is a similar scene", "Is another kind of scene"],
  picture: ["Looks like your photo", "Looks unlike your photo"],
  words: ["Fits your words", "Does not fit your words"],
  examples: ["Is like your examples", "Is unlike your examples"],
  metadata: ["Has your words in its title, caption, keywords or name"],
};
const LEAST_SHARE = 0.02; // below this a bar cannot be seen

let results = null;

/** Names the `{ grid, locate }` whose hits the large view explains, or null while there is none. */
export function explainHitsOf(shown) {
  results = shown;
}

/** Returns the hit with this `id` of the search on show, if it is one. */
export function hitOnShow(id) {
  return current().view === "search" ? results?.grid.photos().get(id) : undefined;
}

/** Resolves to the box around what was asked for in `hit`, if the model can point at it. */
export function whereItIs(hit, signal) {
  return results.locate(hit.id, signal);
}

/** Returns what counted for and against `hit`, largest first, and the buttons to steer by it. */
export function whyItIsHere(hit) {
  const total = hit.reasons.reduce((sum, { score }) => sum + Math.abs(score), 0);
  const rows = hit.reasons
    .map(({ part, score }) => ({ text: PARTS[part]?.[score < 0 ? 1 : 0], share: score / total }))
    .filter(({ text, share }) => text && Math.abs(share) >= LEAST_SHARE)
    .toSorted((a, b) => b.share - a.share)
    .map(row);
  return [
    el("h2", {}, hit.close ? "Why it is here" : "Why it is here, though it is not close"),
    results.grid.tiles().get(hit.id).querySelector(".marks").cloneNode(true),
    el("ul", {}, rows),
    el("div", { class: "steer" }, exampleButtons(hit)),
  ];
}

function row({ text, share }) {
  const bar = el("progress", { value: Math.abs(share), "aria-label": text });
  return el("li", { class: share < 0 ? "against" : null }, el("span", {}, text), bar);
}
