// Progress on the folders that the service is indexing, and whether the service is there at all.

import { link } from "../address.js";
import { json, LARGEST_PAGE, pause } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { el, fill } from "../ui/dom.js";
import { dismissible } from "../ui/notices.js";
import { plain } from "../ui/plain.js";
import { counted, grouped } from "../ui/text.js";
import { skippedInWords } from "./folders.js";

export async function watchIndexing(banner) {
  let before = null; // the last answer
  let isDown = false;
  for (; ; await pause(before?.running === false ? 3 : 2)) {
    if (document.hidden) continue;
    try {
      const now = await json("indexing");
      if (!isDown && JSON.stringify(now) === JSON.stringify(before)) continue;
      const deleted = before && !now.running && now.trashed > 0 ? await missingPhotos() : [];
      if (before || now.running) collectionChanged({ deleted, ongoing: now.running });
      fill(banner, now.running ? progress(now) : summary(now));
      [before, isDown] = [now, false];
    } catch (error) {
      // Until the service has answered once, the view says why it does not.
      if (before && !isDown) fill(banner, gone(error, before));
      isDown = true;
    }
  }
}

/** The ids of the latest photos whose files have gone, so that hits on show can drop them too. */
async function missingPhotos() {
  const { images } = await json("trash", { params: { limit: LARGEST_PAGE } });
  return images.filter(({ reason }) => reason === "missing").map(({ id }) => id);
}

function done({ added, updated, unchanged, ignored, failed }) {
  return added + updated + unchanged + ignored + failed;
}

function howFar(run) {
  return `${grouped(done(run))} of ${counted(run.total, "photo")}`;
}

function progress(run) {
  const amounts = run.total > 0 && { max: run.total, value: done(run) };
  return el(
    "div",
    { class: "banner" },
    run.total ? `Indexing ${howFar(run)}` : "Looking for photos…",
    el("progress", { "aria-label": "Indexing", ...amounts }),
    el("span", { class: "muted" }, "You can search meanwhile."),
  );
}

function gone(error, last) {
  const cut =
    last.running && ` Indexing had reached ${howFar(last)}, and goes on at the next start.`;
  return el("div", { class: "banner warn" }, el("p", {}, plain(error.message), cut));
}

/** After a run, only what needs attention. */
function summary(run) {
  const { stopped, failed, trashed, skipped, errors, warnings } = run;
  const text = [
    stopped && `The run stopped after ${howFar(run)}. ${plain(stopped)}`,
    failed > 0 && `${counted(failed, "file")} could not be read.`,
    trashed > 0 &&
      `${counted(trashed, "photo")} went to the trash, as ${trashed === 1 ? "its file is" : "their files are"} gone.`,
    skippedInWords(skipped),
  ]
    .filter(Boolean)
    .join(" ");
  if (!text && !warnings.length) return null;
  const causes = errors.map((error) => el("li", {}, plain(error)));
  const counts = errors.length
    ? el("details", {}, el("summary", {}, text), el("ul", {}, causes))
    : el("p", {}, text);
  const body = [
    el(
      "div",
      { class: "report" },
      text && counts,
      warnings.map((warning) => el("p", {}, plain(warning))),
    ),
    trashed > 0 && el("a", { class: "button", href: link("trash") }, "Open the trash"),
  ];
  // Another photo in the trash is news, even if the count is the same.
  const news = [text, ...warnings, trashed > 0 ? run.finished_at : ""].join(" ").trim();
  const memory = { storage: localStorage, key: "codir-indexing-dismissed", news };
  return dismissible(stopped ? "banner warn" : "banner outcome", body, memory);
}
