// The buttons that show where in the large view's photo a label is.

import { json } from "../api.js";
import { iconButton } from "../ui/dom.js";
import { plain } from "../ui/plain.js";
import { quoted } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";

/** Returns the function that makes a label's button. It lays the heat map and box over `frame`. */
export function whereButtons({ id }, frame) {
  const buttons = new Map(); // by label
  let shown = null;
  frame.explain(null);

  function press(label) {
    shown = label;
    for (const [each, button] of buttons) button.ariaPressed = String(each === shown);
    frame.explain(null);
  }

  async function toggle(label) {
    press(label === shown ? null : label);
    if (!shown) return;
    const params = { id, explain: true };
    const { labels, warnings = [] } = await json("classify", { method: "POST", params });
    if (label !== shown) return;
    const tag = labels.find((tag) => tag.label === label);
    if (!tag?.heatmap) {
      press(null);
      return toast([`codir cannot show where ${quoted(label)} is.`, ...warnings.map(plain)].join(" "));
    }
    frame.explain(tag);
    frame.element.scrollIntoView({ block: "nearest" });
  }

  return (label) => {
    const onclick = () => toggle(label).catch(toastFailure);
    const state = { "aria-pressed": String(label === shown), "data-key": `where ${label}` };
    buttons.set(label, iconButton("box", `Show where ${label} is`, onclick, state));
    return buttons.get(label);
  };
}
