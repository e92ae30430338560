// The search box and the buttons in the page's header.

import { changed, current, go, others } from "./address.js";
import { catalog, catalogOnceReady } from "./catalog.js";
import { mayWrite } from "./collections/access.js";
import { switcher } from "./collections/switcher.js";
import { addButton, IMAGE_TYPES } from "./intake/uploads.js";
import { forgetKey, storedKey } from "./key.js";
import { searchByFile } from "./search/files.js";
import { el, fileButton, fill, icon, iconButton } from "./ui/dom.js";
import { picker } from "./ui/picker.js";
import { counted } from "./ui/text.js";

const OUTLAST_THE_WORDS = ["must", "exclude", "where", "name", "order"];

export function buildToolbar() {
  fill(document.getElementById("collection"), switcher());
  document.querySelector('.top nav [href="#labels"]').hidden = !mayWrite();
  showActions();
  showFinder();
  addEventListener("key-stored", showActions);
  // A word that was typed and left would pass for the next view's search.
  addEventListener("hashchange", showWords);
}

async function showFinder() {
  const model = await catalogOnceReady();
  const finder = picker({
    name: "Search your photos",
    wordsFirst: true,
    wordsNote: "anywhere",
    labelNote: (count) => `label of ${counted(count, "photo")}`,
    async choices() {
      const { labels } = await catalog().catch(() => model);
      return { labels: labels.filter(({ count }) => count > 0) };
    },
    onLabel: filterBy,
    onWords: searchFor,
  });
  fill(document.getElementById("finder"), icon("search"), finder);
  showWords();
}

/** The search on show, unless it starts from a photo and so has a box of its own. */
function searchByWords() {
  const { view, params } = current();
  const isOne = view === "search" && !params.has("id") && !params.has("file");
  return isOne ? params : new URLSearchParams();
}

function showWords() {
  const box = document.querySelector("#finder input:not(:focus)");
  if (box) box.value = searchByWords().get("text") ?? "";
}

function searchFor(text) {
  const kept = [...searchByWords()].filter(([name]) => OUTLAST_THE_WORDS.includes(name));
  go("search", changed(kept, { text }));
  showWords();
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
    mayWrite() && addButton(),
    storedKey() && iconButton("lock", "Forget the API key", forgetKey),
  );
}
