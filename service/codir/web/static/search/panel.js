// The query side of a search: the photo, its labels, and the settings.

import { changed, current, go } from "../address.js";
import { takenAt } from "../photos/dates.js";
import { button, el, field } from "../ui/dom.js";
import { labelChips } from "./chips.js";
import { queryPicture } from "./picture.js";
import { contextSlider } from "./slider.js";

const set = (changes) => go("search", changed(current().params, changes));

export function queryPanel({ photo, file, tags }, model) {
  const picture = (photo || file) && queryPicture(photo, file);
  const chips = labelChips(tags, model, picture);
  const words = el("input", {
    type: "search",
    placeholder: picture ? "in the snow, at night…" : "a red boat at sunset",
    onchange: () => set({ text: words.value.trim() || null }),
  });
  const slider = contextSlider(model);
  const strict = el("input", {
    type: "checkbox",
    onchange: () => set({ strict: strict.checked ? null : false }),
  });

  const element = el(
    "div",
    { class: "panel" },
    picture?.element,
    picture && about(photo, file),
    model.hasText && field(picture ? "Add a description" : "Description", words),
    chips.element,
    picture && slider.element,
    el("label", { class: "check" }, strict, "Strict: only hits that match every edit"),
  );

  function update(params) {
    chips.update(params);
    words.value = params.get("text") ?? "";
    slider.update(params);
    strict.checked = params.get("strict") !== "false";
    strict.parentElement.hidden = !["with", "add", "remove"].some((name) => params.has(name));
  }
  return { element, update, showChosenContext: slider.showChosen };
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
