// One line at the foot of the page about what was just done.

import { el, fill, iconButton } from "./dom.js";
import { plain } from "./plain.js";

const SECONDS = 8;
const place = document.getElementById("toast");
let timer = null;

/** Shows `message` for a few seconds. */
export function toast(message, options) {
  lastingToast(message, options);
  timer = setTimeout(close, SECONDS * 1000);
}

/** Stays until it is closed, for a message that takes time to read or whose `action` must not be missed. */
export function lastingToast(message, { action = null, isFailure = false } = {}) {
  clearTimeout(timer);
  const parts = [el("p", {}, message), action, iconButton("close", "Close", close)];
  fill(place, el("div", { class: isFailure ? "toast error" : "toast" }, parts));
}

/** Stays until it is closed. */
export function toastFailure(error) {
  lastingToast(plain(error.message), { isFailure: true });
}

function close() {
  fill(place);
}
