// "More like this" and "less like this": the photos that steer a search.

import { changed, current, go, others } from "../address.js";
import { imagePath } from "../api.js";
import { preview } from "../photos/preview.js";
import { button, el, icon } from "../ui/dom.js";
import { toast } from "../ui/toast.js";

const MOST = 20; // the service's limit
const SIDES = {
  like: { text: "More like this", heading: "More like", symbol: "like" },
  unlike: { text: "Less like this", heading: "Less like", symbol: "unlike" },
};

/** Returns the ids of a search's examples, of both kinds. */
export function examplesIn(params) {
  return Object.keys(SIDES).flatMap((side) => params.getAll(side));
}

/** Returns `params` without the examples that have these `ids`. */
export function withoutExamples(params, ids) {
  const rest = (side) => params.getAll(side).filter((id) => !ids.includes(id));
  return changed(params, { like: rest("like"), unlike: rest("unlike") });
}

/** Starts a search for more photos like those of a selection. */
export async function findMoreLike({ count, ids }) {
  if (count > MOST) return toast(`Select at most ${MOST} photos to find more like them.`);
  go("search", changed({}, { like: await ids() }));
}

/** Returns the two buttons by which a hit steers the search on show. */
export function exampleButtons({ id, name }) {
  return Object.entries(SIDES).map(([side, { text, symbol }]) =>
    button(
      { class: side, title: text, "aria-label": `${text}: ${name}`, onclick: () => add(side, id) },
      icon(symbol),
      el("span", {}, text),
    )
  );
}

function add(side, id) {
  const params = changed(withoutExamples(current().params, [id]), { photo: null });
  if (examplesIn(params).length >= MOST) {
    return toast(`A search takes ${MOST} examples. Take one out to add another.`);
  }
  params.append(side, id);
  go("search", params);
}

/** Returns a row of thumbnails for each kind of example in `params`. A click takes one out. */
export function exampleRows(params) {
  const thumbnail = (side) => (id, index) =>
    button(
      {
        title: "Take this example out",
        "aria-label": `Take example ${index + 1} out`,
        "data-key": `${side} ${index}`,
        onclick: () => go("search", changed(params, { [side]: others(params, side, id) })),
      },
      preview(`${imagePath(id)}/preview`, ""),
      icon("close"),
    );
  return Object.entries(SIDES)
    .filter(([side]) => params.has(side))
    .map(([side, { heading }]) =>
      el(
        "div",
        { role: "group", "aria-label": heading },
        el("span", {}, heading),
        params.getAll(side).map(thumbnail(side)),
      )
    );
}
