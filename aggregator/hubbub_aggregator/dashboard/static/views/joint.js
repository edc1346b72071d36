// A few attributes together: each alone as bars, and each pair as a shaded table.

import { card, columns, element, foldedTable, narrowColumns, table } from "../dom.js";
import { interval, fixedPercent } from "../format.js";
import { barLegend, rankedBars, reachOf } from "../plots.js";

// The darkest cell stays light enough for its text to be read.
const DEEPEST_SHADE = 55;

const title = ({ fields }) => fields.join(" × ");

function singles(marginals) {
  const bars = ({ cells }) =>
    cells.map((cell) => ({
      ...cell,
      label: cell.values[0],
      value: cell.share,
      details: [`${fixedPercent(cell.share)} (${interval(cell, fixedPercent)})`],
    }));
  const all = marginals.flatMap(bars);
  const panel = (marginal) =>
    element(
      "div",
      {},
      element("h3", {}, title(marginal)),
      rankedBars(title(marginal), bars(marginal), { most: reachOf(all) }),
    );
  return card(
    "Each attribute",
    "Share of active device-days.",
    barLegend(all),
    narrowColumns(marginals.map(panel)),
  );
}

function pair({ fields: [down, across], cells }) {
  const valuesOf = (field) => [...new Set(cells.map(({ values }) => values[field]))];
  const largest = Math.max(...cells.map(({ share }) => share));
  const shaded = (row, column) => {
    const cell = cells.find(({ values }) => values[0] === row && values[1] === column);
    const background = `color-mix(in srgb, var(--bar) ${(DEEPEST_SHADE * cell.share) / largest}%, var(--page))`;
    const notes = [
      interval(cell, fixedPercent),
      cell.truth != null && `truth ${fixedPercent(cell.truth)}`,
    ];
    return element(
      "div",
      { class: "cell", style: { background } },
      fixedPercent(cell.share),
      notes.map((note) => note && element("small", {}, note)),
    );
  };
  const grid = table(`${down} by ${across}`, valuesOf(0), {
    [`${down}\u00a0↓ ${across}\u00a0→`]: (row) => row,
    ...Object.fromEntries(
      valuesOf(1).map((column) => [`${column} `, (row) => shaded(row, column)]),
    ),
  });
  grid.classList.add("shaded");
  return card(
    `${down} × ${across}`,
    "Share of active device-days with both values, and its 95% interval.",
    grid,
  );
}

function listed(marginal) {
  return card(
    title(marginal),
    null,
    foldedTable(title(marginal), marginal.cells, {
      Values: ({ values }) => values.join(", "),
      Share: ({ share }) => fixedPercent(share),
      "95% interval": (cell) => interval(cell, fixedPercent),
      "True share": marginal.cells[0].truth != null && (({ truth }) => fixedPercent(truth)),
    }),
  );
}

async function main({ tables }, source) {
  const asked = tables.flatMap(({ fields, cells }) =>
    cells.map(({ values }) => Object.fromEntries(fields.map((field, at) => [field, values[at]]))),
  );
  const truth = await source.truth({ cells: asked });
  tables.flatMap(({ cells }) => cells).forEach((cell, at) => (cell.truth = truth?.cells[at]));
  const ofSize = (size) => tables.filter(({ fields }) => fields.length === size);
  return [singles(ofSize(1)), columns(ofSize(2).map(pair)), ofSize(3).map(listed)];
}

export const joint = { main };
