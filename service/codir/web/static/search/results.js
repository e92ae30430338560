// The hits of a search, each marked with how it differs from the query photo.

import { changed, current, link } from "../address.js";
import { form, json } from "../api.js";
import { filterBar } from "../photos/filters.js";
import { endlessGrid, tile } from "../photos/grid.js";
import { button, el, fill, icon } from "../ui/dom.js";
import { emptyState, warnings } from "../ui/notices.js";
import { showCurl } from "./curl.js";
import { editsIn } from "./edits.js";

const PAGE = 40;
const MOST = 1000; // far past where results still resemble the query

export async function showResults(root, params, file, model, signal) {
  let offset = 0;
  async function nextPage() {
    const answer = await json("search", {
      method: "POST",
      params: changed(params, { limit: PAGE, offset }),
      body: file && form("file", [file]),
      signal,
    });
    offset += PAGE;
    return { ...answer, photos: answer.hits, more: answer.hits.length === PAGE && offset < MOST };
  }

  const first = await nextPage();
  const edits = editsIn(params);
  const hitTile = (hit) => tile(hit, nextQuery(hit, params), marks(hit, first.query, edits, model));
  fill(
    root,
    el(
      "div",
      { class: "heading" },
      el("h1", {}, title(params, edits, Boolean(file) || params.has("id"))),
      filterBar("search", current().params),
      button(
        { class: "quiet curl", onclick: () => showCurl(params, file) },
        icon("terminal"),
        "Copy as curl",
      ),
    ),
    warnings(first.warnings),
    first.query.edits.filter(({ by }) => by === "text").map(byText),
    first.hits.length ? endlessGrid(first, nextPage, hitTile).element : nothingFound(params, edits),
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
  const objects = (labels) => labels.filter((label) => !model.groups.has(label));
  const shown = objects(has).filter((label) => !gained.includes(label));
  const gone = objects(had).filter((label) => ![...has, ...lost].includes(label));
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

function nothingFound(params, { gained, lost }) {
  const canLoosen = params.get("strict") !== "false" && gained.length + lost.length > 0;
  const loosened = link("search", changed(current().params, { strict: false }));
  return emptyState(
    "search",
    "Nothing found",
    canLoosen
      ? el("a", { class: "button", href: loosened }, "Show the nearest photos anyway")
      : el("p", {}, "Add more photos, or clear a filter."),
  );
}
