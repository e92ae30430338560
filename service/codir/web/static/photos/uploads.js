// Adding photos, with a tray that reports on each one.

import { link } from "../address.js";
import { form, json } from "../api.js";
import { catalog, collectionChanged, specific } from "../catalog.js";
import { counted, el, fileButton, fill, icon, iconButton } from "../ui/dom.js";
import { preview } from "./preview.js";

export const IMAGE_TYPES = "image/*,.heic,.heif,.hif";
const BATCH = 4; // small enough for steady progress, and for the service's limit on one request

const title = el("strong", { role: "status" });
const bar = el("progress", { "aria-label": "Adding photos" });
const list = el("ul");
const close = iconButton("close", "Close", () => tray.remove());
const tray = el(
  "section",
  { class: "tray", "aria-label": "Uploads" },
  el("header", {}, title, close),
  bar,
  list,
);

const waiting = [];
let tally = null; // by status, while a run lasts

export function addButton() {
  return fileButton(
    {
      class: "primary",
      accept: IMAGE_TYPES,
      multiple: true,
      take: addPhotos,
      "aria-label": "Add photos",
    },
    icon("upload"),
    el("span", {}, "Add photos"),
  );
}

addEventListener("beforeunload", (event) => tally && event.preventDefault());
addEventListener("hashchange", () => tally || tray.remove());

export async function addPhotos(files) {
  for (const file of files) waiting.push(file);
  document.body.append(tray);
  if (tally) return;
  tally = { added: 0, updated: 0, unchanged: 0, failed: 0 };
  fill(list);
  bar.hidden = false;
  for (let done = 0; waiting.length;) {
    bar.max = done + waiting.length;
    bar.value = done;
    title.textContent = `Adding ${done + 1} of ${counted(bar.max, "photo")}…`;
    const results = await send(waiting.splice(0, BATCH));
    const model = await catalog().catch(() => ({ parents: new Map() }));
    for (const result of results) {
      tally[result.status]++;
      // Failures stay on top, where they are seen.
      list[result.error ? "prepend" : "append"](row(result, model));
    }
    done += results.length;
    if (done % (5 * BATCH) === 0 || !waiting.length) collectionChanged();
  }
  title.textContent = summary(tally);
  bar.hidden = true;
  tally = null;
}

async function send(files) {
  try {
    return (await json("images", { method: "POST", body: form("files", files) })).results;
  } catch (error) {
    if (error.body?.results) return error.body.results;
    // One oversized file must not take its neighbours with it.
    if (error.status === 413 && files.length > 1) {
      return (await Promise.all(files.map((file) => send([file])))).flat();
    }
    return files.map(({ name }) => ({ name, status: "failed", error: error.message }));
  }
}

function row({ id, name, labels, error }, model) {
  const text = (detail) => el("div", {}, el("span", {}, name), el("small", {}, detail));
  if (error) return el("li", { class: "failed" }, text(error));
  const found = specific(labels, model)
    .map(({ label }) => label)
    .join(" · ");
  return el(
    "li",
    {},
    el(
      "a",
      { href: link("search", { id }) },
      preview(`images/${id}/preview`, ""),
      text(found || "No known object"),
    ),
  );
}

function summary({ added, updated, unchanged, failed }) {
  return [
    added > 0 && `${counted(added, "photo")} added`,
    updated + unchanged > 0 && `${updated + unchanged} already here`,
    failed > 0 && `${failed} failed`,
  ]
    .filter(Boolean)
    .join(", ");
}
