import { get } from "../api.js";
import { EPSILON_STOPS, form, roundStops, slider } from "../controls.js";
import { button, card, columns, element, figures, heading, muted, stack } from "../dom.js";
import {
  amount,
  compact,
  epsilon,
  percent,
  plural,
  roughly,
  roughPercent,
  whole,
} from "../format.js";
import { crowdAxis, lines, LOG_PERCENT_AXIS, rankedBars, strips } from "../plots.js";
import { region } from "../region.js";

const titled = (title, ...children) => stack(element("h3", {}, title), children);
const points = (share) => `±${roughly(share * 100)} points`;

/** A card of sliders and what they give. Sliders are named `<name>.<parameter>` in the URL. */
function experiment(name, title, caption, sliders, draw) {
  let seed = 0;
  const outcome = region(async (signal) =>
    draw(await get(`v1/explorer/${name}`, { ...inputs.values(), seed }, signal)),
  );
  const again = button("Run again", () => {
    seed += 1;
    outcome.load();
  });
  const controls = sliders.map(([parameter, ...rest]) => ({
    ...slider(`${name}.${parameter}`, ...rest),
    parameter,
  }));
  const inputs = form(controls, () => outcome.load(), { layout: "grid", actions: again });
  outcome.load();
  return card(title, caption, inputs.node, outcome.node);
}

function survey(result) {
  const note = ({ local_epsilon }) =>
    local_epsilon == null
      ? "the server sees every answer"
      : `${epsilon(local_epsilon)} on the device`;
  const runs = result.models.map(({ model, estimates }) => ({ label: model, values: estimates }));
  const curves = result.models.map(({ model, stderr_curve }) => ({
    name: model,
    x: result.populations,
    y: stderr_curve,
  }));
  return [
    figures(
      result.models.map((row) => ({
        label: `Error, ${row.model}`,
        value: points(row.stderr),
        note: note(row),
      })),
    ),
    columns(
      titled(
        `${plural(result.models[0].estimates.length, "run")} of the same survey`,
        strips("Each run's estimate", runs, {
          truth: result.truth,
          title: "Estimated share of yes",
          format: percent,
        }),
      ),
      titled(
        "Standard error as the population grows",
        lines("Standard error by population", curves, {
          height: 280,
          xaxis: crowdAxis("People"),
          yaxis: LOG_PERCENT_AXIS,
          format: percent,
          upright: { name: "this survey", x: result.people },
        }),
      ),
    ),
    muted(`Shuffled ${result.shuffle_assumptions}`),
  ];
}

function clipping({ limit, trade_off, topics }) {
  const curve = (name, key, dash) => ({
    name,
    dash,
    x: trade_off.map((row) => row.limit),
    y: trade_off.map((row) => row[key]),
  });
  const mix = (label, estimate, truth) =>
    titled(
      label,
      rankedBars(
        label,
        topics.map((row) => ({
          label: row.topic,
          value: row[estimate],
          truth: row[truth],
          details: [`Estimate: ${percent(row[estimate])}`, `Truth: ${percent(row[truth])}`],
        })),
      ),
    );
  return [
    titled(
      "Error in the number of events of each topic",
      lines(
        "Error by events counted",
        [
          curve("total error", "error"),
          curve("bias: events dropped", "bias", "dash"),
          curve("noise", "noise", "dash"),
        ],
        {
          height: 260,
          xaxis: {
            title: "Events counted per person",
            tickvals: trade_off.map((row) => row.limit),
          },
          yaxis: { tickformat: "~%", rangemode: "tozero" },
          format: roughPercent,
          upright: { name: "your choice", x: limit },
        },
      ),
    ),
    columns(
      mix("The population's mix survives", "share", "true_share"),
      mix("One person's profile does not", "person_share", "person_true_share"),
    ),
  ];
}

function composition({ truth, answers, averages, refused, spent, budget }) {
  const x = answers.map((_, at) => at + 1);
  const series = [
    { name: "running average", x, y: averages, mode: "lines" },
    { name: "each answer", x, y: answers, mode: "markers", colour: "muted" },
    {
      name: "truth",
      x: [0.5, x.length + refused],
      y: [truth, truth],
      dash: "dash",
      colour: "truth",
    },
  ];
  return [
    figures(
      {
        label: "Answered",
        value: whole(answers.length),
        note: answers.length
          ? `their average is off by ${amount(Math.abs(averages.at(-1) - truth))}`
          : "one ask is over the budget",
      },
      { label: "Refused", value: whole(refused), note: "a refusal costs nothing" },
      { label: "Spent", value: epsilon(spent), note: `of a budget of ${amount(budget)}` },
    ),
    lines("Answers and their running average", series, {
      xaxis: { title: "Asks" },
      format: amount,
      upright: refused && { name: "budget spent", x: answers.length + 0.5 },
    }),
  ];
}

export function explorerPage() {
  const people = (most, start) => ["people", "People", roundStops(100, most), start, compact];
  return {
    nodes: [
      heading(
        "Explorer",
        "Three experiments, run by the real mechanisms on synthetic people. Nothing here touches your fleet's data.",
      ),
      experiment(
        "survey",
        "Who adds the noise?",
        "One yes-or-no question at the same ε: randomized on each device, randomized less and then shuffled, or counted by a trusted server that adds noise once.",
        [["epsilon", "ε", EPSILON_STOPS, 1, amount], people(100_000, 10_000)],
        survey,
      ),
      experiment(
        "clipping",
        "How much of each person should count?",
        "A person's ε is split over the events that count. Count few, and heavy users' events are lost; count many, and each drowns in noise.",
        [
          ["limit", "Events counted", [1, 2, 3, 4, 6, 8, 12, 16], 4, whole],
          ["epsilon", "ε a person", EPSILON_STOPS, 4, amount],
          people(100_000, 20_000),
        ],
        clipping,
      ),
      experiment(
        "composition",
        "What if you ask again?",
        "A trusted server answers one count with fresh Laplace noise each time. The average closes in on the truth, which is why a budget must end the asking.",
        [
          ["asks", "Asks", roundStops(1, 500), 50, whole],
          ["epsilon", "ε an ask", [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1], 0.1, amount],
          ["budget", "Budget", [0.5, 1, 2, 4, 8, 16, 50], 4, amount],
        ],
        composition,
      ),
    ],
  };
}
