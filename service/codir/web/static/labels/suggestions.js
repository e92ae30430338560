// Groups of similar photos that no label describes, each offered for naming.

import { link } from "../address.js";
import { imagePath, json } from "../api.js";
import { preview } from "../photos/preview.js";
import { button, el, fill, icon } from "../ui/dom.js";
import { failure, working } from "../ui/notices.js";
import { counted, quoted } from "../ui/text.js";
import { labelPicker, teach } from "./naming.js";

const GROUPS = 20;
const RECHECK_SECONDS = 2;

export function suggestions() {
  const body = el("div", {}, working("Looking for groups…"));

  async function load() {
    try {
      const { groups, ready } = await json("suggestions", { params: { limit: GROUPS } });
      if (!ready && !groups.length) {
        return setTimeout(() => body.checkVisibility() && load(), RECHECK_SECONDS * 1000);
      }
      const hint = groups.length
        ? "These photos look alike, and no label describes them. Untick any that do not belong, and name the rest."
        : "There are none now. They appear once several photos look alike and no label describes them.";
      fill(body, el("p", { class: "muted" }, hint), el("ul", { class: "cards" }, groups.map(card)));
    } catch (error) {
      fill(body, failure(error, load));
    }
  }
  load();
  return el("section", { class: "part suggestions" }, el("h2", {}, "Suggestions"), body);
}

function card({ size, images, ids }) {
  const leftOut = new Set();
  const first = images.map(({ id }) => id);
  const rest = ids.filter((id) => !first.includes(id));
  const thumb = (id, index) => {
    const onclick = () => {
      leftOut[leftOut.has(id) ? "delete" : "add"](id);
      element.ariaChecked = String(!leftOut.has(id));
    };
    const element = button(
      { class: "thumb", role: "checkbox", "aria-checked": "true", onclick },
      preview(`${imagePath(id)}/preview`, images[index]?.name ?? `Photo ${index + 1}`),
      el("span", { class: "tick" }, icon("check")),
    );
    return element;
  };
  const showRest = () => {
    const thumbs = rest.map((id, index) => thumb(id, first.length + index));
    more.replaceWith(...thumbs);
    thumbs[0].focus();
  };
  const more = button(
    { class: "thumb", "aria-label": `Show the other ${rest.length}`, onclick: showRest },
    `+${rest.length}`,
  );

  async function name(text) {
    const label = await teach(text, { yes: ids.filter((id) => !leftOut.has(id)) });
    if (!label) return;
    const href = link("review", { label: label.label });
    const review = el("a", { class: "button", href }, "Review");
    const done = el("p", { tabindex: -1 }, `Named ${quoted(label.label)}.`);
    fill(element, el("header", {}, done, label.origin === "taught" && review));
    done.focus();
  }

  const element = el(
    "li",
    {},
    el(
      "header",
      {},
      el("strong", {}, counted(size, "photo")),
      labelPicker({ name: "Name these…", onLabel: name, onNew: name }),
    ),
    el("div", { class: "thumbs" }, first.map(thumb), rest.length > 0 && more),
  );
  return element;
}
