// The numbers of the top grounds. One that would hide another stands aside, with a line to its cell.
"use strict";

const BADGE_PIXELS = 17;

// In pixels from the frame's corner. The best ground chooses first.
function placeBadges(spots, width, height) {
  const placed = [],
    radius = BADGE_PIXELS / 2;
  const apart = (a, b, gap) => Math.hypot(a.x - b.x, a.y - b.y) >= gap;
  for (const spot of spots) {
    const isFree = (place) =>
      Math.min(place.x, place.y, width - place.x, height - place.y) >= radius &&
      placed.every((other) => apart(place, other, BADGE_PIXELS + 0.5)) &&
      spots.every((other) => (other === spot && place === spot) || apart(place, other, radius + 4));
    const around = Array.from({ length: 16 * 20 }, (_, index) => {
      const [reach, angle] = [BADGE_PIXELS + 5 * Math.floor(index / 16), (Math.PI * (index + 4)) / 8];
      return { x: spot.x + reach * Math.cos(angle), y: spot.y + reach * Math.sin(angle) };
    });
    placed.push([spot, ...around].find(isFree) ?? spot);
  }
  return placed;
}

// Returns each badge's cell and position.
function drawBadges(plot, { west, south, east, north }, best) {
  const [across, up] = [plot.frame_width / (east - west), plot.frame_height / (north - south)];
  const spots = best.map((cell) => ({ x: (cell.x - west) * across, y: (cell.y - south) * up }));
  const badges = placeBadges(spots, plot.frame_width, plot.frame_height).map((place, index) => ({
    cell: best[index],
    x: west + place.x / across,
    y: south + place.y / up,
  }));
  const [x0, y0, x, y] = [best, badges].flatMap((all) => ["x", "y"].map((axis) => all.map((each) => each[axis])));
  const ink = colour("ink");
  plot.segment({ x0, y0, x1: x, y1: y, line_color: ink });
  plot.scatter({ x: x0, y: y0, size: 4, fill_color: ink, line_color: "white" });
  plot.scatter({ x, y, size: BADGE_PIXELS, fill_color: "white", line_color: ink });
  plot.text({
    x,
    y,
    text: best.map((cell) => `${cell.rank}`),
    text_color: ink,
    text_font_style: "bold",
    text_font_size: "11px",
    text_align: "center",
    text_baseline: "middle",
  });
  return badges;
}
