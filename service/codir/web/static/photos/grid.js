// Rows of uncropped photos that grow as the end scrolls into view.

import { el, fill } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
import { preview } from "./preview.js";

export function tile(photo, href, caption) {
  const element = el(
    "a",
    { class: "tile", href, title: photo.name, "data-id": photo.id },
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
  const seen = new Set();
  const watcher = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && load(), {
    rootMargin: "1200px",
  });
  let loading = false;

  function append({ photos, more }) {
    const fresh = photos.filter(({ id }) => !seen.has(id));
    for (const { id } of fresh) seen.add(id);
    grid.append(...fresh.map(tileOf));
    if (more) resume();
  }

  function resume() {
    fill(end);
    watcher.observe(end);
  }

  async function load() {
    watcher.unobserve(end);
    if (loading) return;
    loading = true;
    try {
      append(await nextPage());
    } catch (error) {
      if (error.name !== "AbortError") fill(end, failure(error, resume));
    }
    loading = false;
  }

  append(first);
  return { element: el("div", {}, grid, end), resume };
}
