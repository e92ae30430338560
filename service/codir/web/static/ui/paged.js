import { button, el, fill } from "./dom.js";
import { failure, working } from "./notices.js";

/** A list that grows by a button. `load(cursor)` resolves to `{ rows, next }`. */
export function pagedList(load, attributes = {}) {
  const list = el("ul", attributes);
  const end = el("div", { class: "list-end" });

  async function more(cursor) {
    fill(end, working("Loading…"));
    try {
      const { rows, next } = await load(cursor);
      list.append(...rows);
      fill(end, next && button({ onclick: () => more(next) }, "Show more"));
    } catch (error) {
      fill(
        end,
        failure(error, () => more(cursor)),
      );
    }
  }
  more(null);
  return [list, end];
}
