// The labels that the user has taught, and groups of photos that wait for a name.

import { go, link } from "../address.js";
import { json, labelPath, request } from "../api.js";
import { catalog, collectionChanged } from "../catalog.js";
import { needsNewerModel } from "../model/move.js";
import { dialog } from "../ui/dialog.js";
import { button, counted, el, field, fill, icon, iconButton, isStale, quoted } from "../ui/dom.js";
import { failure, working } from "../ui/notices.js";
import { toastFailure } from "../ui/toast.js";
import { teach } from "./naming.js";
import { suggestions } from "./suggestions.js";
import { wordsSection } from "./words.js";

const content = el("section", { class: "content column" });
const taught = el("ul", { class: "rows" });
const words = el("section", { class: "words" });

addEventListener("collection-changed", () => {
  if (taught.checkVisibility()) catalog().then(drawLists, () => {});
});

export async function showLabels(root) {
  fill(root, fill(content, working("Loading…")));
  collectionChanged(); // another program may have taught a label
  try {
    const model = await catalog();
    if (!model.hasLook) return fill(content, needsNewerModel("Teaching a label", model));
    drawLists(model);
    fill(
      content,
      el(
        "div",
        { class: "heading" },
        el("h1", {}, "Your labels"),
        model.hasText &&
          button({ class: "last", onclick: describe }, icon("plus"), "Describe one…"),
      ),
      el(
        "p",
        { class: "muted" },
        "To teach a label, select about five photos of one kind, under Photos or among a search's hits, and choose Name. codir then finds the others.",
      ),
      taught,
      words,
      suggestions(),
    );
  } catch (error) {
    fill(
      content,
      failure(error, () => showLabels(root)),
    );
  }
}

function drawLists(model) {
  if (isStale(words, model.name, model.off)) fill(words, wordsSection(model));
  const own = model.labels.filter(({ origin }) => origin === "taught");
  fill(taught, own.sort((a, b) => a.label.localeCompare(b.label)).map(row));
}

function row({ label, count }) {
  const key = (action) => ({ "data-key": `${action} ${label}` });
  return el(
    "li",
    {},
    el(
      "a",
      { href: link("photos", { must: label }), ...key("show") },
      el("strong", {}, label),
      el("small", {}, counted(count, "photo")),
    ),
    el(
      "a",
      {
        class: "button",
        href: link("review", { label }),
        "aria-label": `Review ${label}`,
        ...key("review"),
      },
      "Review",
    ),
    iconButton("trash", `Delete ${label}`, () => remove(label).catch(toastFailure), key("delete")),
  );
}

async function remove(name) {
  const { yes, no } = await json(labelPath(name));
  const body = el("p", {}, `The label and your ${counted(yes + no, "mark")} go. The photos stay.`);
  if (!(await dialog(`Delete ${quoted(name)}?`, body, { accept: "Delete", danger: true }))) return;
  await request(labelPath(name), { method: "DELETE" });
  collectionChanged();
}

async function describe() {
  const name = el("input", { required: true, placeholder: "heron" });
  const description = el("input", { required: true, placeholder: "a grey heron by the water" });
  const body = [field("Name", name), field("What its photos show", description)];
  if (!(await dialog("Describe a label", body, { accept: "Teach" }))) return;
  const label = await teach(name.value.trim(), { description: description.value });
  if (label) go("review", { label: label.label });
}
