// The gallery's photos as a zip file of XMP sidecars.

import { photoLink } from "../address.js";
import { download, json } from "../api.js";
import { dialog } from "../ui/dialog.js";
import { button, el } from "../ui/dom.js";
import { toast, toastFailure } from "../ui/toast.js";

const CONFLICTS_SHOWN = 10;

export function sidecarsButton(params, text) {
  const onclick = () => exportSidecars(params).catch(toastFailure);
  return button({ "data-key": "sidecars", onclick }, text);
}

async function exportSidecars(params) {
  const conflicts = await json("conflicts", { params: { limit: CONFLICTS_SHOWN } });
  const body = [
    el(
      "p",
      {},
      "Unpack the zip file over your library, and Lightroom, darktable or digiKam can read the " +
        "labels and your changes. Each sidecar keeps what the photo's own holds now, so unpack " +
        "it before you go on editing there.",
    ),
    el("small", {}, "If a sidecar cannot be made, codir-report.txt in the zip file says why."),
    conflicts.images.length > 0 && conflictNotice(conflicts),
  ];
  if (!(await dialog("Export sidecars", body, { accept: "Download" }))) return;
  toast("Preparing sidecars.zip…");
  await download("sidecars", { params });
}

function conflictNotice({ images, next }) {
  const onclick = ({ target }) => target.closest("dialog").close();
  return el(
    "div",
    { class: "notice conflict" },
    el(
      "p",
      {},
      "You and another program have changed the same value in these photos. " +
        "The files keep theirs until you open the photo and choose.",
    ),
    images.map(({ id, name }) => el("a", { href: photoLink(id), onclick }, name)),
    next && "and more",
  );
}
