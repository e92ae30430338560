// The gallery's photos as a CSV file, and metadata from one.

import { download, form, json } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { button, el, fileButton } from "../ui/dom.js";
import { warnings } from "../ui/notices.js";
import { counted } from "../ui/text.js";
import { toastFailure } from "../ui/toast.js";

export function exportButton(params, text) {
  const options = { params, headers: { Accept: "text/csv" } };
  const onclick = () => download("images", options).catch(toastFailure);
  return button({ "data-key": "export", onclick }, text);
}

export function attachButton() {
  return fileButton(
    {
      accept: ".csv,.tsv,.jsonl,.ndjson",
      title: "A CSV or JSON Lines file with a column id or path",
      "data-key": "attach",
      take: (files) => attach(files).catch(toastFailure),
    },
    "Attach metadata…",
  );
}

async function attach(files) {
  const answer = await json("metadata", { method: "POST", body: form("file", files) });
  const { rows, matched, changed } = answer;
  collectionChanged();
  const text = `Of ${counted(rows, "row")}, ${matched} matched. ${counted(changed, "photo")} changed.`;
  dialog("Metadata attached", [el("p", {}, text), warnings(answer.warnings)], { cancel: null });
}
