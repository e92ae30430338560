// The menu by which a list of photos is sorted.

import { select } from "../ui/dom.js";

const ORDERS = {
  score: "Best first",
  "-taken_at": "Newest first",
  taken_at: "Oldest first",
  "-added": "Last added",
};

/** Returns a menu of the `orders`, which are named as the service names them. */
export function orderMenu(orders, chosen, change) {
  const attributes = { class: "quiet", "aria-label": "Order", "data-key": "order" };
  return select(orders.map((order) => [order, ORDERS[order]]), chosen, change, attributes);
}
