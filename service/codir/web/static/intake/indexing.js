// Progress on the folders that the service is indexing, and whether the service is there at all.

import { json, pause } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { counted, el, fill, iconButton } from "../ui/dom.js";
import { skippedInWords } from "./folders.js";

const DISMISSED = "codir-indexing-dismissed";

export async function watchIndexing(banner) {
  let before = null; // the last answer
  let isDown = false;
  for (; ; await pause(before?.running === false ? 3 : 2)) {
    if (document.hidden) continue;
    try {
      const now = await json("indexing");
      if (!isDown && JSON.stringify(now) === JSON.stringify(before)) continue;
      if (before || now.running) collectionChanged({ ongoing: now.running });
      fill(banner, now.running ? progress(now) : summary(now, banner));
      [before, isDown] = [now, false];
    } catch (error) {
      // Until the service has answered once, the view says why it does not.
      if (before && !isDown) fill(banner, gone(error, before));
      isDown = true;
    }
  }
}

function done({ added, updated, unchanged, ignored, failed }) {
  return added + updated + unchanged + ignored + failed;
}

function howFar(run) {
  return `${done(run).toLocaleString("en")} of ${counted(run.total, "photo")}`;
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
  return el("div", { class: "banner warn" }, el("p", {}, error.message, cut));
}

/** After a run, only what needs attention. */
function summary(run, banner) {
  const { stopped, failed, missing, skipped, errors } = run;
  const text = [
    stopped && `The run stopped after ${howFar(run)}. ${stopped}`,
    failed > 0 && `${counted(failed, "file")} could not be read.`,
    missing > 0 &&
      `The folder no longer has ${counted(missing, "indexed file")}; nothing was deleted.`,
    skippedInWords(skipped),
  ]
    .filter(Boolean)
    .join(" ");
  if (!text || localStorage.getItem(DISMISSED) === text) return null;
  const dismiss = () => {
    localStorage.setItem(DISMISSED, text);
    fill(banner);
  };
  const causes = errors.map((error) => el("li", {}, error));
  return el(
    "div",
    { class: stopped ? "banner warn" : "banner" },
    errors.length
      ? el("details", {}, el("summary", {}, text), el("ul", {}, causes))
      : el("p", {}, text),
    iconButton("close", "Dismiss", dismiss),
  );
}
