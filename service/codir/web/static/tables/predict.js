// New rows through a stored model. One request brings the first answers and the file of them all.

import { form, json, request } from "../api.js";
import { button, el, fill, icon, save } from "../ui/dom.js";
import { failure, warnings, working } from "../ui/notices.js";
import { counted, percent } from "../ui/text.js";
import { bar, chooseTable, figure, section, table } from "./parts.js";
import { besideChoices, given, latestOnly, readingChoices } from "./reading.js";
import { thresholdChoice } from "./threshold.js";

const REASONS_SHOWN = 2;

export function predictions(card) {
  const body = el("div", {}, invitation());
  const nextSignal = latestOnly();
  const asked = { file: null, reading: {}, threshold: {}, reasons: false };
  const element = section(
    "Predict",
    thresholdChoice(card.validation, (threshold) => predict({ threshold })),
    body,
  );

  function invitation() {
    return el(
      "div",
      { class: "invitation" },
      el("p", {}, `Drop a table with the same columns to fill in ${card.target}.`),
      chooseTable("Choose rows to predict", take, { class: "primary" }),
    );
  }

  async function take([file]) {
    await predict({ file, reading: {}, reasons: false });
    element.scrollIntoView({ block: "nearest" });
  }

  async function predict(changes) {
    const { file, reading, threshold, reasons } = Object.assign(asked, changes);
    if (!file) return;
    const signal = nextSignal();
    const choices = (found) =>
      readingChoices(reading, found, (other) => predict({ reading: other }));
    fill(body, working(`Predicting ${file.name}…`));
    try {
      const response = await request("tabular/ifl-predict", {
        method: "POST",
        params: given({ model: card.name, format: "preview", reasons, ...reading, ...threshold }),
        body: form("rows", [file]),
        signal,
      });
      const parts = await response.formData();
      const preview = JSON.parse(parts.get("preview"));
      if (signal.aborted) return;
      fill(
        body,
        heading(preview, parts.get("file")),
        choices(preview),
        warnings(besideChoices(preview.warnings)),
        answers(preview),
      );
    } catch (error) {
      // Another sheet or encoding may be the way out.
      const options = { method: "POST", body: form("file", [file]), signal };
      const found = error.status && (await json("tabular/inspect", options).catch(() => null));
      if (signal.aborted) return;
      fill(body, failure(error), choices(found || { warnings: [error.message] }), invitation());
    }
  }

  function heading({ row_count: total, rows }, answered) {
    const { name } = asked.file;
    const shown = rows.length < total ? ` The first ${rows.length} are shown.` : "";
    const saved = `${name.replace(/\.[^.]*$/, "")}-${answered.name}`;
    const withReasons = el("input", {
      type: "checkbox",
      checked: asked.reasons,
      onchange: () => predict({ reasons: withReasons.checked }),
    });
    return el(
      "div",
      { class: "heading" },
      el("p", { class: "muted" }, `${counted(total, "row")} in ${name}.${shown}`),
      el("label", { class: "check last" }, withReasons, "Reasons in the file"),
      chooseTable("Another file", take, { class: "quiet" }),
      button(
        { class: "primary", onclick: () => save(answered, saved) },
        icon("download"),
        `Download ${answered.name.split(".").pop().toUpperCase()}`,
      ),
    );
  }

  return { element, take };
}

function answers({ predictions: found, header, rows }) {
  const isNumber = "value" in found[0];
  const cells = ({ label, probabilities, value, low, high, reasons }) => [
    el("strong", {}, isNumber ? figure(value) : label),
    isNumber
      ? `${figure(low)} to ${figure(high)}`
      : bar(probabilities[label], percent(probabilities[label])),
    reasons.slice(0, REASONS_SHOWN).map((reason) => because(reason, isNumber)),
  ];
  return table(
    "Predictions",
    ["Prediction", isNumber ? "Nine times in ten" : "Probability", "Moved most by", ...header],
    found.map((prediction, index) => [...cells(prediction), ...rows[index]]),
  );
}

function because({ column, value, effect }, isNumber) {
  const signed = { signDisplay: "exceptZero" };
  const size = isNumber
    ? figure(effect, signed)
    : `${figure(Math.round(100 * effect), signed)} points`;
  const text = `${column}: ${value.trim() || "empty"}`;
  return el("span", { class: "reason", title: text }, el("span", {}, text), el("small", {}, size));
}
