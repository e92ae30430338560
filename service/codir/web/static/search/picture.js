// The query photo.

import { form, request } from "../api.js";
import { photoFrame } from "../boxes/frame.js";
import { preview, showBlob } from "../photos/preview.js";
import { el, icon } from "../ui/dom.js";

/** Returns the frame of a stored `photo`, or of a `file`. */
export function queryPicture(photo, file) {
  const image = photo
    ? preview(photo.preview_url, photo.name)
    : showBlob(el("img", { alt: file.name }), file);
  const giveUp = () =>
    image.replaceWith(el("div", { class: "unshown" }, icon("photo"), "No preview"));
  // The service reads HEIC, TIFF and RAW; most browsers do not.
  image.onerror = () => {
    image.onerror = giveUp;
    if (photo) return giveUp();
    request("preview", { method: "POST", body: form("file", [file]) })
      .then((response) => response.blob())
      .then((jpeg) => showBlob(image, jpeg), giveUp);
  };
  return photoFrame(image, photo && photo.width / photo.height);
}
