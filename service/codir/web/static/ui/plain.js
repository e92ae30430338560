// The service's messages, which are written for programmers, in words for someone at the page.
// tests/web/test_messages.py puts every message of the service through here, and fails on a
// pattern that no longer matches any.

export const REWORDED = [
  [
    /^No image has the id .*, so nothing was marked\./s,
    "A photo is no longer in the collection, so nothing was marked.",
  ],
  [
    /^No image has the id .*/s,
    "That photo is no longer in the collection. It may be in the trash.",
  ],
  [
    /^The model has no label '(.*)'\. The nearest are: (.*?)\. GET .*/s,
    "There is no label “$1”. The nearest are: $2.",
  ],
  [
    /^The word '(.*)' is switched off .*/s,
    "The word “$1” is switched off. You can switch it on again under Labels.",
  ],
  [
    /^'(.*)' is both \w+ and removed\..*/s,
    "You ask both for and against “$1”. Take one of the two back.",
  ],
  [
    /^'(.*)' is not a label, so it went through the text side\. Did you mean '(.*)'\?/s,
    "You wrote “$1”. Did you mean “$2”?",
  ],
  [
    /^This model has no text side.*/s,
    "That needs the accurate model, which takes any words. An administrator can move to it under Labels.",
  ],
  [
    /^(.*) needs each photo's look.*/s,
    "$1 needs a newer model. An administrator can move to one under Labels.",
  ],
  [/^Free text needs the text tower\./, "The part of the model that reads words is not ready."],
  [
    /^This service does not hand out original files here\..*/s,
    "Only the preview is shown, since this service is not set up to hand out originals.",
  ],
  [/\b([Tt]he) (file of the )?image [\w.-]+ (?=is|was)/, "$1 $2photo "],
  [/^No image has the metadata key '(.*)'\./s, "No photo has a field “$1”."],
  [
    /^Cannot read the filter '(.*)'\. Write .*/s,
    "Cannot read the filter “$1”. Write it like album:trips or rating>=4.",
  ],
  [
    /, since a newer image has its id .*/s,
    ": it was added again, or another photo has taken its place.",
  ],
  [
    /needs a column `id` or `path`, to say which image/,
    "needs a column “id” or “path”, to say which photo",
  ],
  [/^This key opens only '(.*?)', .*/s, "This key opens only the collection “$1”."],
  [/ gives no heat maps, and so knows no boxes\..*/s, " cannot search by a box."],
  [/by the name `(.*?)`/, "by the name “$1”"],
  [/^The filter `\w+` is blank/, "A filter is blank"],
  [/^`time` needs/, "Testing on the latest rows needs"],
  [/ as `target`/, ""],
  [/ with `(ignore|sheet)`/g, ""],
  [/Name it with `encoding`/, "Choose its encoding"],
  [/name another `encoding`/, "choose another encoding"],
  [/A lower `threshold`/, "A lower threshold"],
  [/name it in `types`/, "choose its type"],
  [/name it in `keep_label`/, "name it under More options"],
  [/use `task=(regression|classification)`/, "choose the kind of answer under More options"],
];

const ROUTE = /\b(GET|POST|PUT|PATCH|DELETE) \/|\/docs lists/;
const PARAMETER = /`[\w.-]+([=:][^`]*)?`|\b(strict|method|literal|order)=\w/;
const USERS_TEXT = /(?<!\w)(['"]).*?\1(?!\w)|“.*?”/g;
const NOT_UNDERSTOOD =
  "The service cannot use what was asked for. Go back, or start again from Photos.";

/**
 * Returns `message` without routes, parameters and backticks. A sentence that still names a route
 * or a parameter once it is reworded is left out, and if that is the cause, so is all the rest.
 */
export function plain(message) {
  const reworded = REWORDED.reduce(
    (text, [pattern, words]) => text.replace(pattern, words),
    message,
  );
  const sentences = reworded.split(/(?<=[.?])\s+(?=[A-Z`/])/);
  if (isForPrograms(sentences[0])) return NOT_UNDERSTOOD;
  return sentences
    .filter((sentence) => !isForPrograms(sentence))
    .join(" ")
    .replace(/`([^`]* [^`]*)`/g, "“$1”");
}

function isForPrograms(sentence) {
  const own = sentence.replace(USERS_TEXT, "");
  return ROUTE.test(own) || PARAMETER.test(own);
}
