// Elements are built here and nowhere parsed, so text from users and files always stays text.

const ICONS = {
  back: "M15 5l-7 7 7 7",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M12 10.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  copies: "M8 8h12v12H8zM4 16V4h12",
  down: "M6 9l6 6 6-6",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  filter: "M4 7h16M7 12h10M10 17h4",
  forward: "M9 5l7 7-7 7",
  like: "M8 11v9H4v-9zM8 11l4-7a2 2 0 012 2v4h4.5a1.5 1.5 0 011.5 1.8l-1.3 6.6a2 2 0 01-2 1.6H8",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 017 0v3",
  minus: "M6 12h12",
  photo: "M4 5h16v14H4zM4 16l5-5 4 4 3-2 4 3M15.5 9h.01",
  plus: "M12 6v12M6 12h12",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4 4",
  swap: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  table: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  tag: "M4 4h7l9 9-7 7-9-9zM8.5 8.5h.01",
  terminal: "M5 7l5 5-5 5M13 17h6",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  undo: "M9 5L5 9l4 4M5 9h9a5 5 0 010 10h-3",
  unlike: "M16 13V4h4v9zM16 13l-4 7a2 2 0 01-2-2v-4H5.5A1.5 1.5 0 014 12.2l1.3-6.6A2 2 0 017.3 4H16",
  upload: "M12 16V5M7 10l5-5 5 5M5 20h14",
};

/** `el("a", { href, onclick }, "text", child, [more])`. Null and false leave things out. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Keyboard focus moves to the successor with the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  return element;
}

/** Like `fill`, but children that stay are not touched, so the browser keeps the reader's place. */
export function arrange(element, children) {
  const wanted = new Set(children);
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let next = element.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else element.insertBefore(child, next);
  }
}

const drawnFrom = new WeakMap();

/** Whether `element` has yet to be drawn from `data`. A needless redraw can swallow a click. */
export function isStale(element, ...data) {
  const before = drawnFrom.get(element);
  drawnFrom.set(element, JSON.stringify(data));
  return drawnFrom.get(element) !== before;
}

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(attributes, ...children) {
  return el("button", { type: "button", ...attributes }, children);
}

export function iconButton(name, label, onclick, attributes = {}) {
  return button(
    { class: "quiet square", title: label, "aria-label": label, onclick, ...attributes },
    icon(name),
  );
}

/** A button that opens the file chooser and hands the choice to `take`. */
export function fileButton({ accept = "", multiple = false, take, ...attributes }, ...children) {
  const choose = () => {
    const input = el("input", { type: "file", accept, multiple });
    input.onchange = () => input.files.length && take([...input.files]);
    input.click();
  };
  return button({ ...attributes, onclick: choose }, children);
}

/** Hands `blob` to the browser as a download. */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function field(name, input) {
  return el("label", { class: "field" }, name, input);
}

/** A list to choose from. `options` are [value, text], and `change` gets the value. */
export function select(options, chosen, change, attributes = {}) {
  return el(
    "select",
    { onchange: ({ target }) => change(target.value), ...attributes },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
}

/** Whether a key press is free to be a shortcut: not typing, the browser's, or in a dialog. */
export function isShortcut(event) {
  const isTaken = event.target.closest?.("input, select, textarea, dialog");
  return !(isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
}
