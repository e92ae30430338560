// Setting metadata on one photo or many.

import { send } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { dialog } from "../ui/dialog.js";
import { el, field } from "../ui/dom.js";
import { counted } from "../ui/text.js";
import { toast, toastFailure } from "../ui/toast.js";
import { listed } from "./filters.js";

export function stars(rating) {
  if (rating === -1) return "Rejected";
  return [1, 2, 3, 4, 5].includes(rating) ? "★".repeat(rating) : rating;
}

/** Given one photo's `metadata`, its keywords are edited. Otherwise they are added to. */
export async function editDetails({ count, selectors }, metadata = null) {
  const before = [metadata?.keywords ?? []].flat().join(", ");
  const keywords = el("input", { value: before, placeholder: "frost, yard" });
  const rating = el(
    "select",
    {},
    el("option", { value: "" }, "Leave as it is"),
    el("option", { value: "null" }, "None"),
    [1, 2, 3, 4, 5, -1].map((value) => el("option", { value }, stars(value))),
  );
  const key = el("input", { placeholder: "album", pattern: "[\\w\\-]{1,64}" });
  key.title = "Letters, digits, _ and -";
  const value = el("input", { placeholder: "Empty clears it" });
  value.oninput = () => (key.required = value.value !== "");
  const body = [
    field(metadata ? "Keywords" : "Add keywords", keywords),
    field("Rating", rating),
    el("div", { class: "row" }, field("Another field", key), field("Its value", value)),
    el("small", {}, "The changes stay in codir. Your files are not touched."),
  ];
  const title = count === 1 ? "Edit this photo" : `Edit ${counted(count, "photo")}`;
  if (!(await dialog(title, body, { accept: "Save" }))) return false;

  const words = listed(keywords.value);
  const set = {
    ...(rating.value && { rating: JSON.parse(rating.value) }),
    ...(key.value && { [key.value]: value.value.trim() || null }),
    ...(metadata && keywords.value !== before && { keywords: words.length ? words : null }),
  };
  const patch = {
    metadata: set,
    ...(!metadata && words.length && { append: { keywords: words } }),
  };
  try {
    let changed = 0;
    for (const selector of selectors) {
      changed += (await send("PATCH", "images", patch, selector)).changed;
    }
    toast(`${counted(changed, "photo")} changed.`);
    return true;
  } catch (error) {
    toastFailure(error);
    return false;
  } finally {
    collectionChanged();
  }
}
