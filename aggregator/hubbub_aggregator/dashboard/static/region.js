// A part of the page that loads: it shows progress and failure, and reloads without a jump.

import { button, element, present, state } from "./dom.js";

export function failure(error, retry) {
  return state("That did not load", error.message, button("Try again", retry));
}

/**
 * `build(signal)` resolves to the content; only the latest load is ever shown.
 * `refresh` loads again if `watch()` has changed since the last load began.
 */
export function region(build, watch = () => null) {
  const loading = element("div", { class: "card state loading", role: "status" }, element("p", {}, "Loading…"));
  const node = element("div", { class: "stack" }, loading);
  let running = null;
  let seen = null;

  async function load({ quietly = false } = {}) {
    running?.abort();
    const { signal } = (running = new AbortController());
    seen = JSON.stringify(watch());
    node.ariaBusy = quietly ? null : "true";
    const content = await build(signal).catch((error) => failure(error, load));
    if (signal.aborted) return;
    running = null;
    replaceKeepingPlace(node, content);
    node.ariaBusy = null;
  }

  function refresh() {
    // Never cut a load short: while reports keep arriving, a slow one would never end.
    if (!running && seen !== JSON.stringify(watch())) load({ quietly: true });
  }

  return { node, load, refresh, running: () => running !== null };
}

function replaceKeepingPlace(node, content) {
  const focusable = () => [...node.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = focusable().indexOf(document.activeElement);
  const opened = [...node.querySelectorAll("details[open]")].map(({ dataset }) => dataset.label);
  node.replaceChildren(...present(content));
  for (const details of node.querySelectorAll("details")) details.open = opened.includes(details.dataset.label);
  focusable()[focused]?.focus({ preventScroll: true });
}
