// A photo in a frame of its own shape, over which boxes and heat maps are laid.

import { el } from "../ui/dom.js";

const RAMP = [
  [20, 12, 60],
  [150, 30, 140],
  [250, 100, 50],
  [255, 235, 120],
];

/** Returns the frame around `image`. Its shape is `ratio`, if given, until the image has loaded. */
export function photoFrame(image, ratio) {
  const canvas = el("canvas", { role: "img", hidden: true });
  const caption = el("figcaption", { hidden: true });
  const [marked, explained, sketched] = ["marked", "explained", "sketched"].map((kind) =>
    el("div", { class: `box ${kind}`, hidden: true })
  );
  const element = el("div", { class: "frame" }, image, canvas, marked, explained, sketched, caption);
  const shape = (ratio) => element.style.setProperty("--ratio", ratio);
  if (ratio) shape(ratio);
  image.addEventListener("load", () => shape(image.naturalWidth / image.naturalHeight));

  /** Shows the heat map and the box of `tag`, or none. */
  function explain(tag) {
    canvas.hidden = caption.hidden = !tag?.heatmap;
    place(explained, tag?.box);
    if (canvas.hidden) return;
    canvas.ariaLabel = caption.textContent = `Where the model sees ${tag.label}`;
    paint(canvas, tag.heatmap);
  }

  /** Shows a `box` that stays, or none. `name` says what it is. */
  function mark(box, name) {
    Object.assign(marked, { role: "img", ariaLabel: name });
    place(marked, box);
  }

  /** Shows a `box` that is being drawn, or none. */
  function sketch(box) {
    place(sketched, box);
  }
  return { element, explain, mark, sketch };
}

function place(element, box) {
  element.hidden = !box;
  if (!box) return;
  const [left, top, right, bottom] = box;
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((gap) => `${100 * gap}%`).join(" ");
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
