// Giving photos a label: one that exists, or a new one that the service then learns.

import { go } from "../address.js";
import { json, labelPath, pause, send } from "../api.js";
import { catalog, collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { picker } from "../ui/picker.js";
import { counted, quoted } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";

const MOST_MARKS = 10_000; // the service's limit for one request

/** Offers the user's own labels first. A new name is offered only if the model can learn one. */
export function labelPicker({ onNew, ...options }) {
  async function choices() {
    const { labels, hasLook } = await catalog().catch(() => ({ labels: [] }));
    const rank = ({ origin }) => (origin === "taught" ? 0 : 1);
    return { labels: labels.toSorted((a, b) => rank(a) - rank(b)), hasText: hasLook };
  }
  return picker({ choices, onWords: onNew, wordsNote: "new label", ...options });
}

/** Resolves to the label, or to nothing once the user has been told why not. */
export async function teach(name, lesson) {
  try {
    // The browser would read these as part of the path, and the service never see the name.
    if (/^\.\.?$/.test(name)) {
      throw new Error(`${quoted(name)} cannot be a label's name. Give it a letter or a digit.`);
    }
    const label = await send("PUT", labelPath(name), lesson);
    collectionChanged({ marked: [...(lesson.yes ?? []), ...(lesson.no ?? [])] });
    if (!label.ready) onceReady(label.label).then(() => collectionChanged(), toastFailure);
    return label;
  } catch (error) {
    toastFailure(error);
  }
}

/** Resolves to the label once every photo reflects its marks. `report` hears of it meanwhile. */
export async function onceReady(name, report = () => {}) {
  for (let wait = 0.15; ; wait = Math.min(wait * 1.5, 2)) {
    const label = await json(labelPath(name));
    report(label);
    if (label.ready) return label;
    await pause(wait);
  }
}

/** `answer` is "yes" or "no". */
async function mark(batch, name, answer) {
  if (batch.count > MOST_MARKS) {
    return toastFailure(
      new Error(`At most ${counted(MOST_MARKS, "photo")} can be marked at once.`),
    );
  }
  const ids = await batch.ids().catch(toastFailure);
  return ids && teach(name, { [answer]: ids });
}

export async function denyBatch(batch, name) {
  const label = await mark(batch, name, "no");
  if (label) toast(`${counted(batch.count, "photo")} marked as not ${quoted(name)}.`);
  return label;
}

export async function teachBatch(batch) {
  const name = await askForName(batch.count);
  const label = name && (await mark(batch, name, "yes"));
  if (label?.origin === "taught") go("review", { label: label.label });
  else if (label) toast(`${counted(batch.count, "photo")} marked as ${quoted(label.label)}.`);
  return label;
}

async function askForName(count) {
  const { hasLook } = await catalog().catch(() => ({}));
  let chosen = null;
  const take = (name) => {
    chosen = name;
    box.closest("dialog").close();
  };
  const box = labelPicker({ name: "Label", inline: true, onLabel: take, onNew: take });
  const hint = hasLook
    ? "Type a new name, and codir finds the other photos of the kind. Five are a good start."
    : "Pick one of the model's labels. Teaching a new one needs a newer model.";
  const title = `Teach a label from ${counted(count, "photo")}`;
  await dialog(title, [el("p", { class: "muted" }, hint), box], { accept: null });
  return chosen;
}
