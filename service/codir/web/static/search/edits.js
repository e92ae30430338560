// The edits in a search's parameters, and what they turn into.

import { changed, others } from "../address.js";
import { boxParameter } from "../boxes/box.js";

export function editsIn(params) {
  const replacements = params.getAll("with");
  const swaps = new Map(
    params.getAll("replace").map((old, index) => [old, replacements[index] ?? ""]),
  );
  return {
    swaps,
    gained: [...swaps.values(), ...params.getAll("add")],
    lost: [...swaps.keys(), ...params.getAll("remove")],
  };
}

/** Takes back whatever was done to `label`. */
export function undo(params, label) {
  const { swaps } = editsIn(params);
  swaps.delete(label);
  return changed(params, {
    replace: [...swaps.keys()],
    with: boxReplacement(params) ?? [...swaps.values()],
    add: others(params, "add", label),
    remove: others(params, "remove", label),
    keep: others(params, "keep", label),
  });
}

export function replace(params, old, replacement) {
  if (replacement === old) return undo(params, old);
  const next = undo(boxReplacement(params) ? withBox(params, null) : params, old);
  next.append("replace", old);
  next.append("with", replacement);
  return next;
}

/** `verb` is "add" or "remove". */
export function edit(params, verb, label) {
  const next = undo(params, label);
  next.append(verb, label);
  return next;
}

/** Returns what is to take the place of the thing in the box, or null. */
export function boxReplacement(params) {
  return params.has("box") && !params.has("replace") ? params.get("with") : null;
}

/** Returns the search with another `box`, or without one and its swap. */
export function withBox(params, box) {
  if (box) return changed(params, { box: boxParameter(box), keep: null });
  return changed(params, { box: null, ...(boxReplacement(params) && { with: null }) });
}

/** Returns the search that swaps the thing in the box, which then is its only swap. Null undoes it. */
export function swapBox(params, replacement) {
  return changed(params, { replace: null, with: replacement });
}
