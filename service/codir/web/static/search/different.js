// The box beside a photo that takes what should be different in the photos to find.

import { el, icon } from "../ui/dom.js";
import { subjectOf } from "./swap.js";

/** Returns the form's `element` and its `input`. `onSubmit` gets the words, or null for none. */
export function differenceBox(tags, model, onSubmit) {
  const input = el("input", {
    type: "search",
    placeholder: suggestion(subjectOf(tags, model), model),
    enterkeyhint: "search",
    autocomplete: "off",
    autocapitalize: "none",
  });
  function onsubmit(event) {
    event.preventDefault();
    // A keyboard on the screen would cover the hits.
    if (matchMedia("(hover: none)").matches) event.submitter.focus();
    onSubmit(input.value.trim() || null);
  }
  const element = el(
    "form",
    { class: "different", onsubmit },
    el("label", { class: "field" }, "What should be different?", input),
    el("button", { class: "primary square", "aria-label": "Find it" }, icon("search")),
  );
  return { element, input };
}

/** Returns examples of what to type that suit the photo, and that the model understands. */
function suggestion(subject, { hasText }) {
  const examples = [hasText && "in snow", subject ? `without the ${subject}` : "with a person"];
  return `${examples.filter(Boolean).join(", ")}…`;
}
