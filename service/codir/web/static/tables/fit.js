// The choices for a fit, and the fit itself.

import { go } from "../address.js";
import { form, json, tableModelPath } from "../api.js";
import { dialog } from "../ui/dialog.js";
import { el, field, fill } from "../ui/dom.js";
import { failure, working } from "../ui/notices.js";
import { counted } from "../ui/text.js";
import { choice, section, table } from "./parts.js";
import { given } from "./reading.js";

const LIKELY_TARGET = /^(target|label|class|outcome|y)$/i;
const TASKS = { "": "As its values suggest", classification: "Classes", regression: "A number" };
const TYPES = ["number", "category", "date", "text"];

export function fitForm(file, reading, { columns, rows }) {
  const uses = columns.map(({ name }) =>
    el("input", { type: "checkbox", checked: true, "aria-label": `Use ${name}` }),
  );
  const kinds = columns.map(({ name, type }) =>
    el(
      "select",
      { "aria-label": `Type of ${name}` },
      el("option", { value: "" }, `${type} (guessed)`),
      TYPES.map((kind) => el("option", { value: kind }, kind)),
    ),
  );
  const target = el(
    "select",
    { onchange: markTarget },
    columns.map(({ name, distinct }) =>
      el("option", { value: name }, `${name} (${counted(distinct, "value")})`),
    ),
  );
  const stem = file.name
    .replace(/\.[^.]*$/, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[._-]+/, "");
  const name = el("input", {
    value: stem.slice(0, 128) || "model",
    required: true,
    maxlength: 128,
  });
  const submit = el("button", { class: "primary" }, "Fit the model");
  const status = el("div");
  const keptLabel = el("input", { placeholder: "Such as NA" });
  const options = { task: "", heldOut: "" };

  function markTarget() {
    uses.forEach((use, index) => (use.disabled = index === target.selectedIndex));
    kinds.forEach((kind, index) => (kind.disabled = index === target.selectedIndex));
  }

  async function fit(event) {
    event.preventDefault();
    const model = (name.value = storableName(name.value));
    const ignore = columns
      .filter((_, index) => !uses[index].checked && !uses[index].disabled)
      .map((column) => column.name);
    const types = columns.flatMap((column, index) =>
      kinds[index].value && uses[index].checked && !uses[index].disabled
        ? `${column.name}:${kinds[index].value}`
        : [],
    );
    submit.disabled = true;
    fill(status, working("Fitting, and scoring on held-out rows…"));
    try {
      const [, kind, column] = options.heldOut.match(/^(\w*):?(.*)$/);
      const params = { ...reading, target: target.value, ignore, types, task: options.task };
      Object.assign(params, { keep_label: keptLabel.value.trim(), [kind]: column });
      const card = await store(model, params, file);
      fill(status);
      if (card && submit.checkVisibility()) go("tables", { model });
    } catch (error) {
      fill(status, failure(error));
    }
    submit.disabled = false;
  }

  target.value = likelyTarget(columns).name;
  markTarget();
  const head = columns.map((column, index) => [
    el("label", { class: "check" }, uses[index], column.name),
    kinds[index],
    column.missing > 0 && el("small", {}, `${column.missing} missing`),
  ]);
  return el(
    "form",
    { onsubmit: fit },
    section(
      "What should be predicted?",
      el(
        "div",
        { class: "row" },
        field("Column to predict", target),
        field("Model name", name),
        submit,
      ),
      el(
        "details",
        {},
        el("summary", {}, "More options"),
        el(
          "div",
          { class: "row" },
          choice("Kind of answer", Object.entries(TASKS), "", (task) => (options.task = task)),
          choice("Rows to score on", waysToHoldOut(columns), "", (way) => (options.heldOut = way)),
          field("A class that looks like an empty cell", keptLabel),
        ),
      ),
      status,
    ),
    section(
      "First rows",
      el(
        "p",
        { class: "muted" },
        "Untick any column that new rows will not have. Choose a type to correct a guess, or to keep a column that looks like an id.",
      ),
      table(
        "First rows",
        head,
        rows.map((row) => columns.map((column) => row[column.name])),
      ),
    ),
  );
}

function storableName(typed) {
  const plain = typed.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^\w. -]+/g, "-");
  return plain.slice(0, 128).replace(/^[._ -]+|[ -]+$/g, "") || "model";
}

function waysToHoldOut(columns) {
  const ordered = columns.filter(({ type }) => type === "date" || type === "number");
  return [
    ["", "Random rows"],
    ...columns.map(({ name }) => [`group:${name}`, `Whole groups of ${name}`]),
    ...ordered.map(({ name }) => [`time:${name}`, `The latest by ${name}`]),
  ];
}

/** The service says whether the name is taken: another client may have taken it a moment ago. */
async function store(model, params, file) {
  const path = tableModelPath(model);
  const put = (replace) =>
    json(path, { method: "PUT", params: given({ ...params, replace }), body: form("file", [file]) });
  try {
    return await put(false);
  } catch (error) {
    if (error.status !== 422 || !error.message.includes("`replace`")) throw error;
  }
  const body = el("p", {}, `A model named “${model}” exists. A new fit replaces it and its rows.`);
  const agreed = await dialog("Replace the model?", body, { accept: "Replace", danger: true });
  return agreed && put(true);
}

function likelyTarget(columns) {
  return (
    columns.find(({ name }) => LIKELY_TARGET.test(name)) ??
    columns.findLast(({ distinct }) => distinct >= 2 && distinct <= 30) ??
    columns.at(-1)
  );
}
