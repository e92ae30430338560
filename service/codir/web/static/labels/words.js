// The words that a model ships beside its labels. One that does not suit can be switched off.

import { labelPath, request } from "../api.js";
import { catalog, collectionChanged } from "../catalog.js";
import { canMoveUp, moveButton } from "../model/move.js";
import { button, el } from "../ui/dom.js";
import { picker } from "../ui/picker.js";
import { counted, quoted } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";
import { teach } from "./naming.js";

export async function switchOff(word) {
  try {
    await request(labelPath(word), { method: "DELETE" });
    collectionChanged();
    toast(`${quoted(word)} is switched off. Labels has the way to switch it on again.`);
    return true;
  } catch (error) {
    toastFailure(error);
    return false;
  }
}

export function wordsSection(model) {
  const hint = (text) => el("p", { class: "muted" }, text);
  if (canMoveUp(model)) {
    return [
      el("h2", {}, "More words"),
      hint(
        "The small model knows 80 objects. The accurate one also names animals, plants, food and places, and takes any words.",
      ),
      moveButton("accurate"),
    ];
  }
  const choices = async () => ({
    labels: (await catalog()).labels.filter(({ origin }) => origin === "vocabulary"),
  });
  return (
    model.card.words > 0 && [
      el("h2", {}, "Words"),
      hint(
        `The model knows ${counted(model.card.words, "word")}. Switch off any that is wrong too often.`,
      ),
      picker({ name: "Switch off a word…", choices, onLabel: switchOff }),
      el("ul", { class: "rows" }, model.off.map(switchedOff)),
    ]
  );
}

function switchedOff(word) {
  const attributes = { "aria-label": `Switch on ${word}`, onclick: () => teach(word, {}) };
  return el("li", {}, el("del", {}, word), button(attributes, "Switch on"));
}
