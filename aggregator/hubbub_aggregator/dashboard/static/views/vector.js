// A vector's mean.

import { card } from "../dom.js";
import { amount, whole } from "../format.js";
import { lines } from "../plots.js";

const Z_95 = 1.96;
// More than a chart has pixels for.
const MOST_DRAWN = 1024;

function figures({ mean, stderr }) {
  return {
    label: "Standard error",
    value: amount(stderr),
    note: `of each of ${whole(mean.length)} coordinates`,
  };
}

async function main({ mean: all, stderr }, source) {
  const mean = all.slice(0, MOST_DRAWN);
  const truth = await source.truth({});
  const x = mean.map((_, at) => at);
  const band = (sign) => mean.map((value) => value + sign * Z_95 * stderr);
  const series = [{ name: "Estimate", x, y: mean, low: band(-1), high: band(1) }];
  if (truth?.mean.length)
    series.push({
      name: "Truth",
      x,
      y: truth.mean.slice(0, MOST_DRAWN),
      colour: "truth",
      dash: "dot",
    });
  return card(
    "Mean vector",
    `${all.length > MOST_DRAWN ? `The first ${whole(MOST_DRAWN)} coordinates` : "Each coordinate"}, with a 95% band. The CSV has them all.`,
    lines("Mean vector", series, { xaxis: { title: "Coordinate" }, format: amount }),
  );
}

export const vector = { figures, main };
