// A number: its mean, histogram and quantiles, and the mean day by day.

import { card, foldedTable, table, withAside } from "../dom.js";
import { interval, measuredBetween, percent, roughPercent } from "../format.js";
import { lines, uprightBars } from "../plots.js";

const formatOf = ({ histogram }) => measuredBetween(histogram[0].low, histogram.at(-1).high);

function figures(estimates) {
  const { mean, quantiles, unit } = estimates;
  const format = formatOf(estimates);
  const figure = (label, row) =>
    row && { label, value: `${format(row.value)} ${unit}`, note: interval(row, format) };
  const median = quantiles.find(({ quantile }) => quantile === 0.5);
  return [figure("Mean", mean), figure("Median", median)];
}

async function main(estimates, source) {
  const { histogram, quantiles, unit } = estimates;
  const format = formatOf(estimates);
  const truth = await source.truth({
    bins: histogram.map(({ low, high }) => [low, high]),
    quantiles: quantiles.map(({ quantile }) => quantile),
  });
  const bins = histogram.map((bin, at) => {
    const [range, shares] = [interval(bin, format), { low: bin.share_low, high: bin.share_high }];
    return {
      ...shares,
      range,
      x: (bin.low + bin.high) / 2,
      width: bin.high - bin.low,
      value: bin.share,
      truth: truth?.bins[at],
      details: [`${range} ${unit}`, `${percent(bin.share)} (${interval(shares, percent)})`],
    };
  });
  const ranks = quantiles.map((row, at) => ({ ...row, truth: truth?.quantiles[at] }));
  return withAside(
    card(
      "Distribution",
      "Share of active device-days. Values outside the plan's range count at its ends.",
      uprightBars("Histogram", bins, { xaxis: { title: unit }, yaxis: { tickformat: "~%" } }),
      foldedTable("Histogram", bins, {
        Range: ({ range }) => range,
        Share: ({ value }) => percent(value),
        "95% interval": (bin) => interval(bin, percent),
        "True share": truth && ((bin) => percent(bin.truth)),
      }),
    ),
    card(
      "Quantiles",
      null,
      table("Quantiles", ranks, {
        Quantile: ({ quantile }) => roughPercent(quantile),
        Estimate: ({ value }) => format(value),
        "95% interval": (row) => interval(row, format),
        Truth: truth && ((row) => format(row.truth)),
      }),
    ),
  );
}

async function overTime(source) {
  if (source.days.length < 2) return null;
  const [{ points }, estimates] = await Promise.all([
    source.get("series"),
    source.get("estimates"),
  ]);
  if (points.length < 2 || !estimates.enough_data) return null;
  const format = formatOf(estimates);
  const column = (key) => points.map((point) => point[key]);
  const days = column("day");
  const truth = await source.truth({ days });
  const mean = {
    name: "Mean",
    x: days,
    y: column("value"),
    low: column("low"),
    high: column("high"),
    truth: truth?.days.map((day) => day.mean[0]),
  };
  return card(
    "Mean, day by day",
    "With a 95% band.",
    lines("Mean day by day", [mean], { height: 240, xaxis: { days }, format }),
    foldedTable("Mean day by day", points, {
      Day: ({ day }) => day,
      Mean: ({ value }) => format(value),
      "95% interval": (row) => interval(row, format),
    }),
  );
}

export const number = { figures, main, extras: () => [overTime] };
