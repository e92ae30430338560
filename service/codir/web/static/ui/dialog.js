import { button, el } from "./dom.js";

/** Shows a modal form. Resolves to whether it was accepted. */
export function dialog(title, body, { accept = "OK", cancel = "Cancel", danger = false } = {}) {
  const box = el(
    "dialog",
    { "aria-label": title },
    el(
      "form",
      { method: "dialog" },
      el("h2", {}, title),
      body,
      el(
        "footer",
        {},
        cancel && button({ onclick: () => box.close() }, cancel),
        accept && el("button", { class: danger ? "danger" : "primary", value: "accept" }, accept),
      ),
    ),
  );
  document.body.append(box);
  box.showModal();
  // After Back, it would ask about something that is no longer on show.
  addEventListener("hashchange", () => box.close(), { once: true });
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue === "accept");
    };
  });
}
