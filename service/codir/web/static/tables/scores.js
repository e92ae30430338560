// How a model did on rows that it had not seen.

import { el } from "../ui/dom.js";
import { counted, grouped, percent } from "../ui/text.js";
import { figure, section, table } from "./parts.js";

const CONFUSION_CLASSES = 20;

export function scores({ task, validation, held_out_by: by }) {
  if (!validation)
    return section("Validation", el("p", { class: "muted" }, "Too few rows to hold any out."));
  const unseen = {
    group: `had seen no row with the same ${by?.column}`,
    time: `had seen only rows with an earlier ${by?.column}`,
  };
  return section(
    "Validation",
    el(
      "p",
      { class: "muted" },
      `On ${counted(validation.row_count, "row")}, each predicted by a fit that ${unseen[by?.kind] ?? "had not seen it"}. The baseline is LightGBM with its default settings.`,
    ),
    el("dl", { class: "scores" }, (task === "regression" ? ofNumbers : ofClasses)(validation)),
  );
}

function ofClasses(validation) {
  const { majority } = validation;
  const guess = majority && `Always “${majority.label}” ${percent(majority.accuracy, 1)}`;
  return [
    compared(validation, "Accuracy", "accuracy", (value) => percent(value, 1), 1, guess),
    compared(validation, "AUC", "auc", (value) => value.toFixed(3), 1),
    compared(validation, "Log-loss (lower is better)", "log_loss", (value) => value.toFixed(3), -1),
  ];
}

function ofNumbers(validation) {
  return [
    compared(validation, "Average error", "mae", figure, -1),
    compared(validation, "RMSE", "rmse", figure, -1),
    compared(validation, "R²", "r2", (value) => value.toFixed(3), 1),
    score(
      "Truth within the interval",
      el("strong", {}, percent(validation.coverage)),
      `Typical width ${figure(validation.width)}`,
    ),
  ];
}

function compared({ model, baseline }, name, key, format, direction, remark) {
  if (model[key] === null) return null;
  const [ours, theirs] = [format(model[key]), format(baseline[key])];
  const verdict =
    ours === theirs ? "level" : direction * (model[key] - baseline[key]) > 0 ? "better" : "worse";
  const main = [el("strong", {}, ours), el("span", { class: verdict }, verdict)];
  return score(name, main, `Baseline ${theirs}`, remark);
}

function score(name, main, ...remarks) {
  return el(
    "div",
    { class: "score" },
    el("dt", {}, name),
    el("dd", {}, main),
    remarks.map((remark) => remark && el("dd", { class: "muted" }, remark)),
  );
}

export function classes({ classes: labels, class_counts: counts, validation }) {
  if (!labels.length) return null;
  const share = (byLabel, label) =>
    byLabel && Object.hasOwn(byLabel, label) ? percent(byLabel[label]) : "–";
  const rows = labels.map((label) => [
    label,
    grouped(counts[label]),
    share(validation?.model.precision, label),
    share(validation?.model.recall, label),
    share(validation?.baseline.recall, label),
  ]);
  return section(
    "Classes",
    el("p", { class: "muted" }, "Precision: answers that were right. Recall: rows that were found."),
    table("Classes", ["Class", "Rows", "Precision", "Recall", "Baseline’s recall"], rows),
  );
}

export function confusion({ validation }) {
  const { labels, counts } = validation?.confusion ?? {};
  if (!labels || labels.length > CONFUSION_CLASSES) return null;
  const rows = counts.map((row, truth) => [
    labels[truth],
    ...row.map((count, answer) =>
      el(answer === truth ? "strong" : "span", {}, grouped(count)),
    ),
  ]);
  const head = ["Truth", ...labels.map((label) => `Answered ${label}`)];
  return section("What was taken for what", table("Confusion", head, rows));
}
