// The query side of a search: the photo, its labels, and the settings.

import { changed, current, go } from "../address.js";
import { takenAt } from "../photos/dates.js";
import { button, el, fill, icon } from "../ui/dom.js";
import { labelChips } from "./chips.js";
import { differenceBox } from "./different.js";
import { exampleRows } from "./examples.js";
import { queryPicture } from "./picture.js";
import { pointing } from "./pointing.js";
import { contextSlider } from "./slider.js";

const set = (changes) => go("search", changed(current().params, changes));

export function queryPanel({ photo, file, tags }, model) {
  const picture = (photo || file) && queryPicture(photo, file);
  const pointer = picture && model.hasHeatmaps && pointing({ photo, tags }, model, picture);
  const chips = labelChips(tags, model, picture);
  const words = differenceBox(tags, model, (text) => set({ text, literal: null, keep: null }));
  const examples = el("div", { class: "examples" });
  const slider = contextSlider(model);
  const strict = el("input", {
    type: "checkbox",
    onchange: () => set({ strict: strict.checked ? null : false }),
  });
  const unfold = button(
    {
      class: "quiet unfold",
      "aria-expanded": "false",
      onclick: () => (unfold.ariaExpanded = String(unfold.ariaExpanded === "false")),
    },
    icon("filter"),
    "Options",
  );

  const element = el(
    "div",
    { class: picture ? "panel" : "panel bare" },
    picture && [el("figure", {}, picture.element), about(photo, file), words.element],
    pointer && [pointer.guide, pointer.element],
    examples,
    chips.element,
    unfold,
    el(
      "div",
      { class: "options" },
      picture && slider.element,
      el("label", { class: "check", hidden: true }, strict, "Only photos with every change"),
    ),
  );

  function update(params) {
    chips.update(params);
    if (pointer) pointer.update(params);
    words.input.value = params.get("text") ?? "";
    fill(examples, exampleRows(params));
    slider.update(params);
    strict.checked = params.get("strict") !== "false";
  }

  /** Shows what the service made of the search. */
  function showAnswer(query) {
    slider.showChosen(query.context);
    if (pointer) pointer.showAnswer(query);
    strict.parentElement.hidden = !query.edits.some(({ by }) => by === "label");
    unfold.hidden = !picture && strict.parentElement.hidden;
  }

  /** Opens what the user came for: the pointing, or else the swap of a `label`. */
  function begin({ isPointing, label }) {
    if (isPointing) pointer.begin();
    else if (!chips.open(label)) words.input.focus();
  }
  return { element, update, showAnswer, begin };
}

function about(photo, file) {
  const facts = photo ? [takenAt(photo), photo.metadata.camera] : ["Not in the collection"];
  const { name } = photo ?? file;
  return el(
    "div",
    { class: "about" },
    el(
      "div",
      {},
      el("strong", { title: name }, name),
      el("small", {}, facts.filter(Boolean).join(" · ")),
    ),
    photo && button({ class: "quiet", onclick: () => set({ photo: photo.id }) }, "Open"),
  );
}
