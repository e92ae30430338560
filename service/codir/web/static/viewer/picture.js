// The viewer's picture: the preview at once, then the original if the browser can show it.

import { imagePath, request } from "../api.js";
import { photoFrame } from "../boxes/frame.js";
import { mayWrite } from "../collections/access.js";
import { hasFile } from "../photos/files.js";
import { preview } from "../photos/preview.js";
import { plain } from "../ui/plain.js";

const SHOWABLE = /^image\/(jpeg|a?png|webp|avif|gif|bmp)/;
const ONLY_A_PREVIEW = "codir has only this preview: the photo was uploaded, or its file has gone.";

export function largePicture(id, signal) {
  const image = preview(`${imagePath(id)}/preview`, "");

  /** Resolves to why there is no original, if there is none. */
  async function sharpen(photo) {
    if (!mayWrite()) return "This key shows only the preview.";
    if (!hasFile(photo)) return ONLY_A_PREVIEW;
    try {
      const response = await request(`${imagePath(id)}/original`, { signal });
      const isShowable = SHOWABLE.test(response.headers.get("Content-Type"));
      // If it fails, the preview stays.
      (isShowable ? swapIn(response) : response.body.cancel()).catch(() => {});
    } catch (error) {
      return plain(error.message);
    }
  }

  async function swapIn(response) {
    const original = new Image();
    original.alt = image.alt;
    original.src = URL.createObjectURL(await response.blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(original.src));
    await original.decode();
    image.replaceWith(original);
  }
  return { image, frame: photoFrame(image), sharpen };
}
