// A text box that completes labels (the ARIA combobox pattern).

import { el, fill } from "./dom.js";

const SHOWN = 6;
let pickers = 0;

const plain = (text) => text.toLowerCase().replace(/[\s_-]/g, "");

/**
 * `choices()` resolves to `{ labels, hasText }`, likeliest label first. With `hasText`, what was
 * typed is offered too: first if `wordsFirst`, otherwise after the labels that match it.
 */
export function picker({ name, choices, onLabel, onWords = onLabel, wordsFirst = false }) {
  const id = `picker-${++pickers}`;
  const list = el("ul", { id, role: "listbox", "aria-label": "Suggestions", hidden: true });
  const input = el("input", {
    role: "combobox",
    placeholder: name,
    "aria-label": name,
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": "false",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    onfocus: suggest,
    oninput: suggest,
    onblur: () => open(false),
    onkeydown,
  });
  let options = [];
  let active = 0;

  async function suggest() {
    const { labels, hasText } = await choices();
    const typed = input.value.trim();
    const position = ({ label }) =>
      plain(label) === plain(typed) ? -0.5 : plain(label).indexOf(plain(typed));
    options = labels
      .filter((choice) => position(choice) !== -1)
      .sort((a, b) => Math.sign(position(a)) - Math.sign(position(b)))
      .slice(0, SHOWN)
      .map(({ label, count }) => ({
        text: label,
        note: count.toLocaleString("en"),
        pick: () => onLabel(label),
      }));
    if (hasText && typed) {
      const words = { text: `“${typed}”`, note: "your words", pick: () => onWords(typed) };
      options.splice(wordsFirst ? 0 : options.length, 0, words);
    }
    const none = el("li", { class: "muted" }, `This model has no label like “${typed}”.`);
    fill(list, options.length ? options.map(optionElement) : none);
    activate(0);
    open(document.activeElement === input);
  }

  function optionElement({ text, note }, index) {
    return el(
      "li",
      {
        id: `${id}-${index}`,
        role: "option",
        onmousemove: () => activate(index),
        onmousedown: (event) => event.preventDefault(), // a blur would close the list before the click
        onclick: () => choose(index),
      },
      el("span", {}, text),
      el("small", {}, note),
    );
  }

  function open(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  }

  function activate(index) {
    active = (index + options.length) % (options.length || 1);
    options.forEach((_, each) => (list.children[each].ariaSelected = String(each === active)));
    input.setAttribute("aria-activedescendant", options.length ? `${id}-${active}` : "");
  }

  function choose(index) {
    if (!options[index]) return;
    input.value = "";
    input.blur();
    options[index].pick();
  }

  function onkeydown(event) {
    const action = {
      ArrowDown: () => activate(active + 1),
      ArrowUp: () => activate(active - 1),
      Enter: () => choose(active),
      Escape: () => input.blur(),
    }[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
  }

  return el("div", { class: "picker" }, input, list);
}
