// An <img> cannot send the API key, so under a key previews are fetched as they near the screen.

import { request, url } from "../api.js";
import { storedKey } from "../key.js";
import { el } from "../ui/dom.js";

const nearScreen = new IntersectionObserver(
  (entries) =>
    entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => load(target)),
  { rootMargin: "800px" },
);

async function load(image) {
  nearScreen.unobserve(image);
  try {
    showBlob(image, await (await request(image.dataset.path)).blob());
  } catch {
    image.dispatchEvent(new Event("error")); // as it would have by itself
  }
}

export function showBlob(image, blob) {
  image.src = URL.createObjectURL(blob);
  image.addEventListener("load", () => URL.revokeObjectURL(image.src), { once: true });
  return image;
}

export function preview(path, alt) {
  if (!storedKey()) return el("img", { loading: "lazy", alt, src: url(path) });
  const image = el("img", { alt, "data-path": path });
  nearScreen.observe(image);
  return image;
}
