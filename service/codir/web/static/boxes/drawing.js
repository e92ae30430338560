// Drawing a box on a frame: by dragging, or with the arrow keys.

import { boxBetween, clamp, moved, resized } from "./box.js";

const STEP = 0.04;
const ARROWS = {
  ArrowLeft: [-STEP, 0],
  ArrowRight: [STEP, 0],
  ArrowUp: [0, -STEP],
  ArrowDown: [0, STEP],
};
const MIDDLE = [0.3, 0.3, 0.7, 0.7];

/**
 * Calls `take` with each box that is dragged over `frame`. A finger draws only while the frame has
 * the class `takes-touch`, and otherwise scrolls or swipes.
 */
export function onBoxDragged(frame, take) {
  const { element } = frame;
  let start = null;

  function placeOf({ clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
  }

  function end(box) {
    start = null;
    frame.sketch(null);
    if (box) take(box);
  }

  element.classList.add("takes-box");
  element.addEventListener("pointerdown", (event) => {
    const isForScrolling = event.pointerType === "touch" && !element.matches(".takes-touch");
    if (isForScrolling || event.button !== 0) return;
    if (!event.isPrimary) return end(null); // a second finger
    start = placeOf(event);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (start) frame.sketch(boxBetween(start, placeOf(event)));
  });
  element.addEventListener("pointerup", (event) => start && end(boxBetween(start, placeOf(event))));
  element.addEventListener("pointercancel", () => end(null));
  element.addEventListener("dragstart", (event) => event.preventDefault());
}

/**
 * While `frame` has the focus, the arrow keys move a box, with Shift they resize it, and Enter
 * hands it to `take`. It begins as `first()`, or in the middle.
 */
export function onBoxKeyed(frame, first, take) {
  let box = null;
  frame.element.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS || event.key === "Enter") || event.altKey || event.metaKey) return;
    event.preventDefault();
    box ??= first() ?? MIDDLE;
    if (event.key === "Enter") return take(box);
    box = (event.shiftKey ? resized : moved)(box, ARROWS[event.key]);
    frame.sketch(box);
  });
  frame.element.addEventListener("focus", ({ target }) => {
    if (target.matches(":focus-visible")) frame.sketch(first() ?? MIDDLE);
  });
  frame.element.addEventListener("blur", () => frame.sketch(box = null));
}
