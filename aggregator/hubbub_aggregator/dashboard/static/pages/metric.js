// What every metric's page has: filters, headline figures and the privacy note. A view adds the rest.

import { address, metricPath } from "../api.js";
import { dateInput, form, select } from "../controls.js";
import { card, element, figures, heading, link, muted, state } from "../dom.js";
import { chanceOfFailure, compact, epsilon, interval, plural, roughPercent, whole } from "../format.js";
import { region } from "../region.js";
import { describe, sourceFor } from "../source.js";
import { counted } from "../views/counted.js";
import { joint } from "../views/joint.js";
import { learningCurve } from "../views/learning.js";
import { number } from "../views/number.js";
import { vector } from "../views/vector.js";

const VIEWS = { number, joint, vector };

function tooFew(site, { reports }, total) {
  if (!total) return state("No reports yet", "Devices upload once their first day has closed, and this page fills by itself.");
  const advice = reports < total ? "Widen the days or segments." : "This page fills by itself as more arrive.";
  return state(
    "Not enough data",
    `This selection has ${plural(reports, "report")}, and estimates start at ${whole(site.plan.min_reports)}. ${advice}`,
    link("#/planner", "See how many devices you need"),
  );
}

function headline(estimates, ownFigures) {
  const { reports, active, shuffle } = estimates;
  return figures(
    ownFigures,
    { label: "Reports", value: compact(reports), note: `${epsilon(estimates.epsilon)} each` },
    active && { label: "Active", value: roughPercent(active.count / reports), note: interval(active, compact) },
    shuffle && { label: "After shuffling", value: epsilon(shuffle.epsilon), note: "against the analyst" },
  );
}

function amplification({ shuffle, epsilon: local }) {
  if (!shuffle) return null;
  return card(
    "What shuffling adds",
    `The smallest batch really mixed held ${plural(shuffle.smallest_batch, "report")}. By the ${shuffle.bound} bound, that gives ` +
      `${epsilon(shuffle.epsilon)} at ${chanceOfFailure(shuffle.delta)} against the analyst, on these assumptions:`,
    element("ul", { class: "assumptions" }, [shuffle.assumptions].flat().map((line) => element("li", {}, line))),
    muted(`If they fail, each report still has its local ${epsilon(local)}.`),
  );
}

export function metricPage(site, name) {
  const metric = describe(site, name);
  const view = VIEWS[metric.kind] ?? counted;

  // The slower charts load after the main one, and do not hold it up.
  let estimates;
  const more = region((signal) => view.more(estimates, sourceFor(site, name, filters.values(), signal)));
  const main = region(async (signal) => {
    const source = sourceFor(site, name, filters.values(), signal);
    csv.href = address(metricPath(name, "estimates"), { ...source.filters, top: 0, format: "csv" });
    estimates = await source.get("estimates");
    const curve = await learningCurve(source);
    if (!estimates.enough_data) return [curve, tooFew(site, estimates, source.metric.reports)];
    const content = await view.main(estimates, source);
    if (view.more) more.load({ quietly: true });
    return [headline(estimates, view.figures?.(estimates)), curve, content, view.more && more.node, amplification(estimates)];
  }, () => [describe(site, name).days, site.truth]);

  const csv = element("a", { class: "button", download: `${name}.csv` }, "Download CSV");
  const segments = Object.entries(metric.by).map(([segment, values]) =>
    select(segment, segment, [["", "All"], ...values.map((value) => [value, value])]));
  const top = view === counted && metric.kind !== "flag" && select("top", "Show", [15, 30, 100].map((count) => [count, `Top ${count}`]));
  const filters = form([dateInput("from", "From"), dateInput("to", "To"), segments, top], () => main.load(), { actions: csv });

  main.load();
  return {
    nodes: [
      heading(name, `${metric.kind} · ${metric.mechanism} · from the ${metric.category} budget. Shares are of active device-days, not of events.`),
      filters.node,
      main.node,
    ],
    refresh: () => more.running() || main.refresh(),
  };
}
