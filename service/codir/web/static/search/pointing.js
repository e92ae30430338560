// Pointing at a thing in the query photo, and what can be done with its box: swap it, or teach it.

import { go } from "../address.js";
import { boxIn } from "../boxes/box.js";
import { onBoxDragged, onBoxKeyed } from "../boxes/drawing.js";
import { specific } from "../catalog.js";
import { mayWrite } from "../collections/access.js";
import { teachBox } from "../labels/naming.js";
import { button, el, fill, icon, iconButton } from "../ui/dom.js";
import { toastFailure } from "../ui/toast.js";
import { labelChooser } from "./chooser.js";
import { boxReplacement, swapBox, withBox } from "./edits.js";

const KEYS = "The arrow keys move the box, with Shift they resize it, and Enter takes it.";
const WHILE_POINTING = { tabindex: 0, role: "application", "aria-label": `The photo. ${KEYS}` };

/**
 * Returns the `element` with the box's chips, and the `guide` that takes the panel's place under
 * the `frame` while the user points. `photo` is the stored photo, if it is one.
 */
export function pointing({ photo, tags }, model, frame) {
  const row = el("div", { class: "chips" });
  const chooser = labelChooser(model);
  const boxed = specific(tags, model).filter(({ label, box }) => box && !model.groups.has(label));
  const guide = el(
    "div",
    { class: "guide", hidden: true },
    el("p", {}, `Drag a box around a thing${boxed.length ? ", or pick one" : ""}.`),
    el(
      "div",
      { class: "chips" },
      boxed.map(labelBox),
      button({ class: "chip more", onclick: () => point(false) }, "Cancel"),
    ),
    el("small", { class: "keys" }, KEYS),
  );
  let params;
  let inBox = null; // the label that the service sees in the box

  onBoxDragged(frame, take);
  onBoxKeyed(frame, () => boxIn(params), take);
  for (const part of [guide, frame.element]) {
    part.addEventListener("keydown", ({ key }) => key === "Escape" && point(false));
  }

  function labelBox(tag) {
    const [show, hide] = [tag, null].map((shown) => () => frame.explain(shown));
    const events = { onfocus: show, onblur: hide, onpointerenter: show, onpointerleave: hide };
    const name = { class: "chip", "aria-label": `Point at ${tag.label}` };
    return button({ ...name, ...events, onclick: () => take(tag.box) }, icon("box"), tag.label);
  }

  /** Begins or ends the pointing, in which a finger and the keys draw too. */
  function point(isOn) {
    if (guide.hidden !== isOn) return;
    const { element } = frame;
    guide.hidden = !isOn;
    element.classList.toggle("takes-touch", isOn);
    for (const [name, value] of Object.entries(WHILE_POINTING)) {
      if (isOn) element.setAttribute(name, value);
      else element.removeAttribute(name);
    }
    frame.explain(null);
    (isOn ? element : row.querySelector("button")).focus();
  }

  function take(box) {
    point(false);
    go("search", withBox(params, box));
  }

  function swap({ currentTarget }) {
    chooser.open(currentTarget, {
      name: "Replace what is in the box with…",
      old: inBox,
      unlikely: [],
      take: (label) => go("search", swapBox(params, label)),
    });
  }

  function boxChips(box) {
    const replacement = boxReplacement(params);
    const face = button(
      { class: "face", title: "Draw another box", "data-key": "point", onclick: () => point(true) },
      icon("box"),
      el(replacement ? "del" : "span", {}, inBox ?? "this thing"),
      replacement && ["→", el("ins", {}, replacement)],
    );
    const [symbol, purpose, next] = replacement
      ? ["undo", "Undo the swap of the box", swapBox(params, null)]
      : ["close", "Take the box away", withBox(params, null)];
    const back = iconButton(symbol, purpose, () => go("search", next), { "data-key": "point" });
    const teach = () => teachBox(photo.id, box).catch(toastFailure);
    return [
      el("div", { class: replacement ? "chip label edited" : "chip label" }, face, back),
      action("swap", "Swap…", swap),
      photo && mayWrite() && action("tag", "Teach…", teach),
    ];
  }

  function action(symbol, text, onclick, key = symbol) {
    return button({ class: "chip more", "data-key": key, onclick }, icon(symbol), text);
  }

  function draw() {
    const box = boxIn(params);
    frame.mark(box, "Your box");
    fill(row, box ? boxChips(box) : action("box", "Point at a thing", () => point(true), "point"));
  }

  function update(next) {
    if (next.get("box") !== params?.get("box")) inBox = null;
    params = next;
    draw();
  }

  /** Shows what the service sees in the box. */
  function showAnswer(query) {
    if (query.in_box === inBox) return;
    inBox = query.in_box;
    draw();
  }
  const element = el("div", { class: "labels" }, row, chooser.element);
  return { element, guide, update, showAnswer, begin: () => point(true) };
}
