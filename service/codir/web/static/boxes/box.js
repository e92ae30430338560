// A box is [left, top, right, bottom], in shares of the upright picture.

const SMALLEST_SIDE = 0.02;

export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

/** Returns the box of a search's `params`, or null. The service says what is wrong with a bad one. */
export function boxIn(params) {
  const box = params.get("box")?.split(",").map(Number);
  return box?.length === 4 && box.every((edge) => edge >= 0 && edge <= 1) ? box : null;
}

/** Returns a box as an address holds it. */
export function boxParameter(box) {
  return box.map((edge) => Number(edge.toFixed(3))).join(",");
}

/** Returns the box between two corners, each [x, y], or null if it is too thin to be meant. */
export function boxBetween([x1, y1], [x2, y2]) {
  if (Math.min(Math.abs(x1 - x2), Math.abs(y1 - y2)) < SMALLEST_SIDE) return null;
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** Returns the box moved by [x, y], as far as the picture allows. */
export function moved([left, top, right, bottom], [x, y]) {
  const [across, down] = [clamp(x, -left, 1 - right), clamp(y, -top, 1 - bottom)];
  return [left + across, top + down, right + across, bottom + down];
}

/** Returns the box with its lower right corner moved by [x, y]. */
export function resized([left, top, right, bottom], [x, y]) {
  const edge = (start, end) => clamp(end, start + SMALLEST_SIDE);
  return [left, top, edge(left, right + x), edge(top, bottom + y)];
}

/** Returns the area that two boxes share, over the area that they cover together. */
export function intersectionOverUnion(a, b) {
  const area = ([left, top, right, bottom]) =>
    Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = area(a.map((edge, side) => (side < 2 ? Math.max : Math.min)(edge, b[side])));
  return shared / (area(a) + area(b) - shared);
}
