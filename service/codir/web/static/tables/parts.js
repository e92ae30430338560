import { el, field, fileButton, icon, select } from "../ui/dom.js";

export function chooseTable(text, take, attributes = {}) {
  return fileButton(
    { accept: ".csv,.tsv,.txt,.xlsx,.parquet,.json,.jsonl", take, ...attributes },
    icon("table"),
    text,
  );
}

export function section(title, ...children) {
  return el("section", { class: "sheet" }, el("h2", {}, title), children);
}

export function table(label, head, rows) {
  return el(
    "div",
    { class: "scroller", tabindex: 0, role: "region", "aria-label": label },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          head.map((cell) => el("th", { scope: "col" }, cell)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map((row) =>
          el(
            "tr",
            {},
            row.map((cell) => el("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}

export function bar(share, text) {
  return el(
    "span",
    { class: "bar" },
    el("progress", { value: share, "aria-hidden": "true" }),
    text,
  );
}

/** A labelled list to choose from. `options` are [value, text]. */
export function choice(label, options, chosen, change) {
  return field(label, select(options, chosen, change, { "data-key": label }));
}

/** Four digits, or all before the point. */
export function figure(value, options = {}) {
  const digits = Math.abs(value) >= 1000 ? "maximumFractionDigits" : "maximumSignificantDigits";
  return value.toLocaleString("en", { [digits]: Math.abs(value) >= 1000 ? 0 : 4, ...options });
}
