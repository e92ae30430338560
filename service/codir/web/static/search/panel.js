// The query side of a search: the photo, its labels, and the settings.

import { changed, current, go, link } from "../address.js";
import { request } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { el, iconButton } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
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
    picture && about(photo ?? file),
    model.hasText &&
      el("label", { class: "field" }, picture ? "Add a description" : "Description", words),
    chips.element,
    picture && slider.element,
    el("label", { class: "check" }, strict, "Only results that match every edit"),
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

function about({ id, name, width, height, metadata = {}, sources = [] }) {
  const { taken_at: taken, camera, folder } = metadata;
  const date = new Date(taken);
  const facts = [
    taken && (isNaN(date) ? taken : date.toLocaleDateString(undefined, { dateStyle: "medium" })),
    camera,
    id ? `${width} × ${height}` : "Not in the collection",
    folder && el("a", { href: link("photos", { where: `folder:${folder}` }) }, String(folder)),
  ];
  return el(
    "div",
    { class: "about" },
    el(
      "div",
      {},
      el("strong", { title: sources.join("\n") || name }, name),
      el(
        "small",
        {},
        facts.filter(Boolean).map((fact, index) => [index > 0 && " · ", fact]),
      ),
    ),
    id &&
      iconButton("trash", "Remove from the collection", () => remove(id, name, sources.length > 0)),
  );
}

async function remove(id, name, hasFile) {
  const consequence = hasFile
    ? "Its file is not touched, and indexing its folder again brings it back."
    : "Its labels, metadata and preview are deleted.";
  const body = el("p", {}, `“${name}” leaves the collection. ${consequence}`);
  if (!(await dialog("Remove this photo?", body, { accept: "Remove", danger: true }))) return;
  try {
    await request(`images/${encodeURIComponent(id)}`, { method: "DELETE" });
    collectionChanged(id);
    location.replace(link("photos"));
  } catch (error) {
    dialog("The photo was not removed", failure(error), { cancel: null });
  }
}
