// The box that opens under a row of chips, to choose the label of an edit.

import { catalog } from "../catalog.js";
import { moreWordsOption } from "../model/move.js";
import { el, fill } from "../ui/dom.js";
import { picker } from "../ui/picker.js";

/** Returns the chooser's `element`, and the function to `open` it. */
export function labelChooser(model, onClose = () => {}) {
  const element = el("div", { hidden: true });

  /**
   * Opens it under a `name`. Labels that are akin to `old` come first, and the `unlikely` ones only
   * when typed in full. `take` gets the choice, and the focus goes back to `opener`.
   */
  function open(opener, { name, old, unlikely, take }) {
    const parent = model.parents.get(old);
    // For a dog, offer the other animals first.
    const rank = (choice) =>
      model.groups.has(choice.label) ? 2 : parent && choice.parent === parent ? 0 : 1;
    const leave = () => {
      close();
      opener.focus({ preventScroll: true });
    };
    const box = picker({
      name,
      inline: true,
      unlikely: new Set([old, ...unlikely]),
      async choices() {
        const now = await catalog().catch(() => model);
        const labels = now.labels.toSorted((a, b) => rank(a) - rank(b));
        return { labels, hasText: now.hasText, ifUnknown: [moreWordsOption(now)] };
      },
      onLabel(label) {
        leave();
        take(label);
      },
    });
    box.addEventListener("keydown", ({ key }) => ["Escape", "Tab"].includes(key) && leave());
    fill(element, box).hidden = false;
    box.querySelector("input").focus();
    // Once the suggestions are drawn.
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
    // Not on blur: the panel would move under a click that has begun, and the click be lost.
    addEventListener("click", closeIfOutside, { capture: true });
  }

  function closeIfOutside({ target }) {
    if (!element.contains(target)) close();
  }

  function close() {
    removeEventListener("click", closeIfOutside, { capture: true });
    element.hidden = true;
    onClose();
  }
  return { element, open };
}
