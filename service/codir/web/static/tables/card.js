// A stored table model: how well it does, and what it goes by.

import { goInstead } from "../address.js";
import { request, tableModelPath } from "../api.js";
import { mayWrite } from "../collections/access.js";
import { dialog } from "../ui/dialog.js";
import { el, fill, iconButton } from "../ui/dom.js";
import { warnings } from "../ui/notices.js";
import { counted, percent } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { bar, section, table } from "./parts.js";
import { predictions } from "./predict.js";
import { forgetStep } from "./remembered.js";
import { atThreshold, classes, confusion, scores } from "./scores.js";

const TOP_COLUMNS = 12;

export function modelCard(card) {
  const details = el("div", { class: "pair" });
  const show = (shown, from) =>
    fill(details, classes(shown, from), confusion(shown, from), importance(card));
  show(card);
  const predict = predictions(card, (step, from) => show(atThreshold(card, step), from));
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
      mayWrite() &&
        iconButton("trash", "Delete this model", () => remove(card.name).catch(toastFailure), {
          class: "quiet square last",
        }),
    ),
    warnings(card.warnings),
    scores(card),
    predict.element,
    details,
  );
  return { element, take: predict.take };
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
  await request(tableModelPath(name), { method: "DELETE" });
  forgetStep(name);
  goInstead("tables");
}
