// Shows one fishery and one lead at a time. Without scripts the page shows the tables of all of them.
"use strict";

// The reader's period and measure hold for every fishery. The history keeps them over a reload, but not for a new visit.
const choice = history.state ?? {};

// Returns the function that draws the section as the reader chose.
function prepare(section) {
  const part = (selector) => section.querySelector(selector),
    form = part(".controls");
  if (!form) return () => {};
  const data = JSON.parse(part("script").textContent);
  const cellsByLead = Object.fromEntries(Object.keys(data.map.layers).map((lead) => [lead, cellsOf(data, lead)]));
  const measures = measuresOf(data, Object.values(cellsByLead).flat());
  const chooseOn = chooser(section, data);
  let newest;

  async function draw() {
    const period = leadFor(data, choice.day),
      { lead } = period;
    const name = [...form.elements.measure].some(({ value }) => value === choice.measure) ? choice.measure : "cpue";
    const zoom = part(".enlarge").getAttribute("aria-pressed") === "true" ? 3 : 1;
    form.querySelector(`[name=lead][value="${lead}"]`).checked = true;
    form.elements.measure.value = name;
    for (const block of section.querySelectorAll("[data-lead]")) block.hidden = +block.dataset.lead !== lead;
    warnOfAge(section, data, period);
    const cells = cellsByLead[lead] ?? [];
    const map = (newest = drawMap(data, cells, lead, name, measures[name], part(".map-window").offsetWidth, zoom));
    showScale(part(".scale"), measures[name], !name.startsWith("p_"));
    // Holding the height keeps the page from jumping while the plots are replaced.
    section.style.minHeight = `${section.offsetHeight}px`;
    section.setAttribute("aria-busy", true);
    await Promise.all([
      showIn(part(".map"), map.plot),
      showIn(part(".outcomes"), outcomesChart(data.outcomes[lead])),
      showIn(part(".skill"), skillChart(data.skill, lead)),
    ]);
    if (map !== newest) return;
    chooseOn({ ...map, cells, lead });
    section.style.minHeight = "";
    section.setAttribute("aria-busy", false);
  }

  form.addEventListener("change", ({ target }) => {
    if (target.name === "measure") choice.measure = target.value;
    else choice.day = data.leads.find(({ lead }) => lead === +target.value).target_start;
    history.replaceState(choice, "");
    draw();
  });
  part(".enlarge").addEventListener("click", ({ target }) => {
    target.setAttribute("aria-pressed", target.getAttribute("aria-pressed") !== "true");
    draw();
  });
  return draw;
}

const sections = [...document.querySelectorAll(".fishery")],
  drawers = new Map();
let drawnWidth, drawnDay;

function showFishery() {
  const shown =
    sections.find((section) => `#${section.id}` === location.hash) ??
    sections.find((section) => section.querySelector(".controls"));
  for (const section of sections) section.hidden = section !== shown;
  for (const link of document.querySelectorAll("nav a"))
    link.setAttribute("aria-current", link.hash === `#${shown.id}`);
  if (!drawers.has(shown)) drawers.set(shown, prepare(shown));
  history.replaceState(choice, "");
  [drawnWidth, drawnDay] = [innerWidth, today()];
  drawers.get(shown)();
}

addEventListener("hashchange", showFishery);
// Phones also report a resize whenever their address bar slides away.
addEventListener("resize", () => setTimeout(() => innerWidth !== drawnWidth && showFishery(), 150));
// A phone keeps a tab for months without loading it again.
addEventListener("visibilitychange", () => today() !== drawnDay && showFishery());
showFishery();
