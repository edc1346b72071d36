// A part of the page that loads: it shows progress and failure, and reloads without a jump.

import { button, element, present, state } from "./dom.js";

// While reports keep arriving, an open page keeps the aggregator busy for at most a fifth of the time.
const REST_PER_WORK = 4;

export function failure(error, retry) {
  return state("That did not load", error.message, button("Try again", retry));
}

/**
 * `build(signal, quietly)` resolves to the content; only the latest load is ever shown.
 * `refresh` loads again if `watch()` has changed since the last load began.
 */
export function region(build, watch = () => null) {
  const loading = element(
    "div",
    { class: "card state loading", role: "status" },
    element("p", {}, "Loading…"),
  );
  const node = element("div", { class: "stack" }, loading);
  let running = null;
  let seen = null;
  let restedAt = 0;

  async function load(quietly = false) {
    running?.abort();
    const { signal } = (running = new AbortController());
    const began = performance.now();
    seen = JSON.stringify(watch());
    node.ariaBusy = quietly ? null : "true";
    const content = await build(signal, quietly).catch((error) => failure(error, () => load()));
    if (signal.aborted) return;
    running = null;
    if (quietly) restedAt = performance.now() + REST_PER_WORK * (performance.now() - began);
    replaceKeepingPlace(node, content);
    node.ariaBusy = null;
  }

  // Never cut a load short: while reports keep arriving, a slow one would never end.
  const resting = () => running !== null || performance.now() < restedAt;

  function refresh() {
    if (!resting() && seen !== JSON.stringify(watch())) load(true);
  }

  return { node, load, refresh, resting };
}

function replaceKeepingPlace(node, content) {
  const focusable = () => [...node.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = focusable().indexOf(document.activeElement);
  const opened = [...node.querySelectorAll("details[open]")].map(({ dataset }) => dataset.label);
  node.replaceChildren(...present(content));
  for (const details of node.querySelectorAll("details"))
    details.open = opened.includes(details.dataset.label);
  focusable()[focused]?.focus({ preventScroll: true });
}
