// What the map and the charts share.
"use strict";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function figure(value, decimals, signDisplay = "auto") {
  if (value === null) return "–";
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en", { ...digits, signDisplay }).replace("-", "−");
}

// Plots have no pan or zoom tools, which would keep a finger from scrolling the page.
function plainPlot(options) {
  const plot = Bokeh.Plotting.figure({ tools: [], toolbar_location: null, outline_line_color: null, ...options });
  for (const axis of [...plot.xaxes, ...plot.yaxes]) {
    axis.setv({
      axis_line_color: null,
      major_tick_line_color: null,
      minor_tick_line_color: null,
      major_tick_out: 0,
      major_label_text_color: colour("soft"),
      major_label_text_font: "system-ui, Arial, sans-serif",
    });
  }
  return plot;
}

const views = new WeakMap();

// A plot has the screen's width and cannot be redrawn in time for the printer, so paper gets a picture of it.
function stillOf(view) {
  const still = view.export("png").canvas;
  still.removeAttribute("style");
  still.className = "still";
  return still;
}

// Replaces whatever plot the holder shows; `plot` may be null.
function showIn(holder, plot) {
  views.set(
    holder,
    Promise.resolve(views.get(holder)).then(async (old) => {
      old?.model.document.clear();
      holder.replaceChildren();
      if (!plot) return null;
      const view = await Bokeh.Plotting.show(plot, holder);
      await view.ready;
      holder.append(stillOf(view));
      return view;
    }),
  );
  return views.get(holder);
}
