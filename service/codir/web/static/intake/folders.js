// Which files of a dropped folder are photos. The service decides, by its indexer's rules.

import { send } from "../api.js";
import { counted } from "../ui/text.js";

/** Resolves to the `files` to upload, and how many were `skipped` by suffix. */
export async function photosIn(folders) {
  const entries = (await Promise.all(folders.map(entriesIn))).flat();
  const byPath = new Map(entries.map((entry) => [entry.fullPath.slice(1), entry]));
  const { photos, skipped } = await send("POST", "uploads/plan", { paths: [...byPath.keys()] });
  const open = (path) => new Promise((...then) => byPath.get(path).file(...then));
  return { files: await Promise.all(photos.map(open)), skipped };
}

async function entriesIn(folder) {
  const reader = folder.createReader();
  const found = [];
  let entries;
  // A reader hands out a hundred entries at a time.
  while ((entries = await new Promise((...then) => reader.readEntries(...then))).length) {
    for (const entry of entries) found.push(entry.isDirectory ? await entriesIn(entry) : entry);
  }
  return found.flat();
}

/** "3 files skipped: 2 .mov, 1 .txt.", or nothing. */
export function skippedInWords(skipped) {
  const kinds = Object.entries(skipped).sort(([, a], [, b]) => b - a);
  const total = kinds.reduce((sum, [, count]) => sum + count, 0);
  const parts = kinds.map(([suffix, count]) => `${count} ${suffix || "without a suffix"}`);
  return total > 0 && `${counted(total, "file")} skipped: ${parts.join(", ")}.`;
}
