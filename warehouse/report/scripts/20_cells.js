// A fishery's cells: their places, their colours, and what is said about the one under the pointer.
"use strict";

function cellsOf({ map }, lead) {
  const layer = map.layers[lead],
    { south, west, cell_degrees } = map.grid;
  return (layer?.row ?? []).map((row, index) => {
    const cell = Object.fromEntries(Object.entries(layer).map(([name, values]) => [name, values[index]]));
    for (const name of ["cpue", "cpue_p10", "cpue_p90", "normal", "catch_part", "ocean_part"]) {
      if (cell[name] !== null) cell[name] /= 10 ** map.decimals;
    }
    cell.difference = cell.normal === null ? null : cell.cpue - cell.normal;
    return { ...cell, x: west + (cell.col + 0.5) * cell_degrees, y: south + (row + 0.5) * cell_degrees };
  });
}

// The least round number that covers nearly all well-fished cells at every lead, so that leads can be compared.
function scaleEnd(cells, name, decimals) {
  const sizes = Float64Array.from(
    cells.filter((cell) => !cell.rare && !cell.withheld),
    (cell) => Math.abs(cell[name]),
  ).sort();
  const size = Math.max(sizes[Math.floor(0.98 * sizes.length)] ?? 0, 4 / 10 ** decimals);
  const tens = 10 ** Math.floor(Math.log10(size));
  return tens * [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10].find((step) => step * tens >= size * 0.999);
}

function measuresOf(data, cells) {
  const { Viridis, Plasma, PuOr } = Bokeh.Palettes;
  const [best, widest] = ["cpue", "difference"].map((name) => scaleEnd(cells, name, data.map.decimals));
  return {
    cpue: { title: `Expected CPUE, ${data.unit}`, low: 0, high: best, palette: Viridis.Viridis256 },
    p_central: { title: "Chance of a central ground, %", low: 0, high: 100, palette: Plasma.Plasma256 },
    p_catch: { title: "Chance of any catch, %", low: 0, high: 100, palette: Plasma.Plasma256 },
    difference: { title: `Difference from normal, ${data.unit}`, low: -widest, high: widest, palette: PuOr.PuOr11 },
  };
}

function showScale(holder, { title, low, high, palette }, isOpenEnded) {
  const stops = palette.map((rgba, index) => {
    const [from, to] = [index, index + 1].map((edge) => `${(100 * edge) / palette.length}%`);
    return `#${rgba.toString(16).padStart(8, "0")} ${from} ${to}`;
  });
  const ticks = [0, 1, 2, 3, 4].map((quarter) => `${+(low + ((high - low) * quarter) / 4).toPrecision(4)}`);
  if (isOpenEnded) ticks[4] = `≥${ticks[4]}`;
  if (low < 0) ticks[0] = `≤${ticks[0]}`;
  holder.querySelector(".scale-title").textContent = title;
  holder.querySelector(".ramp").style.background = `linear-gradient(to right, ${stops})`;
  holder.querySelector(".ticks").replaceChildren(...ticks.map((tick) => element("span", tick.replace("-", "−"))));
}

// The next cell in a direction: in the same row or column if there is one, else the nearest to it.
function nextCell(cells, from, [east, north]) {
  const along = (cell) => (cell.col - from.col) * east + (cell.row - from.row) * north;
  const across = (cell) => Math.abs((cell.col - from.col) * north + (cell.row - from.row) * east);
  return cells.filter((cell) => along(cell) > 0).sort((a, b) => across(a) - across(b) || along(a) - along(b))[0];
}

function degrees(value, hemispheres) {
  const within = +(((value + 540) % 360) - 180).toFixed(4),
    size = Math.abs(within);
  return `${size}°${size % 180 ? hemispheres[+(within < 0)] : ""}`;
}

function describe(holder, cell, lead, { unit, map, has_zeros }) {
  if (!cell) return holder.replaceChildren();
  const cpue = (name, sign) => figure(cell[name], map.decimals, sign);
  const closures = map.areas
    .filter((area) => area.closed_leads.includes(lead))
    .filter((area) => area.closed_cells.some(([row, col]) => row === cell.row && col === cell.col))
    .map((area) => `${area.zone} (${area.months})`);
  const standing = cell.closed ? `Closed: ${closures.join("; ")}` : cell.rank ? `Rank ${cell.rank}` : "Unranked";
  const zone = cell.zone === null ? "" : `, ${cell.zone_share}% in ${map.areas[cell.zone].zone}`;
  const fished = cell.rare ? "Rarely fished" : cell.off_season ? "Not in this season" : "Fished";
  const history = cell.times_fished ? fished : "Not fished";
  const place = ["Cell", `${degrees(cell.y, "NS")} ${degrees(cell.x, "EW")}`, standing + zone];
  const figures = [
    ["Expected", cpue("cpue"), unit],
    ["80% range", `${cpue("cpue_p10")}–${cpue("cpue_p90")}`, "at the cell's usual effort"],
    ["Central ground", cell.p_central === null ? "–" : `${cell.p_central}%`, "chance"],
    ...(has_zeros ? [["Any catch", `${cell.p_catch}%`, "chance"]] : []),
    ["Normal", cpue("normal"), `catch ${cpue("catch_part", "always")}, ocean ${cpue("ocean_part", "always")}`],
    ["History", history, `${cell.times_fished} period${cell.times_fished === 1 ? "" : "s"} in ten years`],
  ];
  const facts = [place, ...(cell.withheld ? [["Expected", "Withheld", "fewer than three vessels"]] : figures)];
  holder.replaceChildren(
    ...facts.map(([name, value, detail]) =>
      element("div", element("dt", name), element("dd", value, element("small", detail))),
    ),
  );
}
