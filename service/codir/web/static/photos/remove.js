// Taking photos out of the collection. No file on disk is ever touched.

import { changed } from "../address.js";
import { request } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";

export function confirmRemoval({ count, hasFiles, hasUploads }) {
  const consequences = [
    hasFiles &&
      "A file in your folders is not touched. It stays out of the collection until you let it back in under Ignored files.",
    hasUploads && "An uploaded photo is deleted for good, with its labels and metadata.",
  ];
  return dialog(
    count === 1 ? "Remove this photo?" : `Remove ${counted(count, "photo")}?`,
    consequences.map((text) => text && el("p", {}, text)),
    { accept: "Remove", danger: true },
  );
}

/** Resolves to whether all of the batch is gone. */
export async function removePhotos({ selectors, knownIds }) {
  try {
    for (const selector of selectors) {
      await request("images", { method: "DELETE", params: changed(selector, { ignore: true }) });
    }
  } catch (error) {
    toastFailure(error);
    collectionChanged();
    return false;
  }
  collectionChanged({ removed: knownIds });
  return true;
}
