// Gestures of one finger.

const FAR_ENOUGH = 60;
const LONG_ENOUGH = 450;

/** Calls `left` or `right` when a finger is drawn that way across `element`. */
export function onSwipe(element, { left, right }) {
  let start = null;
  element.classList.add("swipes");
  element.addEventListener("pointerdown", (event) => {
    start = event.pointerType === "touch" && event.isPrimary ? event : null;
  });
  element.addEventListener("pointerup", ({ clientX, clientY }) => {
    if (!start) return;
    const [across, down] = [clientX - start.clientX, clientY - start.clientY];
    if (Math.abs(across) > Math.max(FAR_ENOUGH, Math.abs(down))) (across < 0 ? left : right)();
  });
}

/** Calls `take` with the `selector` that a finger rests on, in place of its click and its menu. */
export function onLongPress(element, selector, take) {
  let timer = null;
  let isTouch = false;
  let wasLong = false;
  element.addEventListener("pointerdown", (event) => {
    const target = event.target.closest(selector);
    clearTimeout(timer);
    [isTouch, wasLong] = [event.pointerType === "touch", false];
    if (!isTouch || !target) return;
    timer = setTimeout(() => {
      wasLong = true;
      take(target);
    }, LONG_ENOUGH);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    element.addEventListener(end, () => clearTimeout(timer));
  }
  element.addEventListener(
    "touchend",
    (event) => wasLong && event.cancelable && event.preventDefault(),
  );
  element.addEventListener("contextmenu", (event) => isTouch && event.preventDefault());
}
