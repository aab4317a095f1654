// The map. Its longitudes run on past 180, so nothing breaks there; only the labels wrap.
"use strict";

const AXIS_PIXELS = 62,
  BORDER_PIXELS = 4,
  NARROWEST_PIXELS = 200;

function setGraticule(axis, from, to, pixels, hemispheres) {
  const step = [0.25, 0.5, 1, 2, 5, 10, 20, 30, 60].find((size) => (size * pixels) / (to - from) >= 52) ?? 90;
  const first = Math.ceil(from / step);
  const ticks = Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
  axis.ticker = new Bokeh.FixedTicker({ ticks });
  axis.major_label_overrides = new Map(ticks.map((tick) => [tick, degrees(tick, hemispheres)]));
}

function emptyMap({ west, south, east, north }, room, zoom) {
  const shape = (north - south) / ((east - west) * Math.cos(((north + south) / 2) * (Math.PI / 180)));
  const fitting = Math.min(room - AXIS_PIXELS, Math.max(0.58 * innerHeight, 360) / shape);
  const width = Math.floor(zoom * Math.max(fitting, NARROWEST_PIXELS));
  const height = Math.round(width * shape);
  const plot = plainPlot({
    x_range: [west, east],
    y_range: [south, north],
    frame_width: width,
    frame_height: height,
    background_fill_color: colour("sea"),
    min_border: BORDER_PIXELS,
  });
  setGraticule(plot.xaxes[0], west, east, width, "EW");
  setGraticule(plot.yaxes[0], south, north, 1.2 * height, "NS");
  plot.grid.grid_line_color = null;
  return plot;
}

// The fill goes over the shore, and so hides the seam in land that the data cuts at 180°.
function drawLand(plot, land) {
  const [x, y] = [land.x, land.y].map((values) => values.map((value) => value ?? NaN));
  plot.line({ x, y, line_color: colour("shore"), line_width: 1.8, line_join: "round", line_cap: "round" });
  plot.patch({ x, y, fill_color: colour("land"), line_color: colour("land"), line_width: 0.4, line_join: "round" });
}

const ringsOf = ({ type, coordinates }) => (type === "Polygon" ? coordinates : coordinates.flat());

function drawAreas(plot, areas, lead) {
  const inForce = areas.filter((area) => area.kind === "zone" || area.closed_leads.includes(lead));
  for (const kind of ["zone", "closure"]) {
    const rings = inForce.filter((area) => area.kind === kind).flatMap((area) => ringsOf(area.outline));
    const [xs, ys] = [0, 1].map((axis) => rings.map((ring) => ring.map((point) => point[axis])));
    plot.multi_line({ xs, ys, line_color: "white", line_width: 3.5, line_alpha: 0.7 });
    plot.multi_line({
      xs,
      ys,
      line_color: colour(kind),
      line_width: 1.5,
      line_dash: kind === "zone" ? "dashed" : "solid",
    });
  }
}

// Returns the plot, its badges, and a function that frames one cell on it.
function drawMap({ map, top }, cells, lead, name, { low, high, palette }, room, zoom) {
  const plot = emptyMap(map.frame, room, zoom),
    side = map.grid.cell_degrees;
  const places = (chosen) => ({ x: chosen.map((cell) => cell.x), y: chosen.map((cell) => cell.y) });
  const squares = (chosen, style) =>
    plot.rect({ ...places(chosen), width: side, height: side, line_color: null, ...style });
  const open = cells.filter((cell) => !cell.closed && cell[name] !== null);
  const shades = { field: "value", transform: new Bokeh.LinearColorMapper({ palette, low, high }) };
  const source = new Bokeh.ColumnDataSource({ data: { value: open.map((cell) => cell[name]) } });
  squares(open, { source, fill_color: shades, line_color: shades, line_width: 0.6 });
  const [rare, closed] = [open.filter((cell) => cell.rare || cell.off_season), cells.filter((cell) => cell.closed)];
  squares(rare, { fill_color: "white", fill_alpha: 0.5, hatch_pattern: "/", hatch_scale: 10, hatch_alpha: 0.25 });
  const withheld = cells.filter((cell) => cell.withheld);
  squares(withheld, { fill_color: colour("withheld"), line_color: "white", line_width: 0.4 });
  squares(closed, { fill_color: "#8e959b", hatch_pattern: "x", hatch_scale: 8, hatch_alpha: 0.5 });
  drawLand(plot, map.land);
  drawAreas(plot, map.areas, lead);
  const best = cells.filter((cell) => cell.rank && cell.rank <= top).sort((a, b) => a.rank - b.rank);
  const badges = drawBadges(plot, map.frame, best);
  const frames = [
    ["white", 4],
    [colour("ink"), 2],
  ].map(
    ([line_color, line_width]) =>
      squares([], { fill_color: null, line_color, line_width, level: "overlay" }).data_source,
  );
  const frame = (cell) => frames.forEach((source) => source.setv({ data: places(cell ? [cell] : []) }));
  return { plot, badges, frame };
}
