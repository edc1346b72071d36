// The kinds of chart that the pages draw. Callers pass plain text; it is escaped here.

import { chart, legend, plain, seriesColour, shorten, widest } from "./chart.js";
import { compact, percent, shortDay } from "./format.js";

const ROW_HEIGHT = 27;
const TRUTH_KEY = { name: "Truth", colour: "truth", shape: "diamond" };
const INTERVAL_KEY = { name: "95% interval", colour: "text", shape: "whisker" };

const isEmoji = (text) => /^\p{RGI_Emoji}$/v.test(text);
const hover = (lines) =>
  lines
    .filter(Boolean)
    .map((line) => plain(shorten(line, 80)))
    .join("<br>");
const known = (rows, key) => rows.some((row) => row[key] != null);
const ticksFor = (width) => Math.max(3, Math.ceil(width / 80));
const uprightLine = (x, color, dash) => ({
  type: "line",
  x0: x,
  x1: x,
  yref: "paper",
  y0: 0,
  y1: 1,
  line: { color, dash, width: 1.5 },
});

function whiskers(rows, colour) {
  // A denoised estimate can lie outside the interval of the unbiased one, so this is its own trace.
  const half = rows.map(({ low, high }) => (high - low) / 2);
  return {
    centres: rows.map(({ low }, at) => low + half[at]),
    bars: { array: half, color: colour("text"), thickness: 1.2, width: 3 },
    trace: { mode: "none", hoverinfo: "skip" },
  };
}

function truthMarkers(colour, size = 9) {
  const marker = {
    symbol: "diamond",
    size,
    color: colour("truth"),
    line: { color: colour("surface"), width: 1 },
  };
  return { mode: "markers", marker, hoverinfo: "skip", cliponaxis: false };
}

/** One row for each label, from the top down, and the margin that they need. */
function labelledRows(labels, colour, width) {
  const shown = labels.map((label) => shorten(label, Math.min(40, Math.floor(width / 20))));
  const size = labels.every(isEmoji) ? 17 : 13;
  return {
    margin: { l: widest(shown, size) + 12 },
    yaxis: {
      range: [labels.length - 0.5, -0.5],
      tickvals: labels.map((_, at) => at),
      ticktext: shown.map(plain),
      tickfont: { size, color: colour("text") },
      showgrid: false,
      showspikes: false,
    },
  };
}

/**
 * One horizontal bar a row: `{label, value, low, high, truth, faint, details}`.
 * `floor` draws the noise floor. `most` fixes the axis, for charts that share a scale and a legend.
 */
export function rankedBars(label, rows, { floor, most } = {}) {
  const alone = most == null;
  const plot = chart(label, rows.length * ROW_HEIGHT + 36, (colour, width) => {
    const y = rows.map((_, at) => at);
    const interval = known(rows, "low") && whiskers(rows, colour);
    const end = 1.03 * (most ?? Math.max(floor ?? 0, reachOf(rows)));
    const { margin, yaxis } = labelledRows(
      rows.map((row) => row.label),
      colour,
      width,
    );
    const figures = alone && {
      mode: "text",
      textposition: "middle right",
      cliponaxis: false,
      hoverinfo: "skip",
    };
    return {
      traces: [
        {
          type: "bar",
          orientation: "h",
          x: rows.map((row) => row.value),
          y,
          marker: { color: rows.map((row) => colour(row.faint ? "faint" : "bar")) },
          hovertext: rows.map((row) => hover([row.label, ...row.details])),
          hoverinfo: "text",
        },
        interval && { ...interval.trace, x: interval.centres, y, error_x: interval.bars },
        known(rows, "truth") && { ...truthMarkers(colour), x: rows.map((row) => row.truth), y },
        figures && {
          ...figures,
          x: y.map(() => end),
          y,
          text: rows.map((row) => percent(row.value)),
        },
      ],
      shapes: floor ? [uprightLine(floor, colour("bad"), "dot")] : [],
      bargap: 0.3,
      hovermode: "y",
      xaxis: { tickformat: "~%", range: [0, end], nticks: ticksFor(width) },
      yaxis,
      margin: { ...margin, r: alone ? 58 : 12 },
    };
  });
  return [alone && barLegend(rows, floor), plot];
}

export const reachOf = (rows) =>
  Math.max(...rows.flatMap((row) => [row.value, row.high ?? 0, row.truth ?? 0]));

export function barLegend(rows, floor) {
  return legend(
    { name: "Estimate", colour: "bar", shape: "block" },
    rows.some((row) => row.faint) && { name: "Could be noise", colour: "faint", shape: "block" },
    known(rows, "low") && INTERVAL_KEY,
    floor && { name: "Noise floor", colour: "bad", shape: "dot" },
    known(rows, "truth") && TRUTH_KEY,
  );
}

/** Upright bars: `{x, width, value, low, high, truth, details}`. */
export function uprightBars(label, rows, { height = 300, xaxis, yaxis }) {
  const plot = chart(label, height, (colour, width) => {
    const x = rows.map((row) => row.x);
    const interval = known(rows, "low") && whiskers(rows, colour);
    return {
      traces: [
        {
          type: "bar",
          x,
          y: rows.map((row) => row.value),
          width: known(rows, "width") ? rows.map((row) => row.width * 0.9) : undefined,
          marker: { color: colour("bar") },
          hovertext: rows.map((row) => hover(row.details)),
          hoverinfo: "text",
        },
        interval && {
          ...interval.trace,
          x,
          y: interval.centres,
          error_y: { ...interval.bars, width: 0 },
        },
        known(rows, "truth") && {
          ...truthMarkers(colour, width < 500 ? 6 : 9),
          x,
          y: rows.map((row) => row.truth),
        },
      ],
      xaxis: { showgrid: false, ...acrossAxis(xaxis, width) },
      yaxis: { rangemode: "nonnegative", ...yaxis },
    };
  });
  return [known(rows, "low") && barLegend(rows), plot];
}

/**
 * Lines: `{name, x, y, low, high, truth, dash, mode, colour}`; `low` and `high` shade a band.
 * `upright` is `{name, x}`, a dotted line.
 */
export function lines(label, given, { height = 300, xaxis, yaxis, format, upright }) {
  const series = given.map((line, at) => ({ colour: seriesColour(at), ...line }));
  const plot = chart(label, height, (colour, width) => {
    const traces = series.map(({ name, x, y, low, high, truth, dash, mode, colour: named }) => {
      const color = colour(named);
      const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
      return [
        low && { ...edge, y: low },
        low && { ...edge, y: high, fill: "tonexty", fillcolor: `${color}2b` },
        {
          x,
          y,
          mode: mode ?? (x.length === 1 || (x.length <= 14 && !dash) ? "lines+markers" : "lines"),
          line: { color, width: dash ? 1.5 : 2.2, dash },
          marker: { color, size: 6 },
          hovertext: y.map((value) => hover([`${name}: ${format(value)}`])),
          hoverinfo: "x+text",
        },
        truth && {
          x,
          y: truth,
          mode: "markers",
          marker: { symbol: "diamond-open", size: x.length <= 14 ? 9 : 5, color },
          hoverinfo: "skip",
        },
      ];
    });
    return {
      // The first series matters most, so it is drawn last, on top.
      traces: traces.reverse(),
      shapes: upright ? [uprightLine(upright.x, colour("muted"), "dot")] : [],
      hovermode: "x unified",
      xaxis: {
        showgrid: false,
        spikethickness: -2,
        spikecolor: colour("faint"),
        ...acrossAxis(xaxis, width),
      },
      yaxis,
      margin: yaxis?.type === "log" ? { l: 72 } : {},
    };
  });
  const key = ({ name, colour, dash, mode }) => ({
    name: shorten(name, 40),
    colour,
    shape: dash ?? (mode === "markers" ? "" : "solid"),
  });
  return [
    legend(
      series.map(key),
      upright && { name: upright.name, colour: "muted", shape: "dot" },
      known(series, "truth") && { name: "Truth", colour: "muted", shape: "diamond open" },
    ),
    plot,
  ];
}

/** A row of dots for each group of `{label, values}`, around a line at `truth`. */
export function strips(label, groups, { truth, title, format }) {
  const plot = chart(label, 280, (colour, width) => ({
    traces: groups.map(({ values }, row) => ({
      mode: "markers",
      x: values,
      y: values.map((_, at) => row + 0.5 * (at / values.length - 0.5)),
      marker: { color: colour(seriesColour(row)), size: 7, opacity: 0.8 },
      hovertext: values.map(format),
      hoverinfo: "text",
    })),
    shapes: [uprightLine(truth, colour("truth"))],
    xaxis: { tickformat: "~%", ...acrossAxis({ title }, width) },
    ...labelledRows(
      groups.map((group) => group.label),
      colour,
      width,
    ),
  }));
  return [legend({ ...TRUTH_KEY, shape: "solid" }), plot];
}

/** With `days`, ticks fall on whole days, which plotly would split into hours when there are few. */
function acrossAxis({ days, title, ...given } = {}, width) {
  const axis = { nticks: ticksFor(width), title: title && plain(title), ...given };
  if (!days) return axis;
  const step = Math.ceil(days.length / Math.floor(width / 70));
  const ticks = days.filter((_, at) => at % step === 0);
  return {
    ...axis,
    type: "date",
    hoverformat: "%b %-d, %Y",
    tickvals: ticks,
    ticktext: ticks.map(shortDay),
  };
}

/** For numbers of people. Plotly's own format would call a billion "1G". */
export function crowdAxis(title) {
  const tickvals = Array.from({ length: 11 }, (_, power) => 10 ** power);
  return { type: "log", title, tickvals, ticktext: tickvals.map(compact), hoverformat: ",d" };
}

export const LOG_PERCENT_AXIS = { type: "log", dtick: 1, tickformat: ".2~p" };
