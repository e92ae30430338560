// What is known about a photo. Folders lead to the other photos in them.

import { link } from "../address.js";
import { mayWrite } from "../collections/access.js";
import { takenAt } from "../photos/dates.js";
import { stars } from "../photos/details.js";
import { hasFile } from "../photos/files.js";
import { FOLDER, KEYWORD } from "../photos/filters.js";
import { el } from "../ui/dom.js";

export function facts(photo) {
  const { title, caption, taken_at, camera, rating, keywords, folder, ...more } = photo.metadata;
  const { latitude, longitude, ...own } = more;
  const rows = [
    ["Title", title],
    ["Caption", caption],
    ["Rating", mayWrite() ? null : stars(rating)],
    ["Keywords", mayWrite() ? null : links(KEYWORD, keywords)],
    ["Taken", takenAt(photo)],
    ["Camera", camera],
    ["Size", size(photo)],
    ["Position", [latitude ?? [], longitude ?? []].flat().map(degrees).join(", ")],
    ...Object.entries(own).map(([key, value]) => [key, [value].flat().join(", ")]),
    ["Folder", links(FOLDER, folder)],
    ["File", photo.sources.map((path) => el("small", {}, path))],
  ];
  return el(
    "dl",
    { class: "facts" },
    rows
      .filter(([, value]) => value != null && value.length !== 0)
      .map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function size(photo) {
  const pixels = `${photo.width} × ${photo.height}`;
  return hasFile(photo) ? pixels : `A preview of up to 512 px. The original was ${pixels}.`;
}

function degrees(value) {
  return typeof value === "number" ? value.toFixed(5) : value;
}

function links(prefix, values = []) {
  return [values]
    .flat()
    .map((value) => el("a", { href: link("photos", { where: prefix + value }) }, String(value)));
}
