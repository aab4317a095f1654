// Shows one fishery and one lead at a time. Without scripts the page shows the tables of all of them.
"use strict";

// Returns the function that draws the section as its controls say.
function prepare(section) {
  const part = (selector) => section.querySelector(selector),
    form = part(".controls");
  if (!form) return () => {};
  const data = JSON.parse(part("script").textContent),
    side = data.map.grid.cell_degrees;
  const cellsByLead = Object.fromEntries(Object.keys(data.map.layers).map((lead) => [lead, cellsOf(data, lead)]));
  const measures = measuresOf(data, Object.values(cellsByLead).flat());
  let cells, map, pointed;

  function point(cell) {
    map.frame(cell);
    describe(part(".readout"), cell, data);
  }

  const cellAt = ({ x, y }) =>
    cells.find((cell) => Math.abs(cell.x - x) <= side / 2 && Math.abs(cell.y - y) <= side / 2);

  function choose(cell) {
    if (cell && cell !== pointed) point((pointed = cell));
  }

  async function draw() {
    const lead = form.elements.lead.value,
      name = form.elements.measure.value;
    const zoom = part(".enlarge").getAttribute("aria-pressed") === "true" ? 3 : 1;
    for (const block of section.querySelectorAll("[data-lead]")) block.hidden = block.dataset.lead !== lead;
    cells = cellsByLead[lead] ?? [];
    map = drawMap(data, cells, name, measures[name], part(".map-window").offsetWidth, zoom);
    for (const event of ["mousemove", "tap"]) {
      map.plot.js_event_callbacks[event] = [{ execute: (position) => choose(cellAt(position)) }];
    }
    point((pointed && cellAt(pointed)) ?? cells.find((cell) => cell.rank === 1) ?? cells[0]);
    showScale(part(".scale"), measures[name], !name.startsWith("p_"));
    // Holding the height keeps the page from jumping while the plots are replaced.
    section.style.minHeight = `${section.offsetHeight}px`;
    section.setAttribute("aria-busy", true);
    await Promise.all([
      showIn(part(".map"), map.plot),
      showIn(part(".outcomes"), outcomesChart(data.outcomes[lead])),
      showIn(part(".skill"), skillChart(data.skill, +lead)),
    ]);
    section.style.minHeight = "";
    section.setAttribute("aria-busy", false);
  }

  form.addEventListener("change", draw);
  part(".enlarge").addEventListener("click", ({ target }) => {
    target.setAttribute("aria-pressed", target.getAttribute("aria-pressed") !== "true");
    draw();
  });
  for (const row of section.querySelectorAll("[data-rank]")) {
    for (const event of ["pointerenter", "focus"]) {
      row.addEventListener(event, () => choose(cells.find((cell) => cell.rank === +row.dataset.rank)));
    }
  }
  return draw;
}

const sections = [...document.querySelectorAll(".fishery")],
  drawers = new Map();
let drawnWidth;

function showFishery() {
  const shown =
    sections.find((section) => `#${section.id}` === location.hash) ??
    sections.find((section) => section.querySelector(".controls"));
  for (const section of sections) section.hidden = section !== shown;
  for (const link of document.querySelectorAll("nav a"))
    link.setAttribute("aria-current", link.hash === `#${shown.id}`);
  if (!drawers.has(shown)) drawers.set(shown, prepare(shown));
  drawnWidth = innerWidth;
  drawers.get(shown)();
}

addEventListener("hashchange", showFishery);
// Phones also report a resize whenever their address bar slides away.
addEventListener("resize", () => setTimeout(() => innerWidth !== drawnWidth && showFishery(), 150));
showFishery();
