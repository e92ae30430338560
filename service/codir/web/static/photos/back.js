// The way back to the gallery, with the filters that it had.

import { link } from "../address.js";
import { storageKey } from "../collections/storage.js";
import { el, icon } from "../ui/dom.js";

const STORED_AS = storageKey("codir-gallery");

export function rememberGallery(params) {
  sessionStorage.setItem(STORED_AS, params);
}

export function galleryParams() {
  return new URLSearchParams(sessionStorage.getItem(STORED_AS) ?? "");
}

export function backToGallery() {
  const href = link("photos", galleryParams());
  return el("a", { class: "back", href }, icon("back"), "Back to the photos");
}
