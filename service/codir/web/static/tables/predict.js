// New rows through a stored model: a look at the first predictions, and all of them as CSV.

import { form, json, request } from "../api.js";
import { button, counted, el, fill, icon, percent } from "../ui/dom.js";
import { failure, warnings, working } from "../ui/notices.js";
import { bar, chooseTable, section, table } from "./parts.js";

export function predictions(card) {
  const body = el("div", {}, invitation());
  const element = section("Predict", body);
  const options = (file) => ({
    method: "POST",
    params: { model: card.name },
    body: form("rows", [file]),
  });

  function invitation() {
    return el(
      "div",
      { class: "invitation" },
      el("p", {}, `Drop a table with the same columns to fill in ${card.target}.`),
      chooseTable("Choose rows to predict", take, { class: "primary" }),
    );
  }

  async function take([file]) {
    fill(body, working(`Predicting ${file.name}…`));
    try {
      const answer = await json("tabular/ifl-predict", options(file));
      const sent = await json("tabular/inspect", { method: "POST", body: form("file", [file]) });
      const names = sent.columns.map(({ name }) => name);
      const rows = answer.predictions
        .slice(0, sent.rows.length)
        .map(({ label, probabilities }, index) => [
          el("strong", {}, label),
          bar(probabilities[label], percent(probabilities[label])),
          ...names.map((name) => sent.rows[index][name]),
        ]);
      const total = answer.predictions.length;
      const shown =
        rows.length < total ? ` The first ${rows.length} are shown; the CSV has them all.` : "";
      const status = el("div");
      fill(
        body,
        el(
          "div",
          { class: "heading" },
          el("p", { class: "muted" }, `${counted(total, "row")} in ${file.name}.${shown}`),
          chooseTable("Another file", take, { class: "quiet last" }),
          button(
            { class: "primary", onclick: () => download(file, status) },
            icon("download"),
            "Download CSV",
          ),
        ),
        status,
        warnings(answer.warnings),
        table("Predictions", ["Prediction", "Probability", ...names], rows),
      );
    } catch (error) {
      fill(body, failure(error), invitation());
    }
    element.scrollIntoView({ block: "nearest" });
  }

  async function download(file, status) {
    fill(status, working("Preparing the file…"));
    try {
      const response = await request("tabular/ifl-predict", {
        ...options(file),
        headers: { Accept: "text/csv" },
      });
      const href = URL.createObjectURL(await response.blob());
      el("a", { href, download: `${file.name.replace(/\.[^.]*$/, "")}-predicted.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      fill(status);
    } catch (error) {
      fill(status, failure(error));
    }
  }

  return { element, take };
}
