// Table models: the stored ones on one side; on the other a new one, or one model's card.

import { current, link } from "../address.js";
import { json, tableModelPath } from "../api.js";
import { mayWrite } from "../collections/access.js";
import { el, fill, icon } from "../ui/dom.js";
import { emptyState, failure, warnings, working } from "../ui/notices.js";
import { toast } from "../ui/toast.js";
import { modelCard } from "./card.js";
import { newModel } from "./inspect.js";

const side = el("aside", { class: "side", "aria-label": "Table models" });
const content = el("section", { class: "content sheets" });
let shown = null; // { element, take }

export function dropTable(files) {
  shown?.take(files);
}

export async function showTables(root, params) {
  const name = params.get("model");
  if (!root.children.length) fill(root, side, fill(content, working("Loading…")));
  shown = null;
  try {
    const stored = await json("tabular/models");
    const card = name && (await json(tableModelPath(name)).catch((error) => error));
    if (current().params.get("model") !== name) return;
    fill(side, modelList(stored.models, name));
    if (card instanceof Error) throw card;
    shown = card ? modelCard(card) : mayWrite() ? newModel() : noneChosen(stored.models);
    fill(content, warnings(stored.warnings), shown.element);
    scrollTo(0, 0);
  } catch (error) {
    fill(
      content,
      failure(error, () => showTables(root, params)),
    );
  }
}

function noneChosen(models) {
  const title = models.length ? "Pick a model to predict with" : "No table models yet";
  return { element: emptyState("table", title), take: () => toast(`${title}.`) };
}

function modelList(models, chosen) {
  const row = (name, ...children) =>
    el(
      "li",
      {},
      el(
        "a",
        {
          href: link("tables", name ? { model: name } : {}),
          "aria-current": name === chosen && "page",
        },
        children,
      ),
    );
  return [
    el("h2", {}, "Models"),
    el(
      "ul",
      {},
      mayWrite() && row(null, el("span", {}, "New model"), icon("plus")),
      models.map(({ name, target }) => row(name, el("span", {}, name), el("small", {}, target))),
    ),
  ];
}
