// The search box and the buttons in the page's header.

import { changed, current, go, others } from "./address.js";
import { catalog, catalogOnceReady } from "./catalog.js";
import { askForExamples } from "./gallery/gallery.js";
import { addButton, IMAGE_TYPES } from "./intake/uploads.js";
import { forgetKey, storedKey } from "./key.js";
import { moreWordsOption } from "./model/move.js";
import { searchByFile } from "./search/files.js";
import { el, fileButton, fill, icon, iconButton } from "./ui/dom.js";
import { picker } from "./ui/picker.js";

export function buildToolbar() {
  showActions();
  showFinder();
  addEventListener("key-stored", showActions);
  addEventListener("model-changed", showFinder);
  // A word that was typed and left would pass for the next view's search.
  addEventListener("hashchange", () => {
    const box = document.querySelector("#finder input:not(:focus)");
    if (box) box.value = "";
  });
}

async function showFinder() {
  const model = await catalogOnceReady();
  const finder = picker({
    name: model.hasText ? "Search for anything" : "Find photos by label",
    choices: async () => ({
      ...(await catalog().catch(() => model)),
      ifUnknown: [
        model.hasLook && { text: "Teach it from your photos…", pick: askForExamples },
        moreWordsOption(model),
      ],
    }),
    onLabel: filterBy,
    onWords: (text) => go("search", { text }),
  });
  fill(document.getElementById("finder"), icon("search"), finder);
}

function filterBy(label) {
  const { view, params } = current();
  const kept = view === "photos" ? params : new URLSearchParams();
  go(
    "photos",
    changed(kept, {
      must: [...others(kept, "must", label), label],
      exclude: others(kept, "exclude", label),
    }),
  );
}

function showActions() {
  fill(
    document.getElementById("actions"),
    fileButton(
      { accept: IMAGE_TYPES, take: searchByFile, "aria-label": "Search by photo" },
      icon("photo"),
      el("span", {}, "Search by photo"),
    ),
    addButton(),
    storedKey() && iconButton("lock", "Forget the API key", forgetKey),
  );
}
