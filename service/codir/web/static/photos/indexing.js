// Progress on the folder that the service is indexing.

import { json, pause } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { counted, el, fill, iconButton } from "../ui/dom.js";

const DISMISSED = "codir-indexing-dismissed";

export async function watchIndexing(banner) {
  let before = null;
  for (;;) {
    // The views report a service that is down.
    const now = document.hidden ? null : await json("indexing").catch(() => null);
    if (now && JSON.stringify(now) !== JSON.stringify(before)) {
      if (before || now.running) collectionChanged();
      fill(banner, now.running ? progress(now) : summary(now, banner));
      before = now;
    }
    await pause(before?.running === false ? 5 : 2);
  }
}

function progress({ total, added, updated, unchanged, failed }) {
  const done = added + updated + unchanged + failed;
  return el(
    "div",
    { class: "banner" },
    total
      ? `Indexing ${done.toLocaleString("en")} of ${counted(total, "photo")}`
      : "Looking for photos…",
    el("progress", { "aria-label": "Indexing", max: total || null, value: total ? done : null }),
    el("span", { class: "muted" }, "You can search meanwhile."),
  );
}

/** After a run, only what needs attention. */
function summary({ failed, missing, errors }, banner) {
  const text = [
    failed > 0 && `${counted(failed, "file")} could not be read.`,
    missing > 0 &&
      `The folder no longer has ${counted(missing, "indexed file")}; nothing was deleted.`,
  ]
    .filter(Boolean)
    .join(" ");
  if (!text || sessionStorage.getItem(DISMISSED) === text) return null;
  const dismiss = () => {
    sessionStorage.setItem(DISMISSED, text);
    fill(banner);
  };
  return el(
    "div",
    { class: "banner" },
    errors.length
      ? el(
          "details",
          {},
          el("summary", {}, text),
          el(
            "ul",
            {},
            errors.map((error) => el("li", {}, error)),
          ),
        )
      : text,
    iconButton("close", "Dismiss", dismiss),
  );
}
