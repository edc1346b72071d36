// Flags, choices, emoji and text: a ranking, segments side by side, what is rising, and series.

import { badge, card, element, foldedTable, muted, narrowColumns, table } from "../dom.js";
import { interval, percent, plural, roughPercent, shortDay, signed, whole } from "../format.js";
import { barLegend, lines, rankedBars, reachOf } from "../plots.js";

const SEGMENTS_SHOWN = 12;
const SEGMENT_ROWS = 8;
const SERIES_SHOWN = 5;

const shareRange = (row) => ({ low: row.share_low, high: row.share_high });
const floorShare = ({ noise_floor, active }) =>
  noise_floor && active?.count ? noise_floor / active.count : null;

async function bars({ estimates }, source, changes) {
  const truth = await source.truth({ values: estimates.map(({ value }) => value) }, changes);
  // A cut string stands for all that begin so, which the truth does not add up.
  const trueShare = (at) => (estimates[at].cut ? null : truth?.values[at]);
  return estimates.map((row, at) => ({
    ...shareRange(row),
    row,
    label: row.value,
    value: row.share,
    truth: trueShare(at),
    faint: !row.significant,
    details: [
      `${percent(row.share)} (${interval(shareRange(row), percent)})`,
      `${whole(row.count)} device-days${row.significant ? "" : ", not significant"}`,
      trueShare(at) != null && `Truth: ${percent(trueShare(at))}`,
    ],
  }));
}

async function main(estimates, source) {
  const rows = await bars(estimates, source);
  const title = source.metric.discover ? "Discovered strings" : "Most common";
  const twins = ({ row }) => row.indistinguishable_from?.length > 0;
  return card(
    title,
    "Share of active device-days, not of events.",
    rankedBars(title, rows, { floor: floorShare(estimates) }),
    rows.some(({ row }) => row.cut) &&
      muted("A string that ends in … is the start of longer ones."),
    rows
      .filter(twins)
      .map(({ row }) =>
        muted(`${row.value} cannot be told from ${row.indistinguishable_from.join(", ")}.`),
      ),
    foldedTable(title, rows, {
      Value: ({ label }) => label,
      Share: ({ value }) => percent(value),
      "True share": rows.some(({ truth }) => truth != null) && (({ truth }) => percent(truth)),
      Count: ({ row }) => whole(row.count),
      "95% interval": ({ row }) => interval(row),
      Significant: ({ faint }) => (faint ? "no" : "yes"),
    }),
  );
}

async function sideBySide(source, segment, values) {
  const reportsOf = (value) =>
    source.metric.segments.reduce(
      (total, row) => total + (row.segment[segment] === value ? row.reports : 0),
      0,
    );
  const largest = values
    .filter(reportsOf)
    .sort((a, b) => reportsOf(b) - reportsOf(a))
    .slice(0, SEGMENTS_SHOWN);
  if (source.filters[segment] || largest.length < 2) return null;
  const panels = await Promise.all(
    largest.map(async (value) => {
      const changes = { [segment]: value, top: SEGMENT_ROWS };
      const estimates = await source.get("estimates", changes);
      const significant = estimates.estimates.filter((row) => row.significant);
      return { value, estimates, rows: await bars({ estimates: significant }, source, changes) };
    }),
  );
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
  const cut =
    values.filter(reportsOf).length > largest.length
      ? ` These are the ${SEGMENTS_SHOWN} largest.`
      : "";
  return card(
    `By ${segment}`,
    `Significant values only, on one scale.${cut}`,
    all.length > 0 && barLegend(all),
    narrowColumns(panels.map(panel)),
  );
}

async function trends(source) {
  if (source.days.length < 2) return null;
  const { rising, falling, since } = await source.get("trends", { top: 6 });
  if (!since) return null;
  const rows = [...rising, ...falling];
  return card(
    "Rising and falling",
    `Since ${shortDay(since)}, against the days before. ${rows.length ? "Significant changes only, with 95% intervals." : "Nothing has changed by more than noise."}`,
    rows.length > 0 &&
      table(
        "Rising and falling",
        rows,
        {
          Value: ({ value }) => value,
          Trend: ({ change }) =>
            change > 0 ? badge("▲ rising", "good") : badge("▼ falling", "bad"),
          Before: ({ previous_share }) => percent(previous_share),
          Now: ({ share }) => percent(share),
          Change: (row) => `${interval(row, (change) => signed(change * 100))} points`,
        },
        2,
      ),
  );
}

async function overTime(source) {
  if (source.days.length < 2) return null;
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
    lines("Shares day by day", curves, {
      xaxis: { days },
      yaxis: { tickformat: "~%", rangemode: "tozero" },
      format: percent,
    }),
    foldedTable(
      "Shares day by day",
      days.map((_, at) => at),
      {
        Day: (at) => days[at],
        // The space keeps a value named "Day", or a number, from replacing or reordering columns.
        ...Object.fromEntries(curves.map(({ name, y }) => [`${name} `, (at) => percent(y[at])])),
      },
    ),
  );
}

function extras({ by }) {
  return [
    ...Object.entries(by).map(
      ([segment, values]) =>
        (source) =>
          sideBySide(source, segment, values),
    ),
    trends,
    overTime,
  ];
}

function figures(estimates) {
  const floor = floorShare(estimates);
  return (
    floor && {
      label: "Noise floor",
      value: roughPercent(floor),
      note: "rarer values cannot be seen",
    }
  );
}

export const counted = { figures, main, extras };
