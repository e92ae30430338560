// From a dropped table to a stored model.

import { changed, go } from "../address.js";
import { form, json } from "../api.js";
import { dialog } from "../ui/dialog.js";
import { counted, el, fill } from "../ui/dom.js";
import { emptyState, failure, warnings, working } from "../ui/notices.js";
import { chooseTable, section, table } from "./parts.js";

const LIKELY_TARGET = /^(target|label|class|outcome|y)$/i;

export function fitForm(takenNames) {
  const element = el("div", {}, welcome(take));

  async function take([file]) {
    fill(element, working(`Reading ${file.name}…`));
    try {
      const found = await json("tabular/inspect", { method: "POST", body: form("file", [file]) });
      fill(
        element,
        el(
          "div",
          { class: "heading" },
          el("h1", {}, file.name),
          el(
            "p",
            { class: "muted" },
            `${counted(found.row_count, "row")}, ${counted(found.columns.length, "column")}`,
          ),
          chooseTable("Another file", take, { class: "quiet last" }),
        ),
        warnings(found.warnings),
        settings(file, found, takenNames),
      );
    } catch (error) {
      fill(element, failure(error), welcome(take));
    }
  }
  return { element, take };
}

function welcome(take) {
  return emptyState(
    "table",
    "Predict a column of a table",
    el(
      "p",
      {},
      "Drop a table of examples here and pick the column to predict. You will see how well that works before you use it on new rows.",
    ),
    chooseTable("Choose a table", take, { class: "primary" }),
    el("p", { class: "muted" }, "CSV, TSV, XLSX or Parquet. The model keeps a copy of the rows."),
  );
}

function settings(file, { columns, rows }, takenNames) {
  const uses = columns.map(({ name }) =>
    el("input", { type: "checkbox", checked: true, "aria-label": `Use ${name}` }),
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
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}",
    title: "Letters, digits, dots, dashes and underscores",
  });
  const submit = el("button", { class: "primary" }, "Train");
  const status = el("div");

  function markTarget() {
    uses.forEach((use, index) => (use.disabled = index === target.selectedIndex));
  }

  async function train(event) {
    event.preventDefault();
    const model = name.value;
    if (takenNames.includes(model)) {
      const body = el(
        "p",
        {},
        `A model named “${model}” exists. Training replaces it and its rows.`,
      );
      if (!(await dialog("Replace the model?", body, { accept: "Replace", danger: true }))) return;
    }
    const ignore = columns
      .filter((_, index) => !uses[index].checked && !uses[index].disabled)
      .map((column) => column.name);
    submit.disabled = true;
    fill(status, working("Training, and scoring on held-out rows…"));
    try {
      const params = changed({ target: target.value }, { ignore });
      await json(`tabular/models/${model}`, { method: "PUT", params, body: form("file", [file]) });
      if (submit.checkVisibility()) go("tables", { model });
    } catch (error) {
      fill(status, failure(error));
    }
    submit.disabled = false;
  }

  target.value = likelyTarget(columns).name;
  markTarget();
  const head = columns.map((column, index) => [
    el("label", { class: "check" }, uses[index], column.name),
    el("small", {}, column.type, column.missing > 0 && `, ${column.missing} missing`),
  ]);
  return el(
    "form",
    { onsubmit: train },
    section(
      "What should be predicted?",
      el(
        "div",
        { class: "row" },
        el("label", { class: "field" }, "Column to predict", target),
        el("label", { class: "field" }, "Model name", name),
        submit,
      ),
      status,
    ),
    section(
      "First rows",
      el("p", { class: "muted" }, "Untick any column that new rows will not have."),
      table(
        "First rows",
        head,
        rows.map((row) => columns.map((column) => row[column.name])),
      ),
    ),
  );
}

function likelyTarget(columns) {
  return (
    columns.find(({ name }) => LIKELY_TARGET.test(name)) ??
    columns.findLast(({ distinct }) => distinct >= 2 && distinct <= 30) ??
    columns.at(-1)
  );
}
