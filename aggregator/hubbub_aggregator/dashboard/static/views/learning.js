// The learning curve of a model that is trained in rounds.

import { card, foldedTable, state } from "../dom.js";
import { amount, compact, percent, whole } from "../format.js";
import { lines } from "../plots.js";

export async function learningCurve(source) {
  if (!source.metric.rounds) return null;
  const { measure, rounds } = await source.getUnfiltered("learning-curve");
  if (!rounds.length) return state("No round has finished", "The model takes its first step when enough updates have arrived.");
  const scored = rounds.filter(({ scores }) => Object.keys(scores).length);
  const shown = scored.length ? scored : rounds;
  const format = scored.length ? percent : amount;
  const x = shown.map(({ reports }) => reports);
  const series = scored.length
    ? Object.keys(scored.at(-1).scores).map((name) => ({ name, x, y: scored.map(({ scores }) => scores[name]), dash: name === "private" ? undefined : "dash" }))
    : [{ name: "step size", x, y: rounds.map(({ step_norm }) => step_norm) }];
  return card(
    "Learning curve",
    scored.length
      ? `The published model's ${measure} after each round, beside its baselines.`
      : "How far each round moved the model. The aggregator has no examples, so it cannot measure accuracy.",
    lines("Learning curve", series, {
      xaxis: { title: "Updates received", tickformat: "~s" },
      yaxis: scored.length ? { tickformat: "~%" } : { rangemode: "tozero" },
      format,
    }),
    foldedTable("Learning curve", shown.map((_, at) => at), {
      Version: (at) => whole(shown[at].version),
      Updates: (at) => compact(x[at]),
      ...Object.fromEntries(series.map(({ name, y }) => [name, (at) => format(y[at])])),
    }),
  );
}
