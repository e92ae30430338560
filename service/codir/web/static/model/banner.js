// News of the model: a move or a download under way, a failed move, or a better model on offer.

import { json, pause } from "../api.js";
import { catalogOnceReady, collectionChanged } from "../catalog.js";
import { isAdministrator } from "../collections/access.js";
import { button, el, fill, isStale } from "../ui/dom.js";
import { dismissible } from "../ui/notices.js";
import { plain } from "../ui/plain.js";
import { counted, grouped } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";
import { moveButton, moveTo } from "./move.js";

const POLL_SECONDS = 2;

/** Asks for the card while the model is busy, and again whenever `model-busy` is sent. */
export async function watchModel(place) {
  let { card } = await catalogOnceReady();
  let { id } = card;
  let wake = () => {};
  addEventListener("model-busy", () => wake());
  for (;;) {
    draw(place, card);
    const isBusy = card.moving || card.text_tower?.state === "loading";
    await (isBusy ? pause(POLL_SECONDS) : new Promise((resolve) => (wake = resolve)));
    card = await json("model").catch(() => card);
    if (card.moving || card.id === id) continue;
    id = card.id;
    collectionChanged();
    dispatchEvent(new Event("model-changed"));
    toast(`The collection has moved to the ${card.name} model.`);
  }
}

function draw(place, { name, newer, moving, move_error: error, text_tower: tower }) {
  const text = el("span");
  const bar = el("progress", { "aria-label": "The model's progress" });
  const isLoading = tower?.state === "loading";
  // The frame is kept while only the figures change, so that a click on Stop is not lost.
  if (isStale(place, name, newer, moving?.name, error, isLoading)) {
    const onclick = () => moveTo(name).catch(toastFailure);
    const stop = moving && isAdministrator() && button({ class: "quiet", onclick }, "Stop");
    if (moving || isLoading) fill(place, el("div", { class: "banner" }, text, bar, stop));
    else if (!isAdministrator()) fill(place);
    else if (error) fill(place, failed(error));
    else fill(place, newer && announcement(newer));
  }
  if (moving) {
    const photos = `${grouped(moving.done)} of ${counted(moving.total, "photo")}`;
    showProgress(place, `Moving to the ${moving.name} model: ${photos}`, moving);
  } else if (isLoading) {
    showProgress(place, "Getting ready to search by any words. Labels work already.", tower);
  }
}

function showProgress(place, words, { done, total }) {
  place.querySelector("span").textContent = words;
  if (done > 0) Object.assign(place.querySelector("progress"), { max: total, value: done });
}

function failed(error) {
  const text = el("p", { role: "alert" }, `The collection keeps its model. ${plain(error)}`);
  const memory = { storage: sessionStorage, key: "codir-move-error-dismissed", news: error };
  return dismissible("banner warn", text, memory);
}

function announcement(name) {
  const body = [
    el("p", {}, "codir now ships a better model than this collection's."),
    moveButton(name, "Move to it…"),
  ];
  const memory = { storage: localStorage, key: "codir-newer-model-dismissed", news: name };
  return dismissible("banner", body, memory);
}
