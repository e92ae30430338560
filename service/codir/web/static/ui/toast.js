// One line at the foot of the page about what was just done.

import { el, fill, iconButton } from "./dom.js";
import { plain } from "./plain.js";

const SECONDS = 8;
const place = document.getElementById("toast");
let timer = null;

/** Shows `message` for a few seconds. */
export function toast(message) {
  lastingToast(message);
  timer = setTimeout(closeToast, SECONDS * 1000);
}

/** Stays until it is closed, for a message that has a button, its `action`, or takes time to read. */
export function lastingToast(message, { action = null, isFailure = false } = {}) {
  clearTimeout(timer);
  const parts = [el("p", {}, message), action, iconButton("close", "Close", closeToast)];
  fill(place, el("div", { class: isFailure ? "toast error" : "toast" }, parts));
}

/** Stays until it is closed. */
export function toastFailure(error) {
  lastingToast(plain(error.message), { isFailure: true });
}

export function closeToast() {
  fill(place);
}
