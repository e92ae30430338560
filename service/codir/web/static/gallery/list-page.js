import { backToGallery } from "../photos/back.js";
import { el, fill } from "../ui/dom.js";

/** A page reached from the gallery: the way back, a heading, what it is for, and its content. */
export function showListPage(root, heading, purpose, ...content) {
  const intro = [backToGallery(), heading, el("p", { class: "muted" }, purpose)];
  fill(root, el("section", { class: "content column" }, ...intro, ...content));
}
