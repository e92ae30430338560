// The `must`, `exclude`, `where` and `name` filters, which the gallery and a search share.

import { changed, go, link, others } from "../address.js";
import { dialog } from "../ui/dialog.js";
import { button, el, field, icon } from "../ui/dom.js";

export const FOLDER = "folder:";
export const KEYWORD = "keywords==";
const FROM = "taken_at>=";
const UNTIL = "taken_at<=";
const WORDS = { [FROM]: "from ", [UNTIL]: "until ", [FOLDER]: "in ", [KEYWORD]: "keyword " };

/** The filters among `params`, without the order. */
export function filtersIn(params) {
  return changed(params, { order: null });
}

function inWords(where) {
  const prefix = Object.keys(WORDS).find((each) => where.startsWith(each));
  return prefix ? WORDS[prefix] + where.slice(prefix.length) : where;
}

export function filterBar(view, params) {
  const chips = (name, describe) =>
    params.getAll(name).map((value) =>
      el(
        "a",
        {
          class: "chip on",
          href: link(view, changed(params, { [name]: others(params, name, value) })),
          "aria-label": `Clear the filter ${describe(value)}`,
        },
        el("span", {}, describe(value)),
        icon("close"),
      ),
    );
  return el(
    "div",
    { class: "filters" },
    chips("must", (label) => label),
    chips("exclude", (label) => `no ${label}`),
    chips("where", inWords),
    chips("name", (name) => `named ${name}`),
    button(
      { class: "chip", "data-key": "filter", onclick: () => askForFilter(view, params) },
      icon("filter"),
      "Filter…",
    ),
  );
}

async function askForFilter(view, params) {
  const wheres = params.getAll("where");
  const given = (prefix) => wheres.find((where) => where.startsWith(prefix));
  const box = (prefix, attributes) =>
    el("input", { value: given(prefix)?.slice(prefix.length), ...attributes });
  const checkDates = () => {
    const isBackwards = until.value && from.value > until.value;
    until.setCustomValidity(isBackwards ? "This is before the date in “Taken from”." : "");
  };
  const from = box(FROM, { type: "date", oninput: checkDates });
  const until = box(UNTIL, { type: "date", oninput: checkDates });
  const folder = box(FOLDER, { placeholder: "2024/holidays" });
  const name = el("input", { value: params.get("name"), placeholder: "IMG_12 or *.heic" });
  const keywords = el("input", { placeholder: "frost, yard" });
  const other = el("input", { placeholder: "album:trips, rating>=4 or caption~red boat" });
  const body = [
    el("div", { class: "row" }, field("Taken from", from), field("Taken until", until)),
    el("div", { class: "row" }, field("Folder", folder), field("File name", name)),
    field("With all of these keywords", keywords),
    field("Other metadata", other),
  ];
  // Only what was changed is replaced: a date box cannot show a filter such as `taken_at>=2020`.
  const boxes = [
    [FROM, from, from.value],
    [UNTIL, until, until.value],
    [FOLDER, folder, folder.value],
  ];
  if (!(await dialog("Filter photos", body, { accept: "Apply" }))) return;
  const edited = boxes.filter(([, input, before]) => input.value !== before);
  const where = [
    ...wheres.filter((each) => !edited.some(([prefix]) => each === given(prefix))),
    ...edited.map(([prefix, { value }]) => value.trim() && prefix + value.trim()),
    ...listed(keywords.value).map((keyword) => KEYWORD + keyword),
    other.value.trim(),
  ];
  const changes = { where: [...new Set(where.filter(Boolean))], name: name.value.trim() || null };
  go(view, changed(params, changes));
}

/** The items of a list typed with commas. */
export function listed(text) {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
