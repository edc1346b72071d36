import { legend, seriesColour } from "../chart.js";
import {
  badge,
  card,
  columns,
  element,
  figures,
  heading,
  link,
  muted,
  notice,
  state,
  table,
} from "../dom.js";
import {
  amount,
  chanceOfFailure,
  compact,
  epsilon,
  longDay,
  plural,
  roughPercent,
  sum,
  whole,
} from "../format.js";
import { uprightBars } from "../plots.js";
import { region } from "../region.js";
import { metricRoute } from "../route.js";

const metricLink = (name) => link(`#${metricRoute(name)}`, name);

function reportsByDay(metrics) {
  const totals = new Map();
  for (const { day, reports } of metrics.flatMap((metric) => metric.days)) {
    totals.set(day, (totals.get(day) ?? 0) + reports);
  }
  return [...totals].sort().map(([day, reports]) => ({ day, reports }));
}

function traffic({ plan, metrics }) {
  const days = reportsByDay(metrics);
  if (!days.length) {
    return state(
      "No reports yet",
      "Devices upload once their first day has closed, and this page fills by itself. To try it now, run hubbub simulate with --collector.",
    );
  }
  const latest = days.at(-1);
  const bars = days.map(({ day, reports }) => ({
    x: day,
    value: reports,
    details: [longDay(day), plural(reports, "report")],
  }));
  const total = (key) => sum(metrics.map((metric) => metric[key]));
  const [pending, quarantined] = [total("pending"), total("quarantined")];
  return [
    quarantined > 0 &&
      notice(
        "warning",
        `${plural(quarantined, "report")} could not be counted`,
        "The aggregator set them aside, and its log says why.",
      ),
    figures(
      {
        label: "Reports",
        value: compact(total("reports")),
        note: pending ? `${compact(pending)} more being counted` : "all of them randomized",
      },
      { label: "Latest day", value: compact(latest.reports), note: longDay(latest.day) },
      {
        label: "Days with reports",
        value: whole(days.length),
        note: `kept for ${plural(plan.retention_days, "day")}`,
      },
      {
        label: "Daily budget",
        value: epsilon(plan.daily_epsilon),
        note: "all categories together",
      },
    ),
    card(
      "Reports by day",
      "Busy and idle devices send the same number of reports, so this shows the fleet's size and not its activity.",
      uprightBars("Reports by day", bars, {
        height: 200,
        xaxis: { days: days.map(({ day }) => day) },
        yaxis: { tickformat: "~s" },
      }),
    ),
    card(
      "Metrics",
      null,
      table(
        "Metrics",
        metrics,
        {
          Metric: ({ name }) => metricLink(name),
          Kind: ({ kind }) => kind,
          Mechanism: ({ mechanism, shuffled }) => [mechanism, " ", shuffled && badge("shuffled")],
          Reports: ({ reports }) => [
            reports < plan.min_reports && badge("not enough data", "warning"),
            " ",
            whole(reports),
          ],
          Days: (metric) => whole(metric.days.length),
          "ε a report": (metric) => amount(metric.epsilon),
        },
        3,
      ),
    ),
  ];
}

function budget({ name, daily_epsilon, reports_per_day, tiers, metrics, losses }) {
  const part = ({ chance }, at) =>
    element("i", { style: { background: `var(--${seriesColour(at)})`, flex: chance } });
  const entry = (metric, at) => ({
    name: [metricLink(metric.name), ` ${roughPercent(metric.chance)}`],
    colour: seriesColour(at),
  });
  const stricter = tiers.length
    ? ` A person may choose ${tiers.map(epsilon).join(" or ")} instead.`
    : "";
  const loss = ({ days, epsilon: spent, delta, tight_epsilon, tight_delta, meaning }) => [
    element("dt", {}, plural(days, "day")),
    element(
      "dd",
      {},
      element("b", {}, epsilon(spent)),
      delta > 0 && ` at ${chanceOfFailure(delta)}`,
      tight_epsilon < spent * 0.95 &&
        `, or ${epsilon(tight_epsilon)} at ${chanceOfFailure(tight_delta)}`,
      muted(meaning),
    ),
  ];
  return card(
    name,
    `${epsilon(daily_epsilon)} a day, spent on ${plural(reports_per_day, "report")}.${stricter} Shared by:`,
    element("div", { class: "split" }, metrics.map(part)),
    legend(metrics.map(entry)),
    element("dl", { class: "losses" }, losses.map(loss)),
  );
}

export function overviewPage(site) {
  const results = region(
    async () => traffic(site),
    () => site.metrics,
  );
  results.load();
  return {
    nodes: [
      heading(
        "Overview",
        "What the fleet has sent, and what it costs each installation in privacy.",
      ),
      results.node,
      element(
        "header",
        { class: "heading section" },
        element("h2", {}, "Budgets and privacy loss"),
        muted(
          "The worst case for one installation: an observer links all its reports, and tries to tell which of two equally likely stories about it is true.",
        ),
      ),
      columns(site.plan.categories.map(budget)),
    ],
    refresh: results.refresh,
  };
}
