// Rows of uncropped photos, under headings, that grow as the end scrolls into view.

import { arrange, el, fill, icon, isStale } from "../ui/dom.js";
import { failure } from "../ui/notices.js";
import { moveByArrows } from "./arrows.js";
import { preview } from "./preview.js";

/** The viewer steps through the elements on show that have a `data-photo`. */
export function tile(photo, href, ...children) {
  const element = el(
    "a",
    { class: "tile", href, title: photo.name, "data-photo": photo.id },
    preview(photo.preview_url, photo.name),
    children,
  );
  return shaped(element, photo);
}

function shaped(element, photo) {
  // Panoramas and slivers are cropped: at their own shape they would wreck the row.
  element.style.setProperty("--ratio", Math.min(Math.max(photo.width / photo.height, 0.6), 2.2));
  return element;
}

/** Its element sends `tiles-changed` whenever photos come or go. `toolsOf` gives buttons. */
export function photoGrid({ hrefOf, captionOf, toolsOf, headingOf = () => "" }) {
  const body = el("div", { class: "sections" });
  const end = el("div", { class: "grid-end" });
  const element = el("div", {}, body, end);
  const arrows = moveByArrows(body);
  let photos = new Map(); // by id, in order
  let tiles = new Map(); // by id
  let sections = new Map(); // by heading
  let nextPage = null;

  const watcher = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      watcher.unobserve(end);
      const asked = nextPage;
      try {
        const page = await asked();
        if (asked === nextPage) append(page);
      } catch (error) {
        if (asked === nextPage) fill(end, failure(error, watch));
      }
    },
    { rootMargin: "1200px" },
  );

  function watch() {
    fill(end);
    watcher.observe(end);
  }

  /** Shows `first`, a `{ photos, more }`, and calls `next()` for another while there is `more`. */
  function show(first, next) {
    watcher.unobserve(end);
    photos = new Map();
    nextPage = next;
    append(first);
  }

  function append(page) {
    for (const photo of page.photos) {
      photos.set(photo.id, photo);
      if (!tiles.has(photo.id)) tiles.set(photo.id, newTile(photo));
      fill(tiles.get(photo.id).lastChild, captionOf(photo));
      const tools = tiles.get(photo.id).nextSibling;
      if (!isStale(tools, photo.name, photo.labels)) continue;
      for (const tool of fill(tools, toolsOf(photo)).children) tool.tabIndex = -1;
    }
    draw();
    if (page.more) watch();
  }

  function newTile(photo) {
    const tick = el("span", { class: "tick" }, icon("check"));
    const element = tile(photo, hrefOf(photo), tick, el("div"));
    element.tabIndex = -1;
    shaped(el("div", { class: "cell" }, element, el("div", { class: "tile-tools" })), photo);
    return element;
  }

  function draw() {
    tiles = new Map([...photos.keys()].map((id) => [id, tiles.get(id)]));
    const groups = Map.groupBy(photos.values(), headingOf);
    sections = new Map([...groups.keys()].map((key) => [key, sections.get(key) ?? section(key)]));
    for (const [heading, members] of groups) {
      const wanted = members.map(({ id }) => tiles.get(id).parentElement);
      arrange(sections.get(heading).lastChild, wanted);
    }
    arrange(body, [...sections.values()]);
    arrows.keepReachable();
    element.dispatchEvent(new Event("tiles-changed", { bubbles: true }));
  }

  function remove(ids) {
    if (ids.filter((id) => photos.delete(id)).length) draw();
  }

  return { element, show, remove, photos: () => photos, tiles: () => tiles };
}

function section(heading) {
  return el("section", {}, heading && el("h2", {}, heading), el("div", { class: "grid" }));
}
