// Adding photos, with a tray that reports on each one.

import { link } from "../address.js";
import { form, imagePath, json } from "../api.js";
import { catalog, collectionChanged, specific } from "../catalog.js";
import { preview } from "../photos/preview.js";
import { button, el, fileButton, fill, icon, iconButton } from "../ui/dom.js";
import { plain } from "../ui/plain.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";
import { photosIn, skippedInWords } from "./folders.js";

// A chooser's idea of `image/*` can lack formats that the service reads.
export const IMAGE_TYPES =
  "image/*,.heic,.heif,.hif,.jxl,.jpe,.dng,.arw,.cr2,.cr3,.nef,.orf,.pef,.raf,.rw2";
export const ORIGINAL_NOT_KEPT =
  "codir keeps a 512 px preview of an upload, not the original. Keep your own copy.";
const BATCH = 4; // small enough for steady progress, and for the service's limit on one request
const LISTED = 200;

const title = el("strong", { role: "status" });
const retry = button({ class: "quiet", onclick: tryAgain }, "Try again");
const bar = el("progress", { "aria-label": "Adding photos" });
const note = el("p", { class: "muted" });
// By date, the gallery has an old photo far down, and one without a date last of all.
const lastAdded = el(
  "a",
  { href: link("photos", { order: "-added" }), onclick: closeIfRead },
  "Show the last added",
);
const failures = el("ul");
const successes = el("ul");
const tray = el(
  "section",
  { class: "tray", "aria-label": "Uploads" },
  el("header", {}, title, retry, iconButton("close", "Close the uploads", close)),
  bar,
  el("p", { class: "muted" }, ORIGINAL_NOT_KEPT),
  note,
  el("div", {}, failures, successes),
  lastAdded,
);

const waiting = [];
let failed = []; // files, kept until the tray is closed
let skipped = {};
let isRunning = false;

export function addButton() {
  return fileButton(
    {
      class: "primary",
      accept: IMAGE_TYPES,
      multiple: true,
      take: addPhotos,
      title: ORIGINAL_NOT_KEPT,
      "aria-label": "Add photos",
    },
    icon("upload"),
    el("span", {}, "Add photos"),
  );
}

addEventListener("beforeunload", (event) => isRunning && event.preventDefault());
addEventListener("hashchange", closeIfRead);
// On the window, so that whatever else Escape closes comes first.
addEventListener("keydown", (event) => {
  const isTaken = event.defaultPrevented || event.target.closest?.("dialog, [role=combobox]");
  if (event.key === "Escape" && !isTaken) close();
});

function closeIfRead() {
  if (!isRunning && !failed.length && !Object.keys(skipped).length) close();
}

function open() {
  if (!tray.isConnected) document.getElementById("uploads").append(tray);
}

function close() {
  tray.remove();
  if (!isRunning) forget();
}

function forget() {
  [failed, skipped] = [[], {}];
  fill(failures);
}

function tryAgain() {
  const files = failed.splice(0);
  fill(failures);
  addPhotos(files);
}

export async function addPhotos(files, folders = []) {
  if (folders.length) {
    const found = await photosIn(folders).catch(toastFailure);
    if (!found) return;
    files = [...files, ...found.files];
    for (const [suffix, count] of Object.entries(found.skipped)) {
      skipped[suffix] = (skipped[suffix] ?? 0) + count;
    }
  }
  for (const file of files) waiting.push(file);
  fill(note, skippedInWords(skipped));
  open();
  if (!isRunning) await run();
}

async function run() {
  const tally = { added: 0, updated: 0, unchanged: 0 };
  isRunning = retry.hidden = lastAdded.hidden = true;
  bar.hidden = false;
  fill(successes);
  for (let done = 0; waiting.length; ) {
    bar.max = done + waiting.length;
    bar.value = done;
    title.textContent = `Adding ${done + 1} of ${counted(bar.max, "photo")}…`;
    const files = waiting.splice(0, BATCH);
    const results = await upload(files);
    const model = await catalog().catch(() => ({ parents: new Map(), objects: new Set() }));
    results.forEach((result, index) => {
      if (result.error) {
        failed.push(files[index]);
        failures.append(el("li", { class: "failed" }, caption(result.name, plain(result.error))));
      } else {
        tally[result.status]++;
        if (successes.children.length < LISTED) successes.append(row(result, model));
      }
    });
    done += results.length;
    const ongoing = waiting.length > 0;
    if (done % (5 * BATCH) === 0 || !ongoing) collectionChanged({ ongoing });
  }
  title.textContent = summary(tally);
  isRunning = false;
  bar.hidden = true;
  retry.hidden = !failed.length;
  lastAdded.hidden = !tally.added;
  if (failed.length) open();
}

async function upload(files) {
  try {
    return (await json("images", { method: "POST", body: form("files", files) })).results;
  } catch (error) {
    if (error.body?.results) return error.body.results;
    // One oversized or vanished file must not take its neighbours with it.
    if ((error.status === 413 || error.body?.unreadable) && files.length > 1) {
      return (await Promise.all(files.map((file) => upload([file])))).flat();
    }
    return files.map(({ name }) => ({ name, error: error.message }));
  }
}

function caption(name, detail) {
  return el("div", {}, el("span", {}, name), el("small", {}, detail));
}

function row({ id, name, labels }, model) {
  const found = specific(labels, model).map(({ label }) => label);
  return el(
    "li",
    {},
    el(
      "a",
      { href: link("search", { id }) },
      preview(`${imagePath(id)}/preview`, ""),
      caption(name, found.join(" · ") || "No known object"),
    ),
  );
}

function summary({ added, updated, unchanged }) {
  const parts = [
    added > 0 && `${counted(added, "photo")} added`,
    updated + unchanged > 0 && `${updated + unchanged} already here`,
    failed.length > 0 && `${failed.length} failed`,
  ];
  return parts.filter(Boolean).join(", ") || "No photos found";
}
