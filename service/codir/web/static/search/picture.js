// The query photo, and the heat map that shows where the model found a label.

import { form, request } from "../api.js";
import { preview, showBlob } from "../photos/preview.js";
import { el, icon } from "../ui/dom.js";

const RAMP = [
  [20, 12, 60],
  [150, 30, 140],
  [250, 100, 50],
  [255, 235, 120],
];

export function queryPicture(photo, file) {
  const image = photo
    ? preview(photo.preview_url, photo.name)
    : showBlob(el("img", { alt: file.name }), file);
  const canvas = el("canvas", { role: "img", hidden: true });
  const caption = el("figcaption", { hidden: true });
  const frame = el("div", { class: "frame" }, image, canvas, caption);
  if (photo) frame.style.setProperty("--ratio", photo.width / photo.height);
  image.onload = () => frame.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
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

  /** Shows the heat map of `tag`, or none. */
  function explain(tag) {
    canvas.hidden = caption.hidden = !tag?.heatmap;
    if (canvas.hidden) return;
    canvas.ariaLabel = caption.textContent = `Where the model sees ${tag.label}`;
    paint(canvas, tag.heatmap);
  }
  return { element: el("figure", {}, frame), explain };
}

/** One pixel a cell. The browser smooths them as it stretches the canvas over the photo. */
function paint(canvas, rows) {
  const cells = rows.flat();
  const peak = Math.max(...cells) || 1;
  const pixels = new ImageData(rows[0].length, rows.length);
  cells.forEach((cell, index) => {
    // Attention piles up on a few cells; the root lets the rest of the object show.
    const heat = Math.sqrt(Math.max(cell, 0) / peak);
    pixels.data.set([...colour(heat), 150 + 40 * heat], index * 4);
  });
  Object.assign(canvas, { width: pixels.width, height: pixels.height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

function colour(heat) {
  const position = heat * (RAMP.length - 1);
  const step = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[step].map(
    (low, channel) => low + (RAMP[step + 1][channel] - low) * (position - step),
  );
}
