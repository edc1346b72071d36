// Flags, choices, emoji and text: a ranking, segments side by side, what is rising, and series.

import { card, columns, element, foldedTable, muted, narrowColumns, stack, state, table } from "../dom.js";
import { amount, interval, percent, plural, roughPercent, shortDay, whole } from "../format.js";
import { barLegend, lines, rankedBars, reachOf } from "../plots.js";

const SEGMENTS_SHOWN = 12;
const SEGMENT_ROWS = 8;
const SERIES_SHOWN = 5;

const shareRange = (row) => ({ low: row.share_low, high: row.share_high });
const floorShare = ({ noise_floor, active }) => (noise_floor && active?.count ? noise_floor / active.count : null);

async function bars({ estimates }, source, changes) {
  const truth = await source.truth({ values: estimates.map(({ value }) => value) }, changes);
  return estimates.map((row, at) => ({
    ...shareRange(row),
    row,
    label: row.value,
    value: row.share,
    truth: truth?.values[at],
    faint: !row.significant,
    details: [
      `${percent(row.share)} (${interval(shareRange(row), percent)})`,
      `${whole(row.count)} device-days${row.significant ? "" : ", not significant"}`,
      truth && `Truth: ${percent(truth.values[at])}`,
    ],
  }));
}

function nothingStandsOut({ metric }) {
  const text = metric.discover
    ? "No string is common enough to be told from noise. More days or more devices will lower the floor."
    : "No value can be told from noise, so there is no ranking. More days or more devices will lower the floor.";
  return state("Nothing stands out yet", text);
}

async function main(estimates, source) {
  if (!estimates.estimates.some((row) => row.significant)) return nothingStandsOut(source);
  const rows = await bars(estimates, source);
  const title = source.metric.discover ? "Discovered strings" : "Most common";
  const twins = ({ row }) => row.indistinguishable_from?.length > 0;
  return card(
    title,
    "The share of active device-days on which each was the one reported. It is not a share of events.",
    rankedBars(title, rows, { floor: floorShare(estimates) }),
    rows.filter(twins).map(({ row }) => muted(`${row.value} cannot be told from ${row.indistinguishable_from.join(", ")}.`)),
    foldedTable(title, rows, {
      Value: ({ label }) => label,
      Share: ({ value }) => percent(value),
      "True share": rows[0].truth != null && (({ truth }) => percent(truth)),
      Count: ({ row }) => whole(row.count),
      "95% interval": ({ row }) => interval(row),
      Significant: ({ faint }) => (faint ? "no" : "yes"),
    }),
  );
}

async function sideBySide(source, segment, values) {
  const reportsOf = (value) =>
    source.metric.segments.reduce((total, row) => total + (row.segment[segment] === value ? row.reports : 0), 0);
  const largest = values.filter(reportsOf).sort((a, b) => reportsOf(b) - reportsOf(a)).slice(0, SEGMENTS_SHOWN);
  if (source.filters[segment] || largest.length < 2) return null;
  const panels = await Promise.all(largest.map(async (value) => {
    const changes = { [segment]: value, top: SEGMENT_ROWS };
    const estimates = await source.get("estimates", changes);
    const significant = estimates.estimates.filter((row) => row.significant);
    return { value, estimates, rows: await bars({ estimates: significant }, source, changes) };
  }));
  const all = panels.flatMap(({ rows }) => rows);
  const panel = ({ value, estimates, rows }) =>
    element(
      "div",
      {},
      element("h3", {}, value, element("small", {}, plural(estimates.reports, "report"))),
      rows.length
        ? rankedBars(`Most common for ${segment} ${value}`, rows, { most: reachOf(all) })
        : muted(estimates.enough_data ? "Nothing stands out yet." : "Not enough data."),
    );
  const cut = values.filter(reportsOf).length > largest.length ? ` These are the ${SEGMENTS_SHOWN} largest.` : "";
  return card(`By ${segment}`, `Significant values only, on one scale.${cut}`, all.length > 0 && barLegend(all), narrowColumns(panels.map(panel)));
}

async function trends(source) {
  const { rising, falling, since } = await source.get("trends", { top: 6 });
  if (!since) return null;
  const changes = (title, rows) =>
    stack(rows.length
      ? table(title, rows, {
        [title]: ({ value }) => value,
        Before: ({ previous_share }) => percent(previous_share),
        Now: ({ share }) => percent(share),
        Points: ({ change }) => `${change > 0 ? "+" : ""}${amount(change * 100)}`,
      })
      : muted(`Nothing is ${title.toLowerCase()} by more than noise.`));
  return card(
    "Rising and falling",
    `Since ${shortDay(since)}, against the days before. Significant changes only.`,
    columns(changes("Rising", rising), changes("Falling", falling)),
  );
}

async function overTime(source) {
  const { series } = await source.get("series", { top: SERIES_SHOWN });
  const days = series[0]?.points.map(({ day }) => day) ?? [];
  if (days.length < 2) return null;
  const truth = await source.truth({ values: series.map(({ value }) => value), days });
  const curves = series.map(({ value, points }, at) => ({
    name: value,
    x: days,
    y: points.map(({ share }) => share),
    low: points.map(({ share_low }) => share_low),
    high: points.map(({ share_high }) => share_high),
    truth: truth?.days.map(({ values }) => values[at]),
  }));
  return card(
    "Day by day",
    "The most common values, with 95% bands.",
    lines("Shares day by day", curves, { xaxis: { days }, yaxis: { tickformat: "~%", rangemode: "tozero" }, format: percent }),
    foldedTable("Shares day by day", days.map((_, at) => at), {
      Day: (at) => days[at],
      // The space keeps a value named "Day", or a number, from replacing or reordering columns.
      ...Object.fromEntries(curves.map(({ name, y }) => [`${name} `, (at) => percent(y[at])])),
    }),
  );
}

function more(estimates, source) {
  if (!estimates.estimates.some((row) => row.significant)) return Promise.resolve(null);
  const several = source.days.length > 1;
  return Promise.all([
    ...Object.entries(source.metric.by).map(([segment, values]) => sideBySide(source, segment, values)),
    several && trends(source),
    several && overTime(source),
  ]);
}

function figures(estimates) {
  const floor = floorShare(estimates);
  return floor && { label: "Noise floor", value: roughPercent(floor), note: "rarer values cannot be seen" };
}

export const counted = { figures, main, more };
