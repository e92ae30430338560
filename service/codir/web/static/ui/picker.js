// A text box that completes labels (the ARIA combobox pattern).

import { el, fill } from "./dom.js";

const SHOWN = 6;
let pickers = 0;

const plain = (text) => text.toLowerCase().replace(/[\s_-]/g, "");

/**
 * `choices()` resolves to `{ labels, hasText }`, likeliest label first. With `hasText`, any words
 * can be chosen, and `wordsNote` says what they will be. The `unlikely` labels are offered only
 * when typed in full. An `inline` list takes room of its own, and stays open.
 */
export function picker({
  name,
  choices,
  onLabel,
  onWords = onLabel,
  wordsNote = "your words",
  unlikely = new Set(),
  inline = false,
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
    const { labels, hasText } = await choices();
    const typed = input.value.trim();
    const position = ({ label }) => plain(label).indexOf(plain(typed));
    const exact = labels.find(({ label }) => plain(label) === plain(typed));
    const partial = labels
      .filter((choice) => choice !== exact && !unlikely.has(choice.label) && position(choice) >= 0)
      .sort((a, b) => Math.sign(position(a)) - Math.sign(position(b)));
    const option = ({ label, count }) => ({
      text: label,
      note: count.toLocaleString("en"),
      pick: () => onLabel(label),
    });
    const words = { text: `“${typed}”`, note: wordsNote, pick: () => onWords(typed) };
    const asTyped = exact ? [option(exact)] : hasText && typed ? [words] : [];
    options = [...asTyped, ...partial.slice(0, SHOWN - asTyped.length).map(option)];
    const completes = partial.length > 0 && position(partial[0]) === 0;
    const isKnown = asTyped.length > 0 || completes;
    const none = el("li", { class: "muted" }, `This model has no label like “${typed}”.`);
    fill(list, options.map(optionElement), !isKnown && typed && none);
    activate(asTyped.length > 0 || (completes && !hasText) ? 0 : -1);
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
    options.forEach((_, each) => (list.children[each].ariaSelected = String(each === active)));
    input.setAttribute("aria-activedescendant", options[active] ? `${id}-${active}` : "");
  }

  function choose(index) {
    if (!options[index]) return;
    input.value = "";
    input.blur();
    options[index].pick();
  }

  async function onkeydown(event) {
    const action = {
      ArrowDown: () => activate(active + 1 < options.length ? active + 1 : 0),
      ArrowUp: () => activate((active > 0 ? active : options.length) - 1),
      Enter: () => choose(active),
      Escape: () => input.blur(),
    }[event.key];
    if (!action || event.isComposing) return;
    if (event.key !== "Escape") event.preventDefault();
    await suggested; // a quick typist gets here before the labels do
    action();
  }

  return el("div", { class: inline ? "picker inline" : "picker" }, input, list);
}
