// For two classes: from which probability the rarer is answered, chosen by what that does.

import { el, field, fill } from "../ui/dom.js";
import { grouped, percent } from "../ui/text.js";
import { rememberedStep, rememberStep } from "./remembered.js";

const USUAL = 0.5;

/** `change` gets the parameters of a prediction. Null where the card has no thresholds. */
export function thresholdChoice({ name: model, validation }, change, follow) {
  const steps = validation?.thresholds;
  if (!steps?.length) return null;
  const { positive } = steps[0];
  const [name, effect] = [el("span"), el("p", { class: "muted", role: "status" })];
  const remembered = rememberedStep(model, steps);
  const slider = el("input", {
    type: "range",
    min: 0,
    max: steps.length - 1,
    value: remembered < 0 ? steps.findIndex((step) => step.threshold === USUAL) : remembered,
    oninput: show,
    onchange: () => {
      rememberStep(model, steps[slider.value]);
      apply();
    },
  });

  function apply() {
    change({ positive, threshold: steps[slider.value].threshold });
  }

  function show() {
    const { threshold, flagged, precision, recall } = steps[slider.value];
    const from = percent(threshold, threshold < 0.01 ? 1 : 0);
    slider.ariaValueText = from;
    follow(steps[slider.value], from);
    fill(name, `Answer “${positive}” from a probability of ${from}`);
    const [some, all] = [flagged, validation.row_count].map((rows) => grouped(rows));
    fill(
      effect,
      flagged
        ? `That finds ${percent(recall)} of the true “${positive}” rows. It flags ${some} of ${all} held-out rows, and ${percent(precision)} of those are right.`
        : `That flags none of the ${all} held-out rows.`,
    );
  }

  show();
  apply();
  return el("div", { class: "threshold" }, field(name, slider), effect);
}
