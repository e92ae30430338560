// One line at the foot of the page about what was just done.

import { el, fill, iconButton } from "./dom.js";
import { plain } from "./plain.js";

const SECONDS = 8;
let timer = null;

function show(kind, children, action = null) {
  const close = () => replace(null);
  clearTimeout(timer);
  replace(
    el("div", { class: kind }, el("p", {}, children), action, iconButton("close", "Close", close)),
  );
  return close;
}

/** Shows `message` in place of the last. Keyboard focus that went with that one returns to the view. */
function replace(message) {
  const place = document.getElementById("toast");
  const hadFocus = place.contains(document.activeElement);
  fill(place, message);
  if (!hadFocus || place.contains(document.activeElement)) return;
  const views = document.querySelectorAll(":is(.view, .viewer):not([hidden])");
  [...views].at(-1).focus({ preventScroll: true });
}

export function toast(...children) {
  timer = setTimeout(show("toast", children), SECONDS * 1000);
}

/** Stays until it is closed, for a message that has a button, its `action`, or takes time to read. */
export function lastingToast(message, { action = null, isFailure = false } = {}) {
  show(isFailure ? "toast error" : "toast", message, action);
}

/** Stays until it is closed. */
export function toastFailure(error) {
  show("toast error", plain(error.message));
}
