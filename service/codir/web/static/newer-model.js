// Tells the owner, until dismissed, that a better model is shipped than the collection's.

import { catalogOnceReady } from "./catalog.js";
import { el, fill, iconButton } from "./ui/dom.js";
import { emptyState } from "./ui/notices.js";

const DISMISSED = "codir-newer-model-dismissed";

function howToMove(name) {
  return [
    "stop the service, run ",
    el("code", {}, `codir reindex --model ${name}`),
    " and start it again. Your metadata and marks stay.",
  ];
}

export async function announceNewerModel(place) {
  const { newer } = await catalogOnceReady();
  if (!newer || localStorage.getItem(DISMISSED) === newer) return;
  const dismiss = () => {
    localStorage.setItem(DISMISSED, newer);
    fill(place);
  };
  const text = el("p", {}, "codir now ships a better model. To use it, ", howToMove(newer));
  const close = iconButton("close", "Do not show this again", dismiss);
  fill(place, el("div", { class: "banner" }, text, close));
}

/** Stands in for a feature that the collection's model is too old for. */
export function needsNewerModel(feature, { newer }) {
  const how = el("p", {}, "To move to one, ", howToMove(newer ?? "small"));
  return emptyState("tag", `${feature} needs a newer model`, how);
}
