// Rows of uncropped photos that grow as the end scrolls into view.

import { el, fill } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
import { preview } from "./preview.js";

export function tile(photo, href, caption) {
  const element = el(
    "a",
    { class: "tile", href, title: photo.name },
    preview(photo.preview_url, photo.name),
    caption,
  );
  // Panoramas and slivers are cropped: at their own shape they would wreck the row.
  element.style.setProperty("--ratio", Math.min(Math.max(photo.width / photo.height, 0.6), 2.2));
  return element;
}

/**
 * Starts from `first`, a `{ photos, more }`, and calls `nextPage()` for another while `more`.
 * `resume()` asks again after the end was reached.
 */
export function endlessGrid(first, nextPage, tileOf) {
  const grid = el("div", { class: "grid" });
  const end = el("div", { class: "grid-end" });
  const tiles = new Map();
  let loading = Promise.resolve();
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      watcher.unobserve(end);
      loading = loading.then(nextPage).then(append, report);
    },
    { rootMargin: "1200px" },
  );

  function append({ photos, more }) {
    for (const photo of photos.filter(({ id }) => !tiles.has(id))) {
      tiles.set(photo.id, grid.appendChild(tileOf(photo)));
    }
    if (more) resume();
  }

  function report(error) {
    if (error.name !== "AbortError") fill(end, failure(error, resume));
  }

  function resume() {
    fill(end);
    watcher.observe(end);
  }

  function remove(id) {
    tiles.get(id)?.remove();
    tiles.delete(id);
  }

  append(first);
  return { element: el("div", {}, grid, end), resume, remove };
}
