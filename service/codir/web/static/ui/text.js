// Numbers and names, as the page words them.

export function grouped(number) {
  return number.toLocaleString("en");
}

export function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** “a”, “b” and “c”. */
export function quoted(names) {
  return new Intl.ListFormat("en-GB").format([names].flat().map((name) => `“${name}”`));
}

export function percent(share, digits = 0) {
  return `${(share * 100).toFixed(digits)}%`;
}
