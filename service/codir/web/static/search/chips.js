// The query's labels as chips: point at one to see where it is, click it to swap it.

import { go } from "../address.js";
import { specific } from "../catalog.js";
import { button, el, fill, icon, iconButton } from "../ui/dom.js";
import { percent } from "../ui/text.js";
import { labelChooser } from "./chooser.js";
import { edit, editsIn, replace, undo } from "./edits.js";

export function labelChips(allTags, model, picture) {
  const tags = specific(allTags, model);
  const row = el("div", { class: "chips" });
  const chooser = labelChooser(model, () => picture?.explain((editing = null)));
  let params;
  let editing = null; // the tag whose replacement is being chosen

  /** Opens the label picker; `apply` turns the choice into the next search. */
  function choose(opener, name, apply, tag = null) {
    const { gained, lost } = editsIn(params);
    const take = (label) => go("search", apply(label));
    chooser.open(opener, { name, old: tag?.label, unlikely: [...gained, ...lost], take });
    picture?.explain((editing = tag));
  }

  function chip(label, tag) {
    const replacement = editsIn(params).swaps.get(label);
    const isRemoved = params.getAll("remove").includes(label);
    const isAdded = params.getAll("add").includes(label);
    const isEdited = replacement !== undefined || isRemoved || isAdded;
    const face = isAdded
      ? el("span", { class: "face" }, el("ins", {}, `+ ${label}`))
      : button(
          {
            class: "face",
            title: `Replace ${label}`,
            "data-key": `face ${label}`,
            onclick: () =>
              choose(face, `Replace ${label} with…`, (other) => replace(params, label, other), tag),
            onfocus: () => face.matches(":focus-visible") && !isEdited && picture?.explain(tag),
            onblur: () => picture?.explain(editing),
          },
          el(isEdited ? "del" : "span", {}, label),
          replacement !== undefined && ["→", el("ins", {}, replacement)],
          !isEdited && el("small", {}, percent(tag.score)),
        );
    const key = { "data-key": `action ${label}` };
    return el(
      "div",
      {
        class: isEdited ? "chip label edited" : "chip label",
        onpointerenter: () => picture?.explain(tag),
        onpointerleave: () => picture?.explain(editing),
      },
      face,
      isEdited
        ? iconButton(
            "undo",
            `Undo the change to ${label}`,
            () => go("search", undo(params, label)),
            key,
          )
        : iconButton(
            "close",
            `Remove ${label}`,
            () => go("search", edit(params, "remove", label)),
            key,
          ),
    );
  }

  function opener(verb, symbol, text, name) {
    const onclick = () => choose(element, name, (label) => edit(params, verb, label));
    const element = button({ class: "chip more", "data-key": verb, onclick }, icon(symbol), text);
    return element;
  }

  function update(next) {
    params = next;
    const byLabel = new Map(allTags.map((tag) => [tag.label, tag]));
    const labels = new Set([
      ...tags.map(({ label }) => label),
      ...editsIn(params).lost,
      ...params.getAll("add"),
    ]);
    fill(
      row,
      [...labels].map((label) => chip(label, byLabel.get(label))),
      opener("add", "plus", "Add", "Add an object…"),
      opener("remove", "minus", "Remove", "Remove an object…"),
    );
  }

  /** Opens the picker of a label's chip. Returns whether the label has one. */
  function open(label) {
    const face = row.querySelector(`[data-key="${CSS.escape(`face ${label}`)}"]`);
    face?.click();
    return Boolean(face);
  }

  const hint = tags.length
    ? `Pick a label to ${model.hasHeatmaps ? "see where it is, and to " : ""}swap it for another.`
    : picture &&
      "codir recognises nothing here, so the hits follow the picture as a whole.";
  return {
    element: el("div", { class: "labels" }, row, chooser.element, hint && el("small", {}, hint)),
    update,
    open,
  };
}
