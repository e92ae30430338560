// The offer to undo the latest deletion, by its button or by Ctrl+Z.

import { collectionChanged } from "../catalog.js";
import { button, icon } from "../ui/dom.js";
import { plain } from "../ui/plain.js";
import { lastingToast, toast } from "../ui/toast.js";
import { restore } from "./requests.js";

addEventListener("keydown", (event) => {
  const isUndo = event.key?.toLowerCase() === "z" && (event.ctrlKey || event.metaKey);
  const offer = document.querySelector("#toast .undo");
  const isTaken = event.target.closest?.("input, textarea, dialog");
  if (!isUndo || event.shiftKey || event.altKey || isTaken || !offer) return;
  event.preventDefault();
  offer.click();
});

/** Returns the token by which the service can undo the deletion that `response` answers. */
export function deletionIn(response) {
  return response.headers.get("Codir-Deletion");
}

/**
 * Shows `message` with an Undo button, until it is closed or another message takes its place.
 * `deletions` are the tokens of the requests to undo, and `ids` their photos, where known.
 * `afterUndo` is called once the photos are back.
 */
export function offerUndo(message, { deletions, ids, afterUndo }, { isFailure = false } = {}) {
  const left = [...deletions];

  async function undo() {
    if (action.ariaDisabled) return;
    action.ariaDisabled = "true";
    const warnings = new Set();
    try {
      for (; left.length; left.pop()) {
        const answer = await restore({ deletion: left.at(-1) });
        for (const warning of answer.warnings) warnings.add(plain(warning));
      }
    } catch (error) {
      collectionChanged();
      const rest = { deletions: left, ids, afterUndo };
      const message = `The deletion was not undone. ${plain(error.message)}`;
      return offerUndo(message, rest, { isFailure: true });
    }
    if (warnings.size) lastingToast([...warnings].join(" "));
    else toast("The deletion is undone.");
    collectionChanged({ restored: ids });
    afterUndo?.();
  }

  const action = button(
    {
      class: "undo",
      title: "Ctrl+Z",
      "aria-keyshortcuts": "Control+Z Meta+Z",
      "data-key": "undo",
      onclick: undo,
    },
    icon("undo"),
    "Undo",
  );
  lastingToast(message, { action, isFailure });
}
