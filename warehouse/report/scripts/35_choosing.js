// The chosen cell: by pointer, finger or keyboard, on the map or in the table.
"use strict";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

// Returns the function to call with each map that has been drawn.
function chooser(section, data) {
  const pane = section.querySelector(".map-window"),
    rows = section.querySelectorAll("[data-rank]"),
    side = data.map.grid.cell_degrees;
  let map, shown, picked;

  const cellAt = ({ x, y }) =>
    map.cells.find((cell) => Math.abs(cell.x - x) <= side / 2 && Math.abs(cell.y - y) <= side / 2);

  // The axes lie left and below, so the frame is measured from the plot's top right corner.
  function pixelOf({ x, y }) {
    const { west, south, east, north } = data.map.frame,
      { right, top } = pane.querySelector(".map").firstElementChild.getBoundingClientRect();
    return [
      right - BORDER_PIXELS - (map.plot.frame_width * (east - x)) / (east - west),
      top + BORDER_PIXELS + (map.plot.frame_height * (north - y)) / (north - south),
    ];
  }

  function cellUnder({ clientX, clientY }) {
    const [[x0, y0], [x1, y1]] = [0, 1].map((degrees) => pixelOf({ x: degrees, y: degrees }));
    const isUnder = ([x, y]) => Math.hypot(x - clientX, y - clientY) <= BADGE_PIXELS / 2;
    return (
      map.badges.find((badge) => isUnder(pixelOf(badge)))?.cell ??
      cellAt({ x: (clientX - x0) / (x1 - x0), y: (clientY - y0) / (y1 - y0) })
    );
  }

  function show(cell) {
    map.frame((shown = cell));
    describe(section.querySelector(".readout"), cell, map.lead, data);
    for (const row of rows) row.classList.toggle("chosen", +row.dataset.rank === cell?.rank);
  }

  // An enlarged map scrolls within its pane.
  function centre() {
    if (!shown) return;
    const [x, y] = pixelOf(shown),
      box = pane.getBoundingClientRect();
    pane.scrollBy(x - box.x - box.width / 2, y - box.y - box.height / 2);
  }

  function pick(cell) {
    if (cell && cell !== shown) show((picked = cell));
  }

  // A finger that moves is scrolling, so only its taps count.
  function listen(target, events, action) {
    for (const name of events) {
      target.addEventListener(name, (event) => {
        if (map && (name !== "pointermove" || event.pointerType === "mouse")) action(event);
      });
    }
  }

  listen(pane, ["pointermove", "click"], (event) => pick(cellUnder(event)));
  listen(pane, ["keydown"], (event) => {
    if (!shown || !ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    pick(nextCell(map.cells, shown, ARROWS[event.key]));
    centre();
  });
  for (const row of rows) {
    listen(row, ["pointermove", "click", "focus"], () => {
      pick(map.cells.find((cell) => cell.rank === +row.dataset.rank));
      centre();
    });
  }
  return (drawn) => {
    map = drawn;
    show((picked && cellAt(picked)) ?? map.cells.find((cell) => cell.rank === 1) ?? map.cells[0]);
    centre();
  };
}
