// One line at the foot of the page about what was just done.

import { el, fill, iconButton } from "./dom.js";

const SECONDS = 8;
let timer = null;

function show(kind, children) {
  const place = document.getElementById("toast");
  const close = () => fill(place);
  clearTimeout(timer);
  fill(
    place,
    el("div", { class: kind }, el("p", {}, children), iconButton("close", "Close", close)),
  );
  return close;
}

export function toast(...children) {
  timer = setTimeout(show("toast", children), SECONDS * 1000);
}

/** Stays until it is closed. */
export function toastFailure(error) {
  show("toast error", error.message);
}
