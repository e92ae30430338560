// Moving photos to the trash. No file on disk is ever touched.

import { changed } from "../address.js";
import { request } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { deletionIn, offerUndo } from "../trash/undo.js";
import { dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";
import { plain } from "../ui/plain.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";

export function confirmDeletion({ count, hasFiles, isByFolder }) {
  const consequences = [
    count === 1
      ? "It goes to the trash, where you can restore it with its captions, keywords and labels."
      : "They go to the trash, where you can restore them with their captions, keywords and labels.",
    hasFiles &&
      "A file in your folders is not touched. It is kept out of the collection until you restore it.",
    isByFolder &&
      "A photo that also lies in another folder stays. Only its files in this folder are kept out.",
  ];
  return dialog(
    `Delete ${count === 1 ? "this photo" : counted(count, "photo")} from the collection?`,
    consequences.map((text) => text && el("p", {}, text)),
    { accept: "Delete", danger: true },
  );
}

/** Resolves to whether all of the batch is gone. `afterUndo` is called if the user brings it back. */
export async function deletePhotos({ count, selectors, knownIds, isByFolder }, afterUndo) {
  const done = { deletions: [], ids: knownIds, afterUndo };
  try {
    for (const selector of selectors) {
      const params = changed(selector, { ignore: true });
      done.deletions.push(deletionIn(await request("images", { method: "DELETE", params })));
    }
  } catch (error) {
    if (!done.deletions.length) toastFailure(error);
    else offerUndo(`Only some were deleted. ${plain(error.message)}`, done, { isFailure: true });
    collectionChanged();
    return false;
  }
  const outcome = isByFolder ? "deleted from this folder" : "moved to the trash";
  offerUndo(`${counted(count, "photo")} ${outcome}.`, done);
  collectionChanged({ deleted: knownIds });
  return true;
}
