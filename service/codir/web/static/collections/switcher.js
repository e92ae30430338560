// The collection's name in the header, and the administrator's list to open, make and delete them.

import { collection, collectionLink, DEFAULT_COLLECTION } from "../address.js";
import { collectionPath, json, request, send } from "../api.js";
import { dialog } from "../ui/dialog.js";
import { button, el, field, icon, iconButton } from "../ui/dom.js";
import { emptyState } from "../ui/notices.js";
import { counted, quoted } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";
import { isAdministrator, knownCollections } from "./access.js";
import { forgetCollection } from "./storage.js";

const NAME = {
  pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,127}",
  title: "A letter or a digit, and then letters, digits, dots, _ and -",
};
const AS_TYPED = { required: true, autocomplete: "off", autocapitalize: "none" };

/** Returns what the header says of the collection: nothing, where there is only the default one. */
export function switcher() {
  if (knownCollections().every(({ name }) => name === DEFAULT_COLLECTION)) return null;
  const name = el("span", {}, collection);
  if (!isAdministrator()) return el("p", { title: "This key's collection" }, name);
  return collectionsButton({ "aria-label": `Collection: ${collection}` }, name, icon("down"));
}

export function collectionsButton(attributes, ...children) {
  const onclick = () => showCollections().catch(toastFailure);
  return button({ "aria-haspopup": "dialog", onclick, ...attributes }, children);
}

export function noSuchCollection() {
  return emptyState(
    "copies",
    `There is no collection ${quoted(collection)}`,
    collectionsButton({ class: "primary" }, "Choose a collection"),
  );
}

async function showCollections() {
  const { collections } = await json("/collections");
  const list = el("ul", { class: "rows collections" }, collections.map(row));
  const buttons = { accept: "New collection…", cancel: "Close" };
  if (await dialog("Collections", list, buttons)) await create();
}

function row({ name, model, total }) {
  const size = total === null ? "Cannot be read now" : counted(total, "photo");
  function onDelete({ target }) {
    target.closest("dialog").close();
    remove(name).catch(toastFailure);
  }
  return el(
    "li",
    {},
    el(
      "a",
      { href: collectionLink(name), "aria-current": name === collection && "true" },
      el("strong", {}, name),
      el("small", {}, [size, model].filter(Boolean).join(" · ")),
    ),
    name !== DEFAULT_COLLECTION && iconButton("trash", `Delete ${name}`, onDelete),
  );
}

async function create() {
  const name = el("input", { ...AS_TYPED, ...NAME, placeholder: "archive" });
  const body = [
    el("p", { class: "muted" }, "It has its own photos, labels, trash and table models."),
    field("Name", name),
  ];
  if (!(await dialog("New collection", body, { accept: "Create" }))) return;
  toast(`Creating ${quoted(name.value)}…`);
  await send("PUT", collectionPath(name.value), {});
  location.assign(collectionLink(name.value));
}

async function remove(name) {
  const { total } = await json(collectionPath(name));
  const photos = total === null ? "photos" : counted(total, "photo");
  const pattern = name.replaceAll(".", "\\.");
  const body = [
    el(
      "p",
      {},
      `It is erased with its ${photos}, and its labels, trash, table models and ` +
        "keys. This cannot be undone. Files on your disk are not touched.",
    ),
    field("Type its name to go on", el("input", { ...AS_TYPED, pattern, title: name })),
  ];
  if (!(await dialog(`Delete ${quoted(name)}?`, body, { accept: "Erase", danger: true }))) return;
  await request(collectionPath(name), { method: "DELETE", params: { confirm: name } });
  forgetCollection(name);
  if (name === collection) location.replace(collectionLink(DEFAULT_COLLECTION));
  else toast(`${quoted(name)} is erased.`);
}
