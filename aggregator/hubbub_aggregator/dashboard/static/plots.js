// The three kinds of chart that the pages draw. Callers pass plain text; it is escaped here.

import { chart, plain, shorten, wash } from "./chart.js";

const ROW_HEIGHT = 26;
const isEmoji = (text) => /^\p{RGI_Emoji}$/v.test(text);
const hover = (lines) => lines.filter(Boolean).map((line) => plain(shorten(line, 80))).join("<br>");
const known = (rows, key) => rows.some((row) => row[key] != null);

function whiskers(rows, colour) {
  // A denoised estimate can lie outside the interval of the unbiased one, so this is its own trace.
  const half = rows.map(({ low, high }) => (high - low) / 2);
  return {
    centres: rows.map(({ low }, at) => low + half[at]),
    bars: { array: half, color: colour, thickness: 1.2, width: 3 },
    trace: { mode: "markers", marker: { opacity: 0 }, hoverinfo: "skip", showlegend: false },
  };
}

function truthMarkers(colours) {
  const marker = { symbol: "diamond", size: 8, color: colours.truth, line: { color: colours.surface, width: 1 } };
  return { name: "Truth", mode: "markers", marker, hoverinfo: "skip" };
}

/**
 * One horizontal bar a row: `{label, value, low, high, truth, faint, details}`.
 * `mark` is a dashed line `{value, name}`; `most` fixes the axis, for charts shown side by side.
 */
export function rankedBars(label, rows, { name = "Estimate", mark, most, tickformat = "~%", legend = true } = {}) {
  const height = rows.length * ROW_HEIGHT + (legend ? 64 : 40);
  return chart(label, height, (colours, width) => {
    const y = rows.map((_, at) => at);
    const interval = known(rows, "low") && whiskers(rows, colours.text);
    const reach = most ?? Math.max(mark?.value ?? 0, ...rows.flatMap((row) => [row.value, row.high ?? 0, row.truth ?? 0]));
    return {
      traces: [
        { type: "bar", name, x: [null], y: [null], orientation: "h", marker: { color: colours.bar } },
        {
          type: "bar",
          orientation: "h",
          showlegend: false,
          x: rows.map((row) => row.value),
          y,
          marker: { color: rows.map((row) => (row.faint ? colours.faint : colours.bar)) },
          hovertext: rows.map((row) => hover([row.label, ...(row.details ?? [])])),
          hoverinfo: "text",
        },
        interval && { ...interval.trace, x: interval.centres, y, error_x: interval.bars },
        known(rows, "truth") && { ...truthMarkers(colours), x: rows.map((row) => row.truth), y },
        mark && {
          name: mark.name,
          mode: "lines",
          x: [mark.value, mark.value],
          y: [-1, rows.length],
          line: { color: colours.bad, dash: "dot", width: 1.5 },
          hoverinfo: "skip",
        },
      ],
      barmode: "overlay",
      bargap: 0.3,
      hovermode: "y",
      showlegend: legend,
      xaxis: { tickformat, range: [0, reach * 1.04], nticks: Math.ceil(width / 90), tickangle: 0 },
      yaxis: {
        range: [rows.length - 0.5, -0.5],
        tickvals: y,
        ticktext: rows.map((row) => plain(shorten(row.label, Math.min(40, Math.floor(width / 18))))),
        tickfont: { size: rows.every((row) => isEmoji(row.label)) ? 17 : 13, color: colours.text },
        showgrid: false,
        showspikes: false,
      },
    };
  });
}

/** Upright bars: `{x, width, value, low, high, truth, details}`. */
export function uprightBars(label, rows, { height = 300, xaxis, yaxis } = {}) {
  return chart(label, height, (colours) => {
    const x = rows.map((row) => row.x);
    const interval = known(rows, "low") && whiskers(rows, colours.text);
    return {
      traces: [
        {
          type: "bar",
          name: "Estimate",
          x,
          y: rows.map((row) => row.value),
          width: known(rows, "width") ? rows.map((row) => row.width * 0.9) : undefined,
          marker: { color: colours.bar },
          hovertext: rows.map((row) => hover(row.details)),
          hoverinfo: "text",
        },
        interval && { ...interval.trace, x, y: interval.centres, error_y: { ...interval.bars, width: 0 } },
        known(rows, "truth") && { ...truthMarkers(colours), x, y: rows.map((row) => row.truth) },
      ],
      showlegend: known(rows, "truth"),
      xaxis: { showgrid: false, ...xaxis, title: xaxis?.title && plain(xaxis.title) },
      yaxis: { rangemode: "nonnegative", ...yaxis },
    };
  });
}

/**
 * Lines: `{name, x, y, low, high, truth, dash, mode, colour}`; `low` and `high` shade a band.
 * `upright` draws a dotted line at that x.
 */
export function lines(label, series, { height = 300, xaxis, yaxis, format, upright } = {}) {
  return chart(label, height, (colours, width) => {
    const traces = series.flatMap(({ name, x, y, low, high, truth, dash, mode, colour }, index) => {
      const color = colours[colour] ?? colours.series(index);
      const quiet = { legendgroup: `${index}`, showlegend: false, hoverinfo: "skip" };
      const edge = { ...quiet, x, mode: "lines", line: { width: 0 } };
      return [
        low && { ...edge, y: low },
        low && { ...edge, y: high, fill: "tonexty", fillcolor: wash(color) },
        {
          name: plain(shorten(name, 28)),
          legendgroup: quiet.legendgroup,
          x,
          y,
          mode: mode ?? (x.length <= 14 && !dash ? "lines+markers" : "lines"),
          line: { color, width: dash ? 1.5 : 2.2, dash },
          marker: { color, size: 6 },
          hovertext: y.map((value) => hover([`${name}: ${format(value)}`])),
          hoverinfo: "x+text",
        },
        truth && { ...quiet, x, y: truth, mode: "markers", marker: { symbol: "diamond-open", size: 9, color } },
      ];
    });
    const line = { color: colours.muted, dash: "dot", width: 1 };
    return {
      traces,
      shapes: upright == null ? [] : [{ type: "line", x0: upright, x1: upright, yref: "paper", y0: 0, y1: 1, line }],
      showlegend: series.length > 1,
      hovermode: "x unified",
      xaxis: { showgrid: false, nticks: Math.ceil(width / 90), spikethickness: -2, spikecolor: colours.faint, ...xaxis },
      yaxis,
    };
  });
}

/** Ticks on whole days, which plotly would otherwise split into hours when there are few. */
export function dayAxis(days) {
  const step = Math.ceil(days.length / 6);
  return { type: "date", tickformat: "%b %-d", tickangle: 0, tickvals: days.filter((_, at) => at % step === 0) };
}

export const logAxis = (title, tickformat = "~s") => ({ type: "log", dtick: 1, title, tickformat, hoverformat: ",.3~r" });
