// A new model starts with a look at the dropped table.

import { form, json } from "../api.js";
import { el, fill } from "../ui/dom.js";
import { emptyState, failure, warnings, working } from "../ui/notices.js";
import { counted } from "../ui/text.js";
import { fitForm } from "./fit.js";
import { chooseTable } from "./parts.js";
import { besideChoices, given, latestOnly, readingChoices } from "./reading.js";

export function newModel() {
  const element = el("div", {}, welcome(take));
  const nextSignal = latestOnly();

  function take([file]) {
    return inspect(file, {});
  }

  /** `sheets` are those of an earlier look, so that an unreadable sheet can be left again. */
  async function inspect(file, reading, sheets) {
    const signal = nextSignal();
    const choices = (found) =>
      readingChoices(reading, found, (other) => inspect(file, other, found.sheets));
    fill(element, working(`Reading ${file.name}…`));
    try {
      const sent = { method: "POST", params: given(reading), body: form("file", [file]), signal };
      const found = await json("tabular/inspect", sent);
      if (signal.aborted) return;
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
        choices(found),
        warnings(besideChoices(found.warnings)),
        fitForm(file, { ...reading, sheet: found.sheet }, found),
      );
    } catch (error) {
      if (signal.aborted) return;
      fill(element, failure(error), choices({ sheets, warnings: [error.message] }), welcome(take));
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
