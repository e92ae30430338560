// A photo's labels, each of which the user can confirm or deny, and a box to add another.

import { link } from "../address.js";
import { imagePath, json, send } from "../api.js";
import { collectionChanged, specific } from "../catalog.js";
import { mayWrite } from "../collections/access.js";
import { labelPicker, teach } from "../labels/naming.js";
import { el, fill, iconButton } from "../ui/dom.js";
import { percent } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { whereButtons } from "./where.js";

export function labelMarks(photo, model, frame) {
  const whereButton = whereButtons(photo, frame);
  const list = el("ul");
  const path = imagePath(photo.id);

  async function mark(label, answer) {
    try {
      draw(await send("PATCH", path, { labels: { [label]: answer } }));
      collectionChanged({ marked: [photo.id] });
    } catch (error) {
      toastFailure(error);
    }
  }

  async function addNew(name) {
    if (await teach(name, { yes: [photo.id] })) json(path).then(draw, toastFailure);
  }

  function draw({ labels, marks }) {
    const scores = new Map(labels.map(({ label, score }) => [label, score]));
    const names = new Set([
      ...specific(labels, model).map(({ label }) => label),
      ...Object.keys(marks),
    ]);
    // By name, so that a row stays under the finger that has just marked it.
    const sorted = [...names].sort((a, b) => a.localeCompare(b));
    const marked = new Map(Object.entries(marks));
    const rows = sorted.map((label) => row(label, scores.get(label), marked.get(label)));
    fill(list, rows.length ? rows : el("li", { class: "muted" }, "None yet."));
  }

  /** Pressing a mark again takes it back. */
  function row(label, score, marked) {
    const answer = (value, symbol, text) =>
      iconButton(symbol, text, () => mark(label, marked === value ? null : value), {
        class: `quiet square ${value ? "yes" : "no"}`,
        "aria-pressed": String(marked === value),
        "data-key": `${value} ${label}`,
      });
    return el(
      "li",
      {},
      el(
        "a",
        { href: link("photos", { must: label }) },
        el(marked === false ? "del" : "span", {}, label),
      ),
      el("small", {}, marked === undefined ? percent(score) : "marked"),
      model.hasHeatmaps && score !== undefined && whereButton(label),
      mayWrite() && [
        answer(true, "check", `Yes, it shows ${label}`),
        answer(false, "close", `No, it does not show ${label}`),
      ],
    );
  }

  draw(photo);
  return el(
    "section",
    { class: "marking" },
    el("h2", {}, "Labels"),
    list,
    mayWrite() &&
      labelPicker({ name: "Add a label…", onLabel: (label) => mark(label, true), onNew: addNew }),
  );
}
