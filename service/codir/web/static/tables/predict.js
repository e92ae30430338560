// New rows through a stored model. One request brings the first answers and the file of them all.

import { form, json, request } from "../api.js";
import { mayWrite } from "../collections/access.js";
import { button, el, fill, icon, save } from "../ui/dom.js";
import { failure, warnings, working } from "../ui/notices.js";
import { counted, grouped, percent } from "../ui/text.js";
import { bar, chooseTable, figure, section, table } from "./parts.js";
import { besideChoices, given, latestOnly, readingChoices } from "./reading.js";
import { thresholdChoice } from "./threshold.js";

const REASONS_SHOWN = 3;

export function predictions(card, follow) {
  const body = el("div", {}, invitation());
  const nextSignal = latestOnly();
  const asked = { file: null, reading: {}, threshold: {}, reasons: false };
  const element = section(
    "Predict",
    thresholdChoice(card, (threshold) => predict({ threshold }), follow),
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
      const canInspect = error.status && mayWrite();
      const found = canInspect && (await json("tabular/inspect", options).catch(() => null));
      if (signal.aborted) return;
      fill(body, failure(error), choices(found || { warnings: [error.message] }), invitation());
    }
  }

  function heading(preview, answered) {
    const { name } = asked.file;
    const saved = `${name.replace(/\.[^.]*$/, "")}-${answered.name}`;
    const withReasons = el("input", {
      type: "checkbox",
      checked: asked.reasons,
      onchange: () => predict({ reasons: withReasons.checked }),
    });
    return el(
      "div",
      { class: "heading" },
      el("p", { class: "muted" }, summary(preview, name)),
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

function summary({ row_count: total, predictions: found, order, positive, flagged, unusual }, name) {
  const bySureness = "label" in found[0] && "The least sure come first.";
  const explained = order.findIndex((place) => !found[place].reasons);
  return [
    el(
      "strong",
      {},
      positive === null
        ? `${counted(total, "row")} in ${name}.`
        : `${grouped(flagged)} of ${counted(total, "row")} in ${name} flagged “${positive}”.`,
    ),
    unusual > 0 && `${grouped(unusual)} unlike the training rows.`,
    positive === null ? bySureness : "The likeliest come first.",
    order.length < total && `${grouped(order.length)} are shown, and the download has all.`,
    explained >= 0 && `The first ${explained} have reasons.`,
  ]
    .filter(Boolean)
    .map((part) => [part, " "]);
}

function answers({ predictions: found, order, positive, header, rows }) {
  const isNumber = "value" in found[0];
  const isPair = positive !== null && Object.keys(found[0].probabilities).length === 2;
  const cells = ({ row, label, probabilities, value, low, high, unusual, reasons = [] }) => {
    const probability = probabilities?.[isPair ? positive : label];
    const sign = isPair && label !== positive ? -1 : 1;
    return [
      row,
      [
        el("strong", {}, isNumber ? figure(value) : label),
        unusual.length > 0 && el("small", { class: "unusual" }, `Unusual ${unusual.join(", ")}`),
      ],
      isNumber ? `${figure(low)} to ${figure(high)}` : bar(probability, percent(probability)),
      reasons
        .slice(0, REASONS_SHOWN)
        .map((reason) => because({ ...reason, effect: sign * reason.effect }, isNumber)),
    ];
  };
  const chance = isPair ? `Probability of “${positive}”` : "Probability";
  return table(
    "Predictions",
    ["Row", "Prediction", isNumber ? "Nine times in ten" : chance, "Moved most by", ...header],
    order.map((place) => [...cells(found[place]), ...rows[place]]),
  );
}

function because({ column, value, effect }, isNumber) {
  const signed = { signDisplay: "exceptZero" };
  const size = isNumber
    ? figure(effect, signed)
    : `${figure(Math.round(100 * effect), signed)} points`;
  const text = `${column}: ${value.trim() || "empty"}`;
  return el("span", { class: "reason" }, el("span", {}, text), el("small", {}, size));
}
