import { get } from "../api.js";
import { EPSILON_STOPS, form, roundStops, select, slider } from "../controls.js";
import { badge, card, columns, element, heading, notice, table } from "../dom.js";
import { amount, compact, epsilon, percent, roughPercent, whole } from "../format.js";
import { crowdAxis, lines, LOG_PERCENT_AXIS } from "../plots.js";
import { region } from "../region.js";

const KINDS = [
  ["emoji", "Emoji"],
  ["choice", "One of a list"],
  ["flag", "Yes or no"],
  ["text", "Text, known candidates"],
  ["discovery", "Text, to discover"],
  ["number", "A number's mean"],
  ["joint", "Yes-or-no answers, jointly"],
  ["vector", "A vector's mean"],
];
// The kinds that have a size: what it is called, its stops, and where it starts.
const DOMAINS = {
  choice: ["Values in the list", roundStops(2, 100_000), 100],
  text: ["Candidates", roundStops(10, 1_000_000), 10_000],
  joint: ["Answers", [2, 3, 4, 5, 6], 3],
  vector: ["Dimensions", roundStops(2, 10_000), 100],
};
const share = (value) => (value > 1 ? "over 100%" : percent(value));

function mechanisms(advice) {
  const name = ({ mechanism }) => [
    mechanism,
    " ",
    mechanism === advice.recommended && badge("recommended", "good"),
  ];
  return card(
    "Mechanisms",
    advice.explanation,
    table("Mechanisms", advice.mechanisms, {
      Mechanism: name,
      "Smallest detectable": (row) => share(row.detectable_share),
      "Devices for the goal": (row) => compact(row.devices_needed),
      "Standard error": (row) => amount(row.stderr),
      "Bytes a report": (row) => whole(row.bytes),
    }),
  );
}

function growth({ curve, mechanisms: rows, devices, goal }) {
  const series = rows.map(({ mechanism }) => ({
    name: mechanism,
    x: curve.devices,
    y: curve.shares[mechanism],
    mode: "lines",
  }));
  series.push({
    name: "goal",
    x: curve.devices,
    y: curve.devices.map(() => goal),
    dash: "dash",
    colour: "muted",
  });
  return card(
    "As the fleet grows",
    "The smallest detectable share. A hundred times the devices buys ten times the detail.",
    lines("Smallest detectable share by fleet size", series, {
      xaxis: crowdAxis("Devices"),
      yaxis: LOG_PERCENT_AXIS,
      format: percent,
      upright: { name: "your fleet", x: devices },
    }),
  );
}

function trust({ trust_models }) {
  return card(
    "Local, shuffled and central",
    "The same promise against the analyst, bought with more or less trust.",
    table("Local, shuffled and central", trust_models, {
      Model: (row) => row.model,
      "Smallest detectable": (row) => share(row.detectable_share),
      "Standard error": (row) => amount(row.stderr),
      "On the device": (row) =>
        row.local_epsilon == null ? "no noise" : epsilon(row.local_epsilon),
    }),
    element(
      "ul",
      { class: "assumptions muted" },
      trust_models.map((row) => element("li", {}, element("b", {}, row.model), ` ${row.trusts}`)),
    ),
  );
}

function results(advice) {
  return [
    notice(advice.meets_goal ? "good" : "bad", advice.headline, advice.verdict),
    mechanisms(advice),
    columns(
      growth(advice),
      card(
        "Plan entry",
        "Paste this into plan.toml.",
        element("pre", { tabindex: 0 }, advice.plan_entry),
      ),
    ),
    trust(advice),
  ];
}

export function plannerPage() {
  const panel = element("section", { class: "card" });
  let scenario;
  const answer = region(async (signal) =>
    results(await get("v1/advice", scenario.values(), signal)),
  );

  function layOut() {
    const kind = select("kind", "What you collect", KINDS);
    const [sizeLabel, ...size] = DOMAINS[kind.read()] ?? [];
    const controls = [
      kind,
      slider("devices", "Devices", roundStops(100, 1e9), 100_000, compact),
      slider(
        "active_share",
        "Active on a day",
        [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1],
        0.8,
        roughPercent,
      ),
      slider("epsilon", "ε a day", EPSILON_STOPS, 4, amount),
      slider("days", "Days added up", [1, 2, 3, 7, 14, 30, 60, 90], 1, whole),
      slider("goal", "Goal: detect", roundStops(0.00001, 0.5), 0.01, roughPercent),
      // Each kind keeps its own size in the URL, since 100 values are fine and 100 answers are not.
      sizeLabel && {
        ...slider(`${kind.read()}_size`, sizeLabel, ...size, compact),
        parameter: "domain",
      },
    ];
    scenario = form(
      controls,
      (changed) => {
        if (changed === kind) layOut().input.focus();
        answer.load();
      },
      { layout: "grid" },
    );
    panel.replaceChildren(scenario.node);
    return kind;
  }

  layOut();
  answer.load();
  return {
    nodes: [
      heading(
        "Planner",
        "Local privacy needs a crowd. Find out whether yours is large enough before you ship.",
      ),
      panel,
      answer.node,
    ],
  };
}
