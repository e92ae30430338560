// Photos from the user's disk that a search starts from. They last as long as the tab's page.

import { current, go } from "../address.js";
import { read } from "../api.js";
import { IMAGE_TYPES } from "../intake/uploads.js";
import { el, fileButton, icon } from "../ui/dom.js";
import { emptyState } from "../ui/notices.js";

const files = new Map(); // by the address's `file` parameter

/** Resolves to the file of a search, if it has one. */
export function fileOf(params) {
  return files.get(params.get("file"));
}

/** Whether the search on show has lost its file, as after a reload. */
export function awaitsFile() {
  const { view, params } = current();
  return view === "search" && params.has("file") && !fileOf(params);
}

export function searchByFile([file]) {
  if (!file) return;
  // A copy in memory, so that the search goes on if the file is moved.
  const copy = read(file).then((bytes) => new File([bytes], file.name, { type: file.type }));
  if (awaitsFile()) {
    files.set(current().params.get("file"), copy);
    dispatchEvent(new Event("view-outdated"));
  } else {
    const token = Date.now().toString(36);
    files.set(token, copy);
    go("search", { file: token });
  }
}

export function askForFile() {
  return emptyState(
    "photo",
    "This search started from a file",
    el("p", {}, "The file was never stored. Drop it here again, and the search goes on as it was."),
    fileButton(
      { class: "primary", accept: IMAGE_TYPES, take: searchByFile },
      icon("photo"),
      "Choose the file",
    ),
  );
}
