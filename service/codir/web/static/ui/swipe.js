const FAR_ENOUGH = 60;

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
