// A vector's mean.

import { card } from "../dom.js";
import { amount, whole } from "../format.js";
import { lines } from "../plots.js";

const Z_95 = 1.96;

function figures({ mean, stderr }) {
  return { label: "Standard error", value: amount(stderr), note: `of each of ${whole(mean.length)} coordinates` };
}

async function main({ mean, stderr }, source) {
  const truth = await source.truth({});
  const x = mean.map((_, at) => at);
  const band = (sign) => mean.map((value) => value + sign * Z_95 * stderr);
  const series = [{ name: "Estimate", x, y: mean, low: band(-1), high: band(1) }];
  if (truth?.mean.length) series.push({ name: "Truth", x, y: truth.mean, colour: "truth", dash: "dot" });
  return card(
    "Mean vector",
    "Each coordinate, with a 95% band. The CSV has the numbers.",
    lines("Mean vector", series, { xaxis: { title: "Coordinate" }, format: amount }),
  );
}

export const vector = { figures, main };
