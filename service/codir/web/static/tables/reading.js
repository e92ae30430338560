// The choices about how a file is read, shown only for a file that leaves them open.

import { el } from "../ui/dom.js";
import { choice } from "./parts.js";

const ENCODINGS = {
  "": "As recognised",
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1257": "Baltic",
  gb18030: "Chinese, simplified",
  big5: "Chinese, traditional",
  cp932: "Japanese",
  cp949: "Korean",
};

/** `reading` is { sheet, encoding } as asked, and `found` what the service said of the file. */
export function readingChoices(reading, { sheet, sheets = [], warnings }, change) {
  const doubtful = reading.encoding || warnings.some((text) => text.includes("`encoding`"));
  if (sheets.length < 2 && !doubtful) return null;
  return el(
    "div",
    { class: "row reading" },
    sheets.length > 1 &&
      choice(
        "Sheet",
        sheets.map((name) => [name, name]),
        reading.sheet ?? sheet,
        (name) => change({ ...reading, sheet: name }),
      ),
    doubtful &&
      choice("Encoding", Object.entries(ENCODINGS), reading.encoding ?? "", (encoding) =>
        change({ ...reading, encoding }),
      ),
  );
}

/** The warnings, but for the one that the choice of sheet answers. */
export function besideChoices(warnings) {
  return warnings.filter((text) => !text.endsWith("choose another with `sheet`."));
}

/** Gives each request a signal, and ends the one before: its late answer must not be shown. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

/** Query parameters, without those left empty. A list repeats its name. */
export function given(options) {
  return Object.entries(options).flatMap(([name, values]) =>
    [values]
      .flat()
      .filter((value) => value !== "" && value != null)
      .map((value) => [name, value]),
  );
}
