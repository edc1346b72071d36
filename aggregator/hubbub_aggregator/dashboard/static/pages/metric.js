// What every metric's page has: filters, headline figures and the privacy note. A view adds the rest.

import { address, metricPath } from "../api.js";
import { form, select } from "../controls.js";
import { badge, card, element, figures, heading, link, muted, state } from "../dom.js";
import {
  chanceOfFailure,
  compact,
  epsilon,
  interval,
  longDay,
  percent,
  plural,
  whole,
} from "../format.js";
import { region } from "../region.js";
import { describe, sourceFor } from "../source.js";
import { counted } from "../views/counted.js";
import { joint } from "../views/joint.js";
import { learning } from "../views/learning.js";
import { number } from "../views/number.js";
import { vector } from "../views/vector.js";

const VIEWS = { number, joint, vector };

function tooFew(site, { reports }, metric) {
  if (!metric.reports) {
    const first = metric.shuffled
      ? "A shuffler forwards reports once it holds a full batch"
      : "Devices upload once their first day has closed";
    return state("No reports yet", `${first}, and this page fills by itself.`);
  }
  const cause =
    reports < site.plan.min_reports
      ? `and estimates start at ${whole(site.plan.min_reports)}`
      : "but too few of them come from active devices to be told from noise";
  const mend =
    reports < metric.reports
      ? "Widen the days or segments."
      : "This page fills by itself as more arrive.";
  return state(
    "Not enough data",
    `This selection has ${plural(reports, "report")}, ${cause}. ${mend}`,
    link("#/planner", "See how many devices you need"),
  );
}

function nothingStandsOut({ discover }) {
  const what = discover ? "No string is common enough to" : "No value can";
  return state(
    "Nothing stands out yet",
    `${what} be told from noise. More days or more devices will lower the floor.`,
  );
}

function headline(estimates, view) {
  const { reports, active, shuffle } = estimates;
  const ofReports = (count) => percent(count / reports);
  return figures(
    view.figures?.(estimates),
    { label: "Reports", value: compact(reports), note: `${epsilon(estimates.epsilon)} each` },
    active && {
      label: "Active",
      value: ofReports(active.count),
      note: interval(active, ofReports),
    },
    shuffle && {
      label: "After shuffling",
      value: epsilon(shuffle.epsilon),
      note: "against the analyst",
    },
  );
}

function amplification({ shuffle, epsilon: local }) {
  if (!shuffle) return null;
  return card(
    "What shuffling adds",
    null,
    element(
      "p",
      {},
      `The smallest batch really mixed held ${plural(shuffle.smallest_batch, "report")}. By the ${shuffle.bound} bound, one report ` +
        `then costs ${epsilon(shuffle.epsilon)} at ${chanceOfFailure(shuffle.delta)} against the analyst.`,
    ),
    element("p", {}, element("b", {}, "Assumptions. "), shuffle.assumptions),
    muted(`If they fail, each report still has its local ${epsilon(local)}.`),
  );
}

export function metricPage(site, name) {
  const metric = describe(site, name);
  const view = VIEWS[metric.kind] ?? counted;

  // The slower charts load after the main one, each by itself, so that none holds another up.
  const extras = (view.extras?.(metric) ?? []).map((build) =>
    region((signal) => build(sourceFor(site, name, filters.values(), signal))),
  );
  const main = region(
    async (signal, quietly) => {
      const source = sourceFor(site, name, filters.values(), signal);
      csv.href = address(metricPath(name, "estimates"), {
        ...source.filters,
        top: 0,
        format: "csv",
      });
      const found = await source.get("estimates");
      if (!found.enough_data) return tooFew(site, found, source.metric);
      if (view === counted && !found.estimates.some((row) => row.significant)) {
        return [headline(found, view), nothingStandsOut(metric), amplification(found)];
      }
      for (const extra of extras) extra.load(quietly);
      return [
        headline(found, view),
        await view.main(found, source),
        extras.map(({ node }) => node),
        amplification(found),
      ];
    },
    () => [describe(site, name).days, site.truth],
  );

  const dayOptions = (blank) => [
    ["", blank],
    ...describe(site, name).days.map(({ day }) => [day, longDay(day)]),
  ];
  const from = select("from", "From", dayOptions("First day"));
  const to = select("to", "To", dayOptions("Latest day"));
  const segments = Object.entries(metric.by).map(([segment, values]) =>
    select(segment, segment, [["", "All"], ...values.map((value) => [value, value])]),
  );
  const top =
    view === counted &&
    metric.kind !== "flag" &&
    select(
      "top",
      "Show",
      [15, 30, 100].map((count) => [count, `Top ${count}`]),
    );
  const csv = element("a", { class: "button", download: `${name}.csv` }, "Download CSV");
  const filters = form([from, to, segments, top], () => main.load(), { actions: csv });

  const model = metric.rounds ? learning(name) : null;
  main.load();
  const tags = [
    metric.kind,
    metric.mechanism,
    `${metric.category} budget`,
    metric.shuffled && "shuffled",
  ];
  return {
    nodes: [
      heading(
        name,
        tags.map((tag) => tag && badge(tag, "plain")),
      ),
      model?.node,
      filters.node,
      main.node,
    ],
    refresh() {
      for (const days of [from, to]) days.offer(dayOptions("").slice(1));
      if (!extras.some((extra) => extra.resting())) main.refresh();
      return model?.refresh();
    },
  };
}
