// Files dropped or pasted anywhere on the page.

import { el, icon } from "../ui/dom.js";

// A drag repeats `dragover` at least every 550 ms. No event reliably says that it was called off.
const SILENCE = 700;

/** `zones()` lists where files may land now, each with `take(files, folders)`. A paste goes to the first. */
export function watchDrops(zones) {
  const overlay = el("div", { class: "drop-overlay", hidden: true });
  document.body.append(overlay);
  let timer = null;

  // Dragging one of the page's own previews also counts as dragging a file.
  let ownDrag = false;
  addEventListener("dragstart", () => (ownDrag = true));
  addEventListener("dragend", () => (ownDrag = false));
  const hasFiles = (event) => !ownDrag && event.dataTransfer.types.includes("Files");

  function hover(event) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if (overlay.hidden) overlay.replaceChildren(...zones().map(zoneElement));
    overlay.hidden = false;
    for (const zone of overlay.children) zone.classList.toggle("over", zone === event.target);
    clearTimeout(timer);
    timer = setTimeout(() => (overlay.hidden = true), SILENCE);
  }
  addEventListener("dragenter", hover);
  addEventListener("dragover", hover);

  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    overlay.hidden = true;
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const isFolder = (item) => item.webkitGetAsEntry()?.isDirectory;
    const files = items.filter((item) => !isFolder(item)).map((item) => item.getAsFile());
    const folders = items.filter(isFolder).map((item) => item.webkitGetAsEntry());
    const index = [...overlay.children].indexOf(event.target);
    zones()[Math.max(index, 0)].take(files, folders);
  });

  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Spreadsheets put a picture of the copied cells beside their text.
    const typing = event.target.matches?.("input") && types.includes("text/plain");
    if (!files.length || typing) return;
    event.preventDefault();
    zones()[0].take([...files], []);
  });
}

function zoneElement({ icon: symbol, title, hint }) {
  return el(
    "div",
    { class: "drop-zone" },
    icon(symbol),
    el("strong", {}, title),
    el("span", {}, hint),
  );
}
