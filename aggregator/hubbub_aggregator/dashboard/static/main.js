// Navigation, and the poll that keeps the open page current.

import { get } from "./api.js";
import { element, link, notice, present, state } from "./dom.js";
import { explorerPage } from "./pages/explorer.js";
import { metricPage } from "./pages/metric.js";
import { overviewPage } from "./pages/overview.js";
import { plannerPage } from "./pages/planner.js";
import { failure } from "./region.js";
import { currentRoute, metricRoute } from "./route.js";

const POLL_MILLISECONDS = 3000;

const content = document.getElementById("content");
const navigation = document.getElementById("navigation");
const outage = notice(
  "warning",
  "Not up to date",
  "The aggregator is not answering. This page will catch up when it does.",
);
outage.role = "alert";

// `plan` is fixed while the aggregator runs; `metrics` holds the latest report counts.
const site = { plan: null, metrics: [] };
const pages = new Map();
let page = null;

function addPage(path, title, build) {
  pages.set(path, build);
  navigation.append(link(`#${path}`, title));
}

function missingPage() {
  return {
    nodes: state(
      "No such page",
      "The plan may have changed since this link was made.",
      link("#/", "Go to the overview"),
    ),
  };
}

function show() {
  const { path } = currentRoute();
  for (const anchor of navigation.querySelectorAll("a")) {
    anchor.ariaCurrent = anchor.hash === `#${path}` ? "page" : null;
    if (anchor.ariaCurrent) navigation.scrollLeft = anchor.offsetLeft - navigation.clientWidth / 3;
  }
  page = (pages.get(path) ?? missingPage)(site);
  content.replaceChildren(...present(page.nodes));
}

async function readCounts() {
  const { metrics } = await get("v1/metrics");
  const planOf = (listed) =>
    JSON.stringify(listed.map(({ name, digest, category, by }) => [name, digest, category, by]));
  // The aggregator has restarted with an edited plan.
  if (page && planOf(metrics) !== planOf(site.metrics)) return location.reload();
  site.metrics = metrics;
  // A simulator writes its truth a moment after its reports, so it is watched apart.
  if (site.plan.has_truth) site.truth = await get("v1/truth");
}

async function poll() {
  if (!document.hidden) {
    try {
      await readCounts();
      if (outage.isConnected) show();
      await page.refresh?.();
    } catch {
      if (!outage.isConnected) content.prepend(outage);
    }
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

async function start() {
  site.plan = await get("v1/overview");
  await readCounts();
  document.getElementById("plan-name").textContent = site.plan.has_truth
    ? `${site.plan.name} (simulated)`
    : site.plan.name;
  addPage("/", "Overview", overviewPage);
  navigation.append(element("span", {}, "Metrics"));
  for (const { name } of site.metrics)
    addPage(metricRoute(name), name, () => metricPage(site, name));
  navigation.append(element("span", {}, "Before you collect"));
  addPage("/planner", "Planner", plannerPage);
  addPage("/explorer", "Explorer", explorerPage);
  addEventListener("hashchange", () => {
    show();
    content.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  show();
  setTimeout(poll, POLL_MILLISECONDS);
}

document.getElementById("skip").addEventListener("click", () => content.focus());
start().catch((error) => content.replaceChildren(failure(error, () => location.reload())));
