// The learning curve of a model that is trained in rounds.

import { get, metricPath } from "../api.js";
import { card, figures, foldedTable, state } from "../dom.js";
import { amount, compact, percent, whole } from "../format.js";
import { lines } from "../plots.js";
import { region } from "../region.js";

const OWN_SCORE = "private";

function scoreLines(rounds) {
  const line = (name) => ({
    name,
    y: rounds.map(({ scores }) => scores[name]),
    dash: name === OWN_SCORE ? undefined : "dash",
  });
  return Object.keys(rounds.at(-1).scores).map(line);
}

function curve({ measure, rounds: all }) {
  const rounds = measure ? all.filter(({ scores }) => Object.keys(scores).length) : all;
  const series = measure
    ? scoreLines(rounds)
    : [{ name: "length of the step", y: rounds.map(({ step_norm }) => step_norm) }];
  const format = measure ? percent : amount;
  const x = rounds.map(({ reports }) => reports);
  return card(
    "Learning curve",
    measure
      ? `The published model's ${measure} after each round, beside its baselines.`
      : "How far each round moved the model. The aggregator has no examples, so it cannot measure accuracy.",
    lines(
      "Learning curve",
      series.map((line) => ({ ...line, x })),
      {
        xaxis: { title: "Updates applied", tickformat: "~s" },
        yaxis: measure ? { tickformat: "~%" } : { rangemode: "tozero" },
        format,
      },
    ),
    foldedTable(
      "Learning curve",
      rounds.map((_, at) => at),
      {
        Version: (at) => whole(rounds[at].version),
        Updates: (at) => compact(x[at]),
        ...Object.fromEntries(series.map(({ name, y }) => [name, (at) => format(y[at])])),
      },
    ),
  );
}

function progress(history) {
  const { version, measure, rounds, updates_waiting, updates_needed } = history;
  const waiting = `${whole(updates_waiting)} of ${whole(updates_needed)}`;
  if (!rounds.length)
    return state(
      "No round has finished",
      `The first step is waiting for updates, and has ${waiting}.`,
    );
  const score = rounds.at(-1).scores[OWN_SCORE];
  return [
    figures(
      score != null && { label: "Private model", value: percent(score), note: measure },
      {
        label: "Version",
        value: whole(version),
        note: `after ${compact(rounds.at(-1).reports)} updates`,
      },
      {
        label: "Next step",
        value: percent(Math.min(1, updates_waiting / updates_needed)),
        note: `${waiting} updates`,
      },
    ),
    curve(history),
  ];
}

/** A step or a score can come with no new report, so this asks for the history on every poll. */
export function learning(name) {
  let history = null;
  const read = async (signal) =>
    (history = await get(metricPath(name, "learning-curve"), {}, signal));
  const shown = region(
    async (signal, quietly) => progress(quietly ? history : await read(signal)),
    () => history,
  );
  shown.load();
  return { node: shown.node, refresh: () => read().then(shown.refresh) };
}
