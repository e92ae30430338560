// One photo in the trash: its thumbnail, why and when it came there, and what can be done with it.

import { preview } from "../photos/preview.js";
import { dialog } from "../ui/dialog.js";
import { button, el, icon, iconButton } from "../ui/dom.js";
import { plain } from "../ui/plain.js";
import { quoted } from "../ui/text.js";
import { lastingToast, toast, toastFailure } from "../ui/toast.js";
import { erase, restore } from "./requests.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// The service words these for programs, by id.
const REFUSALS = {
  404: "is no longer in the trash.",
  409: "cannot be restored: it was added again, or another photo has taken its place.",
};

/** Returns the photo's list item. `onLeave(item, { isErased })` is called when it has left the trash. */
export function trashCard(photo, onLeave) {
  const { id, name } = photo;

  async function restoreIt() {
    const { restored, warnings } = await restore({ id });
    if (!restored) return lastingToast(warnings.map(plain).join(" "));
    const form = photo.reason === "missing" ? ", as a preview until its file is back" : "";
    toast(`${quoted(name)} is restored${form}.`);
    onLeave(card, { isErased: false });
  }

  async function eraseIt() {
    if (!(await confirmErasing(photo))) return;
    await erase({ id });
    toast(`${quoted(name)} is erased.`);
    onLeave(card, { isErased: true });
  }

  /** Returns a click handler that ignores the second half of a double click, and shows a failure. */
  const handler = (act) => async (event) => {
    if (event.detail > 1) return;
    try {
      await act();
    } catch (error) {
      const refusal = REFUSALS[error.status];
      toastFailure(refusal ? new Error(`${quoted(name)} ${refusal}`) : error);
    }
  };

  const card = el(
    "li",
    {},
    el("div", { class: "tile" }, preview(photo.preview_url, name)),
    el("strong", { title: photo.sources.join("\n") || name }, name),
    el("small", {}, el("span", {}, whyAndWhen(photo)), el("span", {}, outlook(photo))),
    el(
      "div",
      { class: "tools" },
      button(
        { "aria-label": `Restore ${name}`, onclick: handler(restoreIt) },
        icon("undo"),
        "Restore",
      ),
      iconButton("trash", `Erase ${name}`, handler(eraseIt)),
    ),
  );
  return card;
}

function whyAndWhen({ reason, trashed_at }) {
  const when = MINUTE.format(new Date(trashed_at));
  return reason === "missing" ? `Its file has been gone since ${when}.` : `Deleted ${when}.`;
}

/** Says what becomes of the photo if it is left alone. */
function outlook({ reason, ignored, erased_at }) {
  return [
    reason === "missing" && "It comes back with the file.",
    ignored && "Its file is kept out.",
    erased_at && `Will be erased on ${DAY.format(new Date(erased_at))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function confirmErasing({ name, ignored }) {
  return dialog(
    `Erase ${quoted(name)} for good?`,
    [
      el("p", {}, "Its preview, captions, keywords and labels are erased. This cannot be undone."),
      ignored && el("p", {}, "Its file stays on your disk, and is still kept out."),
    ],
    { accept: "Erase", danger: true },
  );
}
