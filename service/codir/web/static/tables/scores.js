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
      `On ${counted(validation.row_count, "row")}, each predicted by a fit that ${unseen[by?.kind] ?? "had not seen it"}. The baseline is LightGBM with its default settings. A badge marks a difference from it that is beyond the noise.`,
    ),
    el("dl", { class: "scores" }, (task === "regression" ? ofNumbers : ofClasses)(validation)),
  );
}

function ofClasses(validation) {
  const { majority } = validation;
  const guess = majority && `Always “${majority.label}” ${percent(majority.accuracy, 1)}`;
  return [
    compared(validation, "Accuracy", "accuracy", (value) => percent(value, 1), guess),
    compared(validation, "AUC", "auc", (value) => value.toFixed(3)),
    compared(validation, "Log-loss (lower is better)", "log_loss", (value) => value.toFixed(3)),
  ];
}

function ofNumbers(validation) {
  return [
    compared(validation, "Average error", "mae", figure),
    compared(validation, "RMSE", "rmse", figure),
    compared(validation, "R²", "r2", (value) => value.toFixed(3)),
    score(
      "Truth within the interval",
      el("strong", {}, percent(validation.coverage)),
      `Typical width ${figure(validation.width)}`,
    ),
  ];
}

function compared({ model, baseline, verdicts }, name, key, format, remark) {
  if (model[key] === null) return null;
  const [ours, theirs] = [format(model[key]), format(baseline[key])];
  const verdict = verdicts[key];
  const main = [el("strong", {}, ours), verdict && el("span", { class: verdict }, verdict)];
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

export function atThreshold(card, { positive, flagged, recall }) {
  const { labels, counts: usual } = card.validation.confusion;
  const sizes = usual.map(([first, second]) => first + second);
  const own = labels.indexOf(positive);
  const found = Math.round(recall * sizes[own]);
  const counts = sizes.map((size, truth) => {
    const answered = truth === own ? found : flagged - found;
    return own ? [size - answered, answered] : [answered, size - answered];
  });
  const shares = (total) =>
    Object.fromEntries(
      labels.flatMap((label, n) => (total(n) ? [[label, counts[n][n] / total(n)]] : [])),
    );
  const model = {
    precision: shares((n) => counts[0][n] + counts[1][n]),
    recall: shares((n) => sizes[n]),
  };
  return { ...card, validation: { ...card.validation, model, confusion: { labels, counts } } };
}

export function classes({ classes: labels, class_counts: counts, validation }, from) {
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
    el(
      "p",
      { class: "muted" },
      "Precision: answers that were right. Recall: rows that were found.",
      from && ` At the threshold of ${from}; the baseline’s is 50%.`,
    ),
    table("Classes", ["Class", "Rows", "Precision", "Recall", "Baseline’s recall"], rows),
  );
}

export function confusion({ validation }, from) {
  const { labels, counts } = validation?.confusion ?? {};
  if (!labels || labels.length > CONFUSION_CLASSES) return null;
  const rows = counts.map((row, truth) => [
    labels[truth],
    ...row.map((count, answer) =>
      el(answer === truth ? "strong" : "span", {}, grouped(count)),
    ),
  ]);
  const head = ["Truth", ...labels.map((label) => `Answered ${label}`)];
  const shown = section(
    "What was taken for what",
    from && el("p", { class: "muted" }, `At the threshold of ${from}.`),
    table("Confusion", head, rows),
  );
  shown.classList.toggle("wide", labels.length > 4);
  return shown;
}
