// A search's warnings in the page's words. The service's own speak of its parameters.

import { changed, link } from "../address.js";
import { el } from "../ui/dom.js";
import { emptyState } from "../ui/notices.js";
import { quoted } from "../ui/text.js";
import { editsIn } from "./edits.js";

const WORDS = {
  not_shown: (labels) => `This photo does not seem to show ${quoted(labels)}.`,
  conflict: ([wanted, unwanted]) =>
    wanted === unwanted
      ? `You both ask for ${quoted(wanted)} and remove it.`
      : `${quoted([wanted, unwanted])} conflict: every ${wanted} counts as ${unwanted}.`,
  far: () => "None of your photos is close to this. These are the least far.",
  nearest: (labels) => `No photo is tagged ${quoted(labels)} here. These come nearest.`,
  empty: () => "The collection is empty. Add some photos first.",
  none_shows: (labels) => `None of your photos shows ${quoted(labels)}.`,
  no_match: () => "No other photo matches all of these changes and filters.",
  paper_limit: () => "The paper's method ranks only the nearest photos, so the list ends early.",
};
const WHY_NOTHING = ["empty", "none_shows", "no_match"];

function worded({ warnings, notices }, params) {
  return notices
    .map((notice, index) => ({
      ...notice,
      text: WORDS[notice.code]?.(notice.labels) ?? warnings[index],
    }))
    .filter(
      // To lack a label is the point of removing it.
      ({ code, labels }) =>
        code !== "not_shown" || labels.some((label) => !params.getAll("remove").includes(label)),
    );
}

/** The service takes a removed group, beside a label of it, for a swap within that group. */
function ownConflicts(params, { parents }) {
  return editsIn(params)
    .gained.filter((label) => params.getAll("remove").includes(parents.get(label)))
    .map((label) => WORDS.conflict([label, parents.get(label)]));
}

export function searchNotices(answer, params, model) {
  const texts = worded(answer, params)
    .filter(({ code }) => answer.hits.length > 0 || !WHY_NOTHING.includes(code))
    .map(({ text }) => text);
  return [...new Set([...ownConflicts(params, model), ...texts])].map((text) =>
    el("p", { class: "notice", role: "status" }, text),
  );
}

export function nothingFound(answer, params) {
  const notices = worded(answer, params);
  const loosened = link("search", changed(params, { strict: false }));
  return emptyState(
    "search",
    "Nothing found",
    notices.filter(({ code }) => WHY_NOTHING.includes(code)).map(({ text }) => el("p", {}, text)),
    notices.some((notice) => notice.strict_hint) &&
      el("a", { class: "button", href: loosened }, "Show the nearest photos anyway"),
  );
}
