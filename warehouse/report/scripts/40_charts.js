// The track record.
"use strict";

function chart(options) {
  const plot = plainPlot({ height: 220, sizing_mode: "stretch_width", ...options });
  plot.xgrid.grid_line_color = null;
  return plot;
}

function outcomesChart(record) {
  if (!record) return null;
  const highest = Math.max(...record.top_forecast, ...record.top_caught, ...record.all_caught) || 1;
  const x = record.target,
    month = 30 * 86_400_000;
  const x_range = [Math.min(x[0] - month, x.at(-1) - 6 * month), x.at(-1) + month];
  const plot = chart({ x_axis_type: "datetime", x_range, y_range: [0, 1.08 * highest] });
  plot.xaxes[0].formatter.setv({ days: "%d %b", months: "%b %Y", context: null });
  plot.xaxes[0].ticker.desired_num_ticks = 4;
  for (const [name, shade] of Object.entries({
    all_caught: "average",
    top_forecast: "forecast",
    top_caught: "caught",
  })) {
    const line_dash = shade === "average" ? "dotted" : "solid";
    const y = record[name].map((value) => value ?? NaN);
    plot.line({ x, y, line_color: colour(shade), line_width: 2, line_dash });
    plot.scatter({ x, y, color: colour(shade), size: 4 });
  }
  return plot;
}

function skillChart(skill, shownLead) {
  const rows = skill.filter((row) => row.skill !== null);
  if (!rows.length) return null;
  const leads = [...new Set(rows.map((row) => row.lead))],
    kinds = [...new Set(rows.map((row) => row.kind))];
  const ends = [0, 0.05, ...rows.flatMap((row) => [row.skill, row.skill_low, row.skill_high])].map((end) => 100 * end);
  const [least, most] = [Math.min(...ends), Math.max(...ends)],
    margin = 0.08 * (most - least);
  const plot = chart({ x_range: [leads[0] - 0.5, leads.at(-1) + 0.5], y_range: [least - margin, most + margin] });
  plot.xaxes[0].ticker.setv({ min_interval: 1, desired_num_ticks: 8 });
  plot.vstrip({ x0: [shownLead - 0.5], x1: [shownLead + 0.5], color: colour("sea"), level: "image" });
  plot.hspan([0], { line_color: colour("ink") });
  for (const [place, kind] of kinds.entries()) {
    const own = rows.filter((row) => row.kind === kind),
      color = colour(kind === "live" ? "caught" : "forecast");
    const x = own.map((row) => row.lead + 0.24 * (place - (kinds.length - 1) / 2));
    const percent = (name) => own.map((row) => 100 * (row[name] ?? NaN));
    plot.segment({
      x0: x,
      x1: x,
      y0: percent("skill_low"),
      y1: percent("skill_high"),
      line_color: color,
      line_width: 2,
    });
    plot.scatter({ x, y: percent("skill"), color, size: 9, marker: kind === "live" ? "square" : "circle" });
  }
  return plot;
}
