// The search's `context`. Until the user moves it, the slider shows what the service chose.

import { changed, current, go, goInstead } from "../address.js";
import { button, el } from "../ui/dom.js";

export function contextSlider(model) {
  let slidTo = null; // the address after the last move
  const input = el("input", {
    id: "context",
    type: "range",
    min: 0,
    max: 1,
    step: 0.05,
    value: model.context,
    onchange() {
      // Moves in a row make one entry in the history.
      const move = location.hash === slidTo ? goInstead : go;
      move("search", changed(current().params, { context: input.value }));
      slidTo = location.hash;
    },
  });
  const toggle = () => {
    const { params } = current();
    go("search", changed(params, { context: params.has("context") ? null : input.value }));
  };
  const automatic = button(
    { class: "quiet", title: "Let codir choose for each photo", onclick: toggle },
    "Automatic",
  );
  const element = el(
    "div",
    { class: "field" },
    el("div", { class: "ends" }, el("label", { for: input.id }, "What counts"), automatic),
    input,
    el(
      "small",
      { class: "ends", "aria-hidden": "true" },
      el("span", {}, "The things in it"),
      el("span", {}, model.hasLook ? "The whole picture" : "Mostly the scene"),
    ),
  );

  function update(params) {
    automatic.ariaPressed = String(!params.has("context"));
    if (params.has("context")) input.value = params.get("context");
  }

  function showChosen(context) {
    if (automatic.ariaPressed === "true") input.value = context;
  }
  return { element, update, showChosen };
}
