// A number: its mean, histogram and quantiles, and the mean day by day.

import { card, foldedTable, table, withAside } from "../dom.js";
import { amount, interval, percent, roughPercent } from "../format.js";
import { lines, uprightBars } from "../plots.js";

function figures({ mean, quantiles, unit }) {
  const figure = (label, row) =>
    row && { label, value: `${amount(row.value)} ${unit}`, note: interval(row, amount) };
  return [
    figure("Mean", mean),
    figure(
      "Median",
      quantiles.find(({ quantile }) => quantile === 0.5),
    ),
  ];
}

async function main({ histogram, quantiles, unit }, source) {
  const truth = await source.truth({
    bins: histogram.map(({ low, high }) => [low, high]),
    quantiles: quantiles.map(({ quantile }) => quantile),
  });
  const bins = histogram.map((bin, at) => {
    const [range, shares] = [interval(bin, amount), { low: bin.share_low, high: bin.share_high }];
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
      table(
        "Quantiles",
        quantiles.map((row, at) => ({ ...row, truth: truth?.quantiles[at] })),
        {
          Quantile: ({ quantile }) => roughPercent(quantile),
          Estimate: ({ value }) => amount(value),
          "95% interval": (row) => interval(row, amount),
          Truth: truth && ((row) => amount(row.truth)),
        },
      ),
    ),
  );
}

async function overTime(source) {
  if (source.days.length < 2) return null;
  const { points } = await source.get("series");
  if (points.length < 2) return null;
  const days = points.map(({ day }) => day);
  const truth = await source.truth({ days });
  const column = (key) => points.map((point) => point[key]);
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
    lines("Mean day by day", [mean], {
      height: 240,
      xaxis: { days },
      yaxis: { tickformat: ",~r" },
      format: amount,
    }),
    foldedTable("Mean day by day", points, {
      Day: ({ day }) => day,
      Mean: ({ value }) => amount(value),
      "95% interval": (row) => interval(row, amount),
    }),
  );
}

export const number = { figures, main, extras: () => [overTime] };
