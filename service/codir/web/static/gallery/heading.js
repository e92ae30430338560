// Above the gallery's photos: their count, the filters, and the tools.

import { changed, goInstead, link, others } from "../address.js";
import { mayWrite } from "../collections/access.js";
import { switchOff } from "../labels/words.js";
import { filterBar, filtersIn } from "../photos/filters.js";
import { button, el, fill, isStale } from "../ui/dom.js";
import { counted } from "../ui/text.js";

export const heading = el("div", { class: "heading" });
const tally = el("h1");

/** Where the photos could not be listed, a filter that is the cause can still be cleared. */
export function drawFiltersOnly(params) {
  heading.hidden = !params.size;
  fill(heading, filterBar("photos", params));
}

export function drawHeading({ params, total, model, selecting, orders }) {
  const chosen = model.labels
    .filter(({ label }) => params.getAll("must").includes(label))
    .map(({ label, origin }) => ({ label, origin }));
  heading.hidden = !total && !filtersIn(params).size;
  tally.textContent = counted(total, "photo");
  if (heading.contains(orders) && !isStale(heading, total > 0, chosen)) return;
  fill(
    heading,
    tally,
    filterBar("photos", params),
    total > 0 &&
      el(
        "div",
        { class: "tools last" },
        mayWrite() && chosen.map((each) => labelTool(each, params)),
        orders,
        selecting.button,
      ),
  );
}

function labelTool({ label, origin }, params) {
  if (origin === "taught") {
    return el("a", { class: "button quiet", href: link("review", { label }) }, `Review ${label}`);
  }
  const rest = changed(params, { must: others(params, "must", label) });
  const onclick = async () => (await switchOff(label)) && goInstead("photos", rest);
  return origin === "vocabulary" && button({ class: "quiet", onclick }, `Switch off ${label}`);
}
