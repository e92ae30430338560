// Reviewing a label: one photo at a time, yes or no, while the label's count follows.

import { link } from "../address.js";
import { preview } from "../photos/preview.js";
import { button, el, fill, icon, isShortcut } from "../ui/dom.js";
import { emptyState, failure, working } from "../ui/notices.js";
import { counted, quoted } from "../ui/text.js";
import { onSwipe } from "../ui/touch.js";
import { questions } from "./questions.js";

let keys = {};

addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || document.body.dataset.view !== "review" || !isShortcut(event)) return;
  event.preventDefault();
  // A key held down must not answer for photos that nobody has looked at.
  if (!event.repeat) action();
});

export function showReview(root, params) {
  const name = params.get("label") ?? "";
  const tally = el("p", { class: "muted", role: "status" });
  const trouble = el("div");
  const stage = el("div", { class: "question" });
  const images = new Map(); // by id: the next photos load while this one is looked at

  const { answer, undo } = questions(name, draw);
  const [yes, no, skip] = [true, false, null].map((value) => () => answer(value));
  keys = { y: yes, arrowright: yes, n: no, arrowleft: no, s: skip, z: undo, backspace: undo };
  onSwipe(stage, { left: no, right: yes });
  const control = (kind, symbol, text, key, onclick) =>
    button(
      { class: kind, "aria-keyshortcuts": key, onclick },
      symbol && icon(symbol),
      text,
      el("kbd", { "aria-hidden": "true" }, key),
    );
  const undoButton = control("quiet", "undo", "Undo", "Z", undo);
  const answers = [
    control("no", "close", "No", "N", no),
    control("yes", "check", "Yes", "Y", yes),
    control("quiet", null, "Skip", "S", skip),
  ];

  function draw({ label, queue, answered, isLoading, error }) {
    fill(trouble, error && failure(error));
    if (label) fill(tally, progress(label));
    for (const { id, preview_url, name } of queue.filter(({ id }) => !images.has(id))) {
      images.set(id, Object.assign(preview(preview_url, name), { loading: "eager" }));
    }
    const shown = images.get(queue[0]?.id) ?? (isLoading ? learning : !error && finished);
    if (stage.firstChild !== shown) fill(stage, shown);
    undoButton.disabled = !answered.length;
    // Not `disabled`, which would drop the keyboard's focus between two rounds.
    for (const each of answers) each.ariaDisabled = String(!queue.length);
  }

  const learning = working("Learning from your answers…");
  const finished = emptyState("check", "Nothing left to ask");
  const done = el("a", { class: "button last", href: link("photos", { must: name }) }, "Done");
  fill(
    root,
    el(
      "section",
      { class: "content column review" },
      el(
        "div",
        { class: "heading" },
        el("div", {}, el("h1", {}, `Does this show ${quoted(name)}?`), tally),
        done,
      ),
      trouble,
      fill(stage, learning),
      el("div", { class: "answers" }, undoButton, answers),
    ),
  );
}

function progress({ count, yes, no, ready }) {
  return [
    el("strong", { "aria-busy": String(!ready) }, counted(count, "photo")),
    ` so far. Your answers: ${yes} yes, ${no} no.`,
  ];
}
