// Taking photos out of the collection. No file on disk is ever touched.

import { changed } from "../address.js";
import { request } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";

export function confirmDeletion({ count, hasFiles, hasUploads }) {
  const consequences = [
    hasFiles &&
      "A file in your folders is not touched. It stays out of the collection until you let it back in under Ignored files.",
    hasUploads && "An uploaded photo is gone for good, with its labels and metadata.",
  ];
  return dialog(
    `Delete ${count === 1 ? "this photo" : counted(count, "photo")} from the collection?`,
    consequences.map((text) => text && el("p", {}, text)),
    { accept: "Delete", danger: true },
  );
}

/** Resolves to whether all of the batch is gone. */
export async function deletePhotos({ selectors, knownIds }) {
  try {
    for (const selector of selectors) {
      await request("images", { method: "DELETE", params: changed(selector, { ignore: true }) });
    }
  } catch (error) {
    toastFailure(error);
    collectionChanged();
    return false;
  }
  collectionChanged({ deleted: knownIds });
  return true;
}
