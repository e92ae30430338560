// Tab stops at one photo of a grid, and at its buttons. The arrow keys move within the grid.

export function moveByArrows(container) {
  let stop = null;
  let tiles = [];

  function stopAt(tile) {
    for (const control of controlsOf(stop)) control.tabIndex = -1;
    stop = tile;
    for (const control of controlsOf(stop)) control.tabIndex = 0;
  }

  container.addEventListener("focusin", ({ target }) => {
    stopAt(target.closest(".cell")?.firstChild ?? stop);
  });
  container.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = tiles.indexOf(stop);
    const isBack = ["ArrowLeft", "ArrowUp"].includes(event.key);
    const ahead = isBack ? tiles.slice(0, index).reverse() : tiles.slice(index + 1);
    const isVertical = ["ArrowUp", "ArrowDown"].includes(event.key);
    (isVertical ? inNextRow(stop, ahead) : ahead[0])?.focus();
  });

  /** To be called when tiles have come or gone. If the stop has gone, its nearest neighbour is it. */
  function keepReachable() {
    const place = tiles.indexOf(stop);
    const nearest = [...tiles.slice(place), ...tiles.slice(0, place).reverse()];
    tiles = [...container.querySelectorAll(".tile")];
    stopAt(nearest.find((tile) => container.contains(tile)) ?? tiles[0]);
  }
  return { keepReachable };
}

function controlsOf(tile) {
  return tile?.parentElement.querySelectorAll("a, button") ?? [];
}

function inNextRow(tile, ahead) {
  const top = (each) => each.getBoundingClientRect().top;
  const middle = (each) => each.getBoundingClientRect().left + each.offsetWidth / 2;
  const distance = (each) => Math.abs(middle(each) - middle(tile));
  const first = ahead.find((each) => top(each) !== top(tile));
  const row = ahead.filter((each) => first && top(each) === top(first));
  return row.sort((a, b) => distance(a) - distance(b))[0];
}
