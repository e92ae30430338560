// Files dropped or pasted anywhere on the page.

import { el, icon } from "./ui/dom.js";

/** `zones()` lists where files may land now. A paste goes to the first. */
export function watchDrops(zones) {
  const overlay = el("div", { class: "drop-overlay", hidden: true });
  document.body.append(overlay);

  // Dragging one of the page's own previews also counts as dragging a file.
  let ownDrag = false;
  addEventListener("dragstart", () => (ownDrag = true));
  addEventListener("dragend", () => (ownDrag = false));
  addEventListener("dragenter", (event) => {
    if (ownDrag || !overlay.hidden || !event.dataTransfer.types.includes("Files")) return;
    overlay.replaceChildren(...zones().map(zoneElement));
    overlay.hidden = false;
  });
  overlay.addEventListener("dragover", (event) => event.preventDefault());
  overlay.addEventListener("dragleave", (event) => {
    if (!overlay.contains(event.relatedTarget)) overlay.hidden = true;
  });
  overlay.addEventListener("click", () => (overlay.hidden = true));
  overlay.addEventListener("drop", async (event) => {
    event.preventDefault();
    overlay.hidden = true;
    const index = [...overlay.children].indexOf(event.target.closest(".drop-zone"));
    const files = await droppedFiles(event.dataTransfer);
    if (files.length) zones()[Math.max(index, 0)].take(files);
  });

  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Spreadsheets put a picture of the copied cells beside their text.
    const typing = event.target.matches?.("input") && types.includes("text/plain");
    if (!files.length || typing) return;
    event.preventDefault();
    zones()[0].take([...files]);
  });
}

function zoneElement(zone) {
  const element = el(
    "div",
    {
      class: "drop-zone",
      ondragover: () => element.classList.add("over"),
      ondragleave: () => element.classList.remove("over"),
    },
    icon(zone.icon),
    el("strong", {}, zone.title),
    el("span", {}, zone.hint),
  );
  return element;
}

async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? photosIn(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}

const PHOTO = /\.(jpe?g|jfif|mpo|a?png|webp|avif|hei[cf]|hif|gif|tiff?|bmp)$/i;
const JUNK = /^(\.|@eaDir$|#recycle$|__MACOSX$)/;

async function photosIn(folder) {
  const reader = folder.createReader();
  const files = [];
  // A reader hands out a hundred entries at a time.
  for (
    let entries;
    (entries = await new Promise((...then) => reader.readEntries(...then))).length;
  ) {
    for (const entry of entries.filter(({ name }) => !JUNK.test(name))) {
      if (entry.isDirectory) files.push(await photosIn(entry));
      else if (PHOTO.test(entry.name))
        files.push(await new Promise((...then) => entry.file(...then)));
    }
  }
  return files.flat();
}
