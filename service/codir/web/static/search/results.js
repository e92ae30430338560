// The hits of a search, each marked with how it differs from the query photo.

import { changed, link } from "../address.js";
import { form, json } from "../api.js";
import { specific } from "../catalog.js";
import { filterBar } from "../photos/filters.js";
import { photoGrid } from "../photos/grid.js";
import { selection } from "../photos/selection.js";
import { button, el, icon } from "../ui/dom.js";
import { showCurl } from "./curl.js";
import { editsIn } from "./edits.js";
import { nothingFound, searchNotices } from "./notices.js";

const PAGE = 40;
const MOST = 1000; // far past where results still resemble the query

/** Runs the search. Resolves to its `element` and `grid`, and the `context` that the service used. */
export async function findResults(params, file, model, signal) {
  const asked = changed(params, { file: null });
  let offset = 0;
  async function nextPage(signal) {
    const answer = await json("search", {
      method: "POST",
      params: changed(asked, { limit: PAGE, offset }),
      body: file && form("file", [file]),
      signal,
    });
    offset += PAGE;
    return { ...answer, photos: answer.hits, more: answer.hits.length === PAGE && offset < MOST };
  }

  const first = await nextPage(signal);
  const edits = editsIn(params);
  const grid = photoGrid({
    hrefOf: (hit) => nextQuery(hit, params),
    captionOf: (hit) => marks(hit, first.query, edits, model),
  });
  grid.show(first, () => nextPage());
  const selecting = selection(grid);
  const curl = () => showCurl(changed(asked, { limit: offset }), file);
  const element = el(
    "div",
    {},
    resultsHeading(
      params,
      button(
        { class: "quiet curl", "aria-label": "Copy as curl", onclick: curl },
        icon("terminal"),
        el("span", {}, "Copy as curl"),
      ),
      first.hits.length > 0 && selecting.button,
    ),
    searchNotices(first, params, model),
    first.query.edits.filter(({ by }) => by === "text").map(byText),
    first.hits.length ? [grid.element, selecting.bar] : nothingFound(first, params),
  );
  return { element, grid, context: first.query.context };
}

export function resultsHeading(params, ...tools) {
  return el(
    "div",
    { class: "heading" },
    el("h1", {}, title(params, editsIn(params), params.has("file") || params.has("id"))),
    filterBar("search", params),
    el("div", { class: "tools last" }, tools),
  );
}

function byText({ word }) {
  return el("p", { class: "muted" }, `“${word}” is not a label, so it ranks and does not filter.`);
}

/** A result that becomes the next query keeps the settings, and drops the edits. */
function nextQuery({ id }, params) {
  return link(
    "search",
    changed({ id }, { context: params.get("context"), where: params.getAll("where") }),
  );
}

function title(params, { swaps }, hasPhoto) {
  const changes = [
    ...[...swaps].map(([old, replacement]) => `${replacement} instead of ${old}`),
    ...params.getAll("add").map((label) => `with ${label}`),
    ...params.getAll("remove").map((label) => `without ${label}`),
  ];
  const text = params.has("text") && `“${params.get("text")}”`;
  const parts = [...changes, text].filter(Boolean).join(", ");
  if (hasPhoto) return parts ? `Like this photo, ${parts}` : "Similar photos";
  return text ? [text, ...changes].join(", ") : `Photos ${parts}`;
}

function marks(hit, query, { gained, lost }, model) {
  const names = (tags) => tags.map(({ label }) => label);
  const [had, has] = [names(query.labels), names(hit.labels)];
  const mark = (tag, sign, isAsked) => (label) =>
    el(tag, { class: isAsked ? "asked" : null }, `${sign}${label}`);
  const objects = (tags) => names(specific(tags, model)).filter((each) => !model.groups.has(each));
  const shown = objects(hit.labels).filter((label) => !gained.includes(label));
  const gone = objects(query.labels).filter((label) => ![...has, ...lost].includes(label));
  return el(
    "span",
    { class: "marks" },
    gained.filter((label) => has.includes(label)).map(mark("ins", "+ ", true)),
    lost
      .filter((label) => model.parents.has(label) && !has.includes(label))
      .map(mark("del", "", true)),
    shown.filter((label) => had.includes(label)).map(mark("span", "")),
    shown
      .filter((label) => !had.includes(label))
      .map(had.length ? mark("ins", "+ ") : mark("span", "")),
    gone.map(mark("del", "")),
  );
}
