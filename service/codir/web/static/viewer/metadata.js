// A photo's rating and keywords, changed in place, and the choice where another program disagrees.

import { link } from "../address.js";
import { imagePath, json, send } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { KEYWORD, listed } from "../photos/filters.js";
import { button, el, iconButton } from "../ui/dom.js";
import { toastFailure } from "../ui/toast.js";

const keywordsOf = (photo) => [photo.metadata.keywords ?? []].flat();

// Changes wait for each other, so that two quick clicks do not start from the same list.
let lastChange = Promise.resolve();

/** `onChange` gets the photo's record after each change. */
export function metadataEditor(photo, onChange) {
  const path = imagePath(photo.id);

  /** Sends the patch that `patchFor` makes from the photo as it is stored right now. */
  function change(patchFor) {
    lastChange = lastChange
      .then(async () => {
        onChange(await send("PATCH", path, { metadata: patchFor(await json(path)) }));
        collectionChanged();
      })
      .catch(toastFailure);
  }

  function changeKeywords(edit) {
    change((stored) => {
      const words = [...new Set(edit(keywordsOf(stored)))];
      return { keywords: words.length ? words : null };
    });
  }

  return el(
    "section",
    { class: "metadata" },
    Object.keys(photo.conflicts).map((key) => conflict(photo, key, change)),
    stars(photo.metadata.rating, (rating) => change(() => ({ rating }))),
    el(
      "ul",
      { class: "keywords", "aria-label": "Keywords" },
      keywordsOf(photo).map((word, index) => keyword(word, index, changeKeywords)),
    ),
    keywordBox(changeKeywords),
  );
}

/** Pressing the current rating again takes it off. */
function stars(rating, set) {
  const star = (count) =>
    button(
      {
        class: count <= rating ? "quiet square lit" : "quiet square",
        "aria-label": count === 1 ? "1 star" : `${count} stars`,
        "aria-pressed": String(count === rating),
        "data-key": `star ${count}`,
        onclick: () => set(count === rating ? null : count),
      },
      count <= rating ? "★" : "☆",
    );
  const counts = [1, 2, 3, 4, 5];
  const other = rating === -1 ? "Rejected" : !counts.includes(rating) && rating;
  return el(
    "div",
    { class: "stars", role: "group", "aria-label": "Rating" },
    counts.map(star),
    other && el("small", {}, String(other)),
  );
}

function keyword(word, index, changeKeywords) {
  const remove = () => changeKeywords((words) => words.filter((other) => other !== word));
  return el(
    "li",
    { class: "chip" },
    el("a", { href: link("photos", { where: KEYWORD + word }) }, String(word)),
    iconButton("close", `Remove the keyword ${word}`, remove, { "data-key": `keyword ${index}` }),
  );
}

function keywordBox(changeKeywords) {
  const text = "Add a keyword…";
  const box = el("input", { placeholder: text, "aria-label": text, "data-key": "keyword" });
  function add(event) {
    event.preventDefault();
    const added = listed(box.value);
    if (added.length) changeKeywords((words) => [...words, ...added]);
  }
  return el("form", { onsubmit: add }, box);
}

function conflict(photo, key, change) {
  const choice = (side, value = null) =>
    button(
      { onclick: () => change(() => ({ [key]: value })) },
      `${side}: ${[value ?? "none"].flat().join(", ")}`,
    );
  const name = key === "taken_at" ? "date" : key;
  return el(
    "div",
    { class: "notice conflict" },
    el("p", {}, `Another program has changed the ${name} too. Which one is right?`),
    choice("Yours", photo.metadata[key]),
    choice("The file's", photo.conflicts[key]),
  );
}
