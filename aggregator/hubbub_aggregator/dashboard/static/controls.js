// Inputs whose values live in the URL, so that every view can be bookmarked and shared.

import { element, present } from "./dom.js";
import { currentRoute, setParameter } from "./route.js";

const initialValue = (name, fallback) => String(currentRoute().parameters.get(name) ?? fallback);

function control(name, caption, input, read = () => input.value) {
  return { name, read, input, node: element("label", {}, element("span", {}, caption), input) };
}

/** `options` are [value, text] pairs; the first is the default. `offer` adds those that are new. */
export function select(name, label, options) {
  const input = element("select");
  function offer(more) {
    const known = new Set([...input.options].map(({ value }) => value));
    input.append(
      ...more
        .filter(([value]) => !known.has(String(value)))
        .map(([value, text]) => element("option", { value }, text)),
    );
  }
  const chosen = initialValue(name, options[0][0]);
  offer(options);
  // A value typed into the URL is shown and sent as it is, and the server says if it is wrong.
  offer([[chosen, chosen]]);
  input.value = chosen;
  return { ...control(name, label, input), offer };
}

/** Moves through `stops`, which may be unevenly spaced; a number from the URL becomes one more. */
export function slider(name, label, stops, fallback, format) {
  const given = Number(initialValue(name, fallback));
  const start = Number.isFinite(given) ? given : fallback;
  const values = [...new Set([...stops, start])].sort((a, b) => a - b);
  const input = element("input", {
    type: "range",
    max: values.length - 1,
    value: values.indexOf(start),
    "aria-label": label,
  });
  const output = element("output", { "aria-hidden": "true" });
  const read = () => values[input.value];
  const show = () => input.setAttribute("aria-valuetext", (output.textContent = format(read())));
  input.addEventListener("input", show);
  show();
  return control(name, [label, output], input, read);
}

/** 1, 2, 5, 10, 20, ... from `low` to `high`. */
export function roundStops(low, high) {
  const stops = [];
  for (let power = -6; power <= 9; power++)
    stops.push(...[1, 2, 5].map((digit) => Number(`${digit}e${power}`)));
  return stops.filter((stop) => low <= stop && stop <= high);
}

export const EPSILON_STOPS = [0.1, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8];

/**
 * Lays controls out, and calls `onChange(control)` after one is moved.
 * `values()` omits the blank ones, and keys each by its `parameter` or else its name.
 */
export function form(controls, onChange, { layout = "", actions = [] } = {}) {
  const shown = present(controls);
  for (const moved of shown) {
    moved.input.addEventListener("change", () => {
      setParameter(moved.name, moved.read());
      onChange(moved);
    });
  }
  const entries = () => shown.map(({ name, parameter, read }) => [parameter ?? name, read()]);
  return {
    node: element(
      "div",
      { class: `controls ${layout}` },
      shown.map(({ node }) => node),
      actions,
    ),
    values: () => Object.fromEntries(entries().filter(([, value]) => value !== "")),
  };
}
