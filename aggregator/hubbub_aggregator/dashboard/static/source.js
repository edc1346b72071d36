// The requests that a metric's views can make, under one choice of filters.

import { get, metricPath, post } from "./api.js";

/** What the plan says of a metric, and its latest report counts. */
export function describe(site, name) {
  const metric = {
    ...site.metrics.find((listed) => listed.name === name),
    ...site.plan.metrics[name],
  };
  // A model's round is a segment to the servers, but nothing that a reader would filter by.
  const { round, ...by } = metric.by;
  return { ...metric, by };
}

export function sourceFor(site, name, filters, signal) {
  const metric = describe(site, name);
  const selected = (day) => (filters.from ?? day) <= day && day <= (filters.to ?? day);
  return {
    metric,
    filters,
    days: metric.days.map(({ day }) => day).filter(selected),
    get: (view, changes) => get(metricPath(name, view), { ...filters, ...changes }, signal),

    /** The simulator's answers to `question`, or null for a real fleet. */
    async truth(question, changes) {
      if (!site.plan.has_truth) return null;
      const { from, to, top, ...segment } = { ...filters, ...changes };
      return post(`v1/truth/${name}`, { first: from, last: to, segment, ...question }, signal);
    },
  };
}
