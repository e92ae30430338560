import { storageKey } from "../collections/storage.js";
import { el, icon, iconButton } from "./dom.js";
import { plain } from "./plain.js";

export function warnings(messages) {
  return messages.map((message) => el("p", { class: "notice" }, plain(message)));
}

/** The service's own message. Where it says that the trouble will pass, `retry` runs by itself. */
export function failure(error, retry) {
  const passing = retry && error.retryAfter;
  const notice = el(
    "p",
    { class: passing ? "notice" : "notice error", role: "alert" },
    plain(error.message),
    passing ? " Trying again…" : null,
  );
  if (passing) setTimeout(() => notice.checkVisibility() && retry(), error.retryAfter * 1000);
  return notice;
}

/** A banner that, once closed, stays away for as long as `storage` holds its `news` under `key`. */
export function dismissible(kind, body, { storage, key, news }) {
  if (storage.getItem(storageKey(key)) === news) return null;
  const dismiss = () => {
    storage.setItem(storageKey(key), news);
    banner.remove();
  };
  const banner = el("div", { class: kind }, body, iconButton("close", "Dismiss", dismiss));
  return banner;
}

export function working(text) {
  return el("p", { class: "working", role: "status" }, text);
}

export function emptyState(picture, title, ...body) {
  return el("div", { class: "empty" }, icon(picture), el("h2", {}, title), body);
}
