// A stored table model: how well it does, and what it goes by.

import { link } from "../address.js";
import { request } from "../api.js";
import { dialog } from "../ui/dialog.js";
import { counted, el, iconButton, percent } from "../ui/dom.js";
import { failure, warnings } from "../ui/notices.js";
import { bar, section, table } from "./parts.js";
import { predictions } from "./predict.js";

const TOP_COLUMNS = 12;

export function modelCard(card) {
  const predict = predictions(card);
  const element = el(
    "div",
    {},
    el(
      "div",
      { class: "heading" },
      el("h1", {}, card.name),
      el(
        "p",
        { class: "muted" },
        `Predicts ${card.target}, from ${counted(card.row_count, "row")}`,
      ),
      iconButton("trash", "Delete this model", () => remove(card.name), {
        class: "quiet square last",
      }),
    ),
    warnings(card.warnings),
    scores(card.validation),
    predict.element,
    el("div", { class: "pair" }, classes(card), importance(card)),
  );
  return { element, take: predict.take };
}

function scores(validation) {
  if (!validation)
    return section("Validation", el("p", { class: "muted" }, "Too few rows to hold any out."));
  const { model, baseline, row_count: rows } = validation;
  const score = (name, key, format, direction = 1) => {
    if (model[key] === null) return null;
    const [ours, theirs] = [format(model[key]), format(baseline[key])];
    const verdict =
      ours === theirs ? "level" : direction * (model[key] - baseline[key]) > 0 ? "better" : "worse";
    return el(
      "div",
      { class: "score" },
      el("dt", {}, name),
      el("dd", {}, el("strong", {}, ours), el("span", { class: verdict }, verdict)),
      el("dd", { class: "muted" }, `Baseline ${theirs}`),
    );
  };
  return section(
    "Validation",
    el(
      "p",
      { class: "muted" },
      `On ${counted(rows, "row")}, each predicted by a fit that had not seen it. The baseline is LightGBM with its default settings.`,
    ),
    el(
      "dl",
      { class: "scores" },
      score("Accuracy", "accuracy", (value) => percent(value, 1)),
      score("AUC", "auc", (value) => value.toFixed(3)),
      score("Log-loss (lower is better)", "log_loss", (value) => value.toFixed(3), -1),
    ),
  );
}

function classes({ classes: labels, class_counts: counts, validation }) {
  const recall = (scored, label) =>
    scored && Object.hasOwn(scored.recall, label) ? percent(scored.recall[label]) : "–";
  const rows = labels.map((label) => [
    label,
    counts[label].toLocaleString("en"),
    recall(validation?.model, label),
    recall(validation?.baseline, label),
  ]);
  return section("Classes", table("Classes", ["Class", "Rows", "Recall", "Baseline"], rows));
}

function importance(card) {
  const top = Object.entries(card.importance)
    .sort((a, b) => b[1] - a[1])
    .slice(0, TOP_COLUMNS);
  const rows = top.map(([column, share]) => [
    column,
    bar(share / (top[0][1] || 1), percent(share)),
  ]);
  return section("Columns that matter most", table("Importance", ["Column", "Importance"], rows));
}

async function remove(name) {
  const body = el("p", {}, `“${name}” and its copy of the training rows are deleted.`);
  if (!(await dialog("Delete this model?", body, { accept: "Delete", danger: true }))) return;
  try {
    await request(`tabular/models/${name}`, { method: "DELETE" });
    location.replace(link("tables"));
  } catch (error) {
    dialog("The model was not deleted", failure(error), { cancel: null });
  }
}
