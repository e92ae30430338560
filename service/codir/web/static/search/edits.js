// The edits in a search's parameters, and what they turn into.

import { changed, others } from "../address.js";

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
    with: [...swaps.values()],
    add: others(params, "add", label),
    remove: others(params, "remove", label),
    keep: others(params, "keep", label),
  });
}

export function replace(params, old, replacement) {
  const next = undo(params, old);
  if (replacement === old) return next;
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
