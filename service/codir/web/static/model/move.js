// Moving the collection to another shipped model, and the places that offer it.

import { forCollection } from "../address.js";
import { json, send } from "../api.js";
import { catalog } from "../catalog.js";
import { isAdministrator } from "../collections/access.js";
import { dialog } from "../ui/dialog.js";
import { button, el } from "../ui/dom.js";
import { emptyState } from "../ui/notices.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";

const WORK_STAYS = "Your captions, keywords, corrections and taught labels stay.";
const TERMS = {
  small: {
    title: "the new small model",
    gain: "The new small model finds photos of any kind, learns your labels and finds duplicates.",
    download: "Nothing is downloaded.",
    pace: "about as slowly as it was indexed",
  },
  accurate: {
    title: "the accurate model",
    gain: "The accurate model tags better, names many more things and places, and takes any words.",
    download: "It downloads 372 MB, and 1.2 GB more in the background to read your words.",
    pace: "at about half the small model's speed",
  },
};

/** Says what it will cost, and starts the move if the user agrees. */
async function offerMove(name) {
  try {
    const model = await catalog();
    // A copy that keeps embeddings has the same image network as its newer namesake.
    const body = model.name === name && model.hasLook ? termsOfUpdate() : await termsOfMove(name);
    if (await dialog(`Move to ${TERMS[name].title}?`, body, { accept: "Move" })) await moveTo(name);
  } catch (error) {
    toastFailure(error);
  }
}

function termsOfUpdate() {
  return [
    el("p", {}, "Its new version finds any thing that you draw a box around, and learns from boxes."),
    el("p", {}, `No photo is read again. ${WORK_STAYS}`),
  ];
}

async function termsOfMove(name) {
  const { gain, download, pace } = TERMS[name];
  const { total } = await json("images", { params: { limit: 1 } });
  const costs = [
    download,
    `Every photo is read again, ${pace}. You have ${counted(total, "photo")}.`,
    "Everything goes on working meanwhile. At the very end, the service pauses for about a second for each thousand photos.",
    WORK_STAYS,
  ].map((cost) => el("li", {}, cost));
  return [el("p", {}, gain), el("ul", { class: "points" }, costs)];
}

/** The name of the model in use calls a move off. */
export async function moveTo(name) {
  await send("PUT", "model", { name });
  dispatchEvent(new Event("model-busy"));
}

/** Only from `small`: a model that the user trained has labels that `accurate` lacks. */
export function canMoveUp({ name }) {
  return name === "small" && isAdministrator();
}

/** For a picker, where the typed word is no label. */
export function moreWordsOption(model) {
  const pick = () => offerMove("accurate");
  return canMoveUp(model) && { text: "Move to the accurate model, for any words…", pick };
}

export function moveButton(name, text = `Move to ${TERMS[name].title}…`) {
  return button({ onclick: () => offerMove(name) }, text);
}

/** Stands in for a feature that the collection's model is too old for. */
export function needsNewerModel(feature, { newer }) {
  const title = `${feature} needs a newer model`;
  if (!isAdministrator()) return emptyState("tag", title, "The administrator can move to one.");
  const how = newer
    ? moveButton(newer)
    : el(
        "p",
        {},
        "Train yours again, or take a shipped one: ",
        el("code", {}, forCollection("codir reindex --model accurate")),
      );
  return emptyState("tag", title, how);
}
