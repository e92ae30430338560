// Above the gallery: a swap, tried live on the user's own photos.

import { changed, link } from "../address.js";
import { json } from "../api.js";
import { preview } from "../photos/preview.js";
import { subjectOf } from "../search/swap.js";
import { button, el, fill, icon, iconButton, isStale } from "../ui/dom.js";

const HITS = 5;
const CANDIDATES = 30; // photos among which the example's own is chosen
const ATTEMPTS = 3;
const ENOUGH_HITS = 3;
// Things that are found in the same settings, so that the scene visibly stays.
const ALIKE = [
  ["dog", "cat"],
  ["horse", "cow"],
  ["bicycle", "motorcycle"],
  ["bus", "train"],
  ["pizza", "cake"],
  ["couch", "bed"],
];
const HIDDEN = "codir-example-hidden";

const title = el("h2");
const strip = el("a", { class: "strip", "aria-label": "Open this example", tabindex: -1 });
const open = el("a", { class: "button primary" }, "Try it");
const another = button({ class: "quiet" }, "Another");

export const example = el(
  "section",
  { class: "example", "aria-label": "Example", hidden: true },
  el(
    "header",
    {},
    title,
    el("div", { class: "tools" }, open, another, iconButton("close", "Hide the example", hide)),
  ),
  strip,
);

let turn = 0; // how often another example was asked for
let shown = null; // { old, replacement, photo, hits }
let hasFailed = false;
let running = new AbortController();

function hide() {
  localStorage.setItem(HIDDEN, "true");
  running.abort();
  example.hidden = true;
}

/** Shows an example if it `isWanted` and there is one. The one on show stays while it has hits. */
export async function drawExample(model, isWanted) {
  running.abort();
  const { signal } = (running = new AbortController());
  const swaps = isWanted && !localStorage.getItem(HIDDEN) ? likelySwaps(model) : [];
  // It takes its room at once, so that no photo moves under the pointer when it arrives.
  example.hidden = !swaps.length || hasFailed;
  if (!swaps.length) return;
  another.onclick = () => {
    [turn, shown] = [turn + 1, null];
    drawExample(model, true);
  };
  // The gallery reports a service that fails. An example that fails is only left out.
  const attempt = (promise) => promise.catch(() => null);
  let found = shown && (await attempt(search(shown, signal)));
  for (let tried = 0; !found && tried < Math.min(ATTEMPTS, swaps.length); tried++) {
    const swap = swaps[(turn + tried) % swaps.length];
    found = await attempt(trySwap(swap, Math.floor(turn / swaps.length), model, signal));
    if (found) turn += tried;
  }
  if (signal.aborted) return;
  shown = found;
  example.hidden = hasFailed = !found;
  if (found) draw(found);
}

/** Returns swaps between the collection's labels, the most telling first. */
function likelySwaps({ labels, groups, objects }) {
  const held = labels.filter(({ label, count }) => count > 0 && !groups.has(label));
  const kindOf = ({ label, parent, facet }) => objects.has(label) ? `${parent} object` : facet;
  const lists = [
    ...ALIKE.map((pair) => held.filter(({ label }) => pair.includes(label))),
    ...Map.groupBy(held, kindOf).values(),
    held,
  ];
  // Each list has its commonest label first. A swap towards that one has the most hits.
  const hits = ([commoner]) => Math.min(commoner.count, ENOUGH_HITS);
  const pairs = lists.filter((list) => list.length > 1).toSorted((a, b) => hits(b) - hits(a));
  const swaps = pairs.map(([to, from]) => ({ old: from.label, replacement: to.label }));
  return [...new Map(swaps.map((swap) => [JSON.stringify(swap), swap])).values()];
}

/** Resolves to an example of the swap on the `round`th best photo for it, if it has close hits. */
async function trySwap({ old, replacement }, round, model, signal) {
  const params = { must: old, exclude: replacement, order: "-taken_at", limit: CANDIDATES };
  const { images } = await json("images", { params, signal });
  const merit = ({ labels }) =>
    (subjectOf(labels, model) === old ? 1 : 0) + labels.find(({ label }) => label === old).score;
  const photo = images.toSorted((a, b) => merit(b) - merit(a))[round % images.length];
  return photo && search({ old, replacement, photo }, signal);
}

async function search(swap, signal) {
  const params = changed(paramsOf(swap), { limit: HITS });
  const answer = await json("search", { method: "POST", params, signal });
  const hits = answer.hits.filter(({ close }) => close);
  return hits.length ? { ...swap, hits } : null;
}

function paramsOf({ photo, old, replacement }) {
  return { id: photo.id, replace: old, with: replacement };
}

function draw(found) {
  const { old, replacement, photo, hits } = found;
  if (!isStale(example, paramsOf(found), hits.map(({ id }) => id))) return;
  open.href = strip.href = link("search", paramsOf(found));
  fill(title, "This photo, but ", el("ins", {}, replacement), " instead of ", el("del", {}, old));
  const picture = ({ preview_url }) => preview(preview_url, "");
  fill(strip, picture(photo), icon("forward"), hits.map(picture));
}
