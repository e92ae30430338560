// A text box that completes labels (the ARIA combobox pattern).

import { el, fill } from "./dom.js";
import { grouped } from "./text.js";

const SHOWN = 6;
let pickers = 0;

const plain = (text) => text.toLowerCase().replace(/[\s_-]/g, "");

/**
 * `choices()` resolves to `{ labels, hasText, ifUnknown }`, likeliest label first. With `hasText`,
 * any words can be chosen, and `wordsNote` says what they will be. `ifUnknown` lists each
 * `{ text, pick }` to offer for a word that is no label. The `unlikely` labels are offered only
 * when typed in full. An `inline` list takes room of its own, and stays open. With `wordsFirst`,
 * Enter takes the words even where they are a label, and `labelNote` words a label's count.
 */
export function picker({
  name,
  choices,
  onLabel,
  onWords = onLabel,
  wordsNote = "your words",
  unlikely = new Set(),
  inline = false,
  wordsFirst = false,
  labelNote = grouped,
}) {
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
    onfocus: () => (suggested = suggest()),
    oninput: () => (suggested = suggest()),
    onblur: () => open(inline),
    onkeydown,
  });
  let suggested = null;
  let options = [];
  let active = -1;

  /** Enter takes what was typed, or completes it, but never turns `rain` into `train`. */
  async function suggest() {
    const { labels, hasText, ifUnknown = [] } = await choices();
    const typed = input.value.trim();
    const sought = plain(typed);
    const {
      exact: [exact] = [],
      begun = [],
      within = [],
    } = Object.groupBy(labels, ({ label }) => {
      const text = plain(label);
      if (text === sought) return "exact";
      if (unlikely.has(label) || !text.includes(sought)) return "not";
      return text.startsWith(sought) ? "begun" : "within";
    });
    const option = ({ label, count }) => ({
      text: label,
      note: labelNote(count),
      pick: () => onLabel(label),
    });
    const words = { text: `“${typed}”`, note: wordsNote, pick: () => onWords(typed) };
    const takesWords = typed && (wordsFirst || (hasText && !exact));
    const asTyped = [takesWords && words, exact && option(exact)].filter(Boolean);
    options = [...asTyped, ...[...begun, ...within].slice(0, SHOWN - asTyped.length).map(option)];
    const isUnknown = typed !== "" && !asTyped.length && !begun.length;
    if (isUnknown) options.push(...ifUnknown.filter(Boolean));
    const none = el("li", { class: "muted" }, `This model has no label like “${typed}”.`);
    fill(list, isUnknown && none, options.map(optionElement));
    activate(asTyped.length > 0 || (begun.length > 0 && !hasText) ? 0 : -1);
    open(list.children.length > 0 && (inline || document.activeElement === input));
  }

  function optionElement({ text, note }, index) {
    return el(
      "li",
      {
        id: `${id}-${index}`,
        role: "option",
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
    active = index;
    list
      .querySelectorAll("[role=option]")
      .forEach((option, each) => (option.ariaSelected = String(each === active)));
    input.setAttribute("aria-activedescendant", options[active] ? `${id}-${active}` : "");
  }

  function choose(index) {
    if (!options[index]) return;
    input.value = "";
    leave();
    options[index].pick();
  }

  /** Closes the list, and a keyboard on the screen. Tab goes on from here. */
  function leave() {
    element.tabIndex = -1; // not from the start, or a dialog would open with the focus here
    element.focus({ preventScroll: true });
  }

  async function onkeydown(event) {
    const action = {
      ArrowDown: () => activate(active + 1 < options.length ? active + 1 : 0),
      ArrowUp: () => activate((active > 0 ? active : options.length) - 1),
      Enter: () => choose(active),
      Escape: leave,
    }[event.key];
    if (!action || event.isComposing) return;
    if (event.key !== "Escape") event.preventDefault();
    await suggested; // a quick typist gets here before the labels do
    action();
  }

  const element = el("div", { class: inline ? "picker inline" : "picker" }, input, list);
  return element;
}
