// The `must`, `exclude` and `where` filters, which the gallery and a search share.

import { changed, go, link, others } from "../address.js";
import { dialog } from "../ui/dialog.js";
import { button, el, icon } from "../ui/dom.js";

const FROM = "taken_at>=";
const UNTIL = "taken_at<=";
const FOLDER = "folder:";

export function labelList({ labels, groups }, params) {
  const inUse = labels.filter(({ count }) => count > 0);
  const section = (title, rows) =>
    rows.length > 0 && [
      el("h2", {}, title),
      el(
        "ul",
        {},
        rows.map((row) => labelRow(row, params)),
      ),
    ];
  return [
    section(
      "Objects",
      inUse.filter(({ label }) => !groups.has(label)),
    ),
    section(
      "Groups",
      inUse.filter(({ label }) => groups.has(label)),
    ),
  ];
}

function labelRow({ label, count }, params) {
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
  return el(
    "li",
    {},
    toggle(
      "must",
      "exclude",
      {},
      el("span", {}, label),
      el("small", {}, count.toLocaleString("en")),
    ),
    toggle("exclude", "must", { title: hide, "aria-label": hide }, icon("minus")),
  );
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
    chips("where", (where) => where.replace(FROM, "from ").replace(UNTIL, "until ")),
    button(
      { class: "chip", "data-key": "filter", onclick: () => askForFilter(view, params) },
      icon("filter"),
      "Date, folder…",
    ),
  );
}

async function askForFilter(view, params) {
  const wheres = params.getAll("where");
  const given = (prefix) => wheres.find((where) => where.startsWith(prefix));
  const from = el("input", {
    type: "date",
    value: given(FROM)?.slice(FROM.length, FROM.length + 10),
  });
  const until = el("input", {
    type: "date",
    value: given(UNTIL)?.slice(UNTIL.length, UNTIL.length + 10),
  });
  const folder = el("input", {
    value: given(FOLDER)?.slice(FOLDER.length),
    placeholder: "2024/holidays",
  });
  const other = el("input", { placeholder: "album:trips or rating>=4" });
  const field = (name, input) => el("label", { class: "field" }, name, input);
  const body = [
    el("div", { class: "row" }, field("Taken from", from), field("Taken until", until)),
    field("Folder", folder),
    field("Other metadata", other),
  ];
  if (!(await dialog("Filter photos", body, { accept: "Apply" }))) return;
  const where = [
    ...wheres.filter((each) => ![FROM, UNTIL, FOLDER].map(given).includes(each)),
    from.value && FROM + from.value,
    until.value && UNTIL + until.value,
    folder.value.trim() && FOLDER + folder.value.trim(),
    other.value.trim(),
  ];
  go(view, changed(params, { where: where.filter(Boolean) }));
}
