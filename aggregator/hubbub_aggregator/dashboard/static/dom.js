// The pieces that pages are made of. Strings always become text nodes: nothing here parses HTML.

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The page's policy forbids style attributes, but not setting properties.
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** Flattens, and drops what `condition && node` leaves behind. */
export const present = (children) => [children].flat(Infinity).filter(Boolean);

export const muted = (...text) => element("p", { class: "muted" }, text);
export const link = (href, text) => element("a", { href }, text);
export const badge = (text, tone = "") => element("span", { class: `badge ${tone}` }, text);
export const stack = (...children) => element("div", { class: "stack" }, children);
export const columns = (...children) => element("div", { class: "columns" }, children);
export const narrowColumns = (...children) => element("div", { class: "columns narrow" }, children);
export const withAside = (main, aside) => element("div", { class: "columns aside" }, main, aside);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export function heading(title, ...lead) {
  document.title = `${title} · Hubbub`;
  return element("header", { class: "heading" }, element("h1", {}, title), element("p", {}, lead));
}

export function card(title, caption, ...children) {
  const header = element("header", {}, element("h2", {}, title), caption && muted(caption));
  return element("section", { class: "card" }, header, children);
}

export function notice(tone, title, ...text) {
  return element("div", { class: `notice ${tone}` }, element("strong", {}, title), text);
}

/** Stands where results would be: nothing yet, not enough data, or a failure. */
export function state(title, text, ...actions) {
  const words = [element("h2", {}, title), element("p", {}, text)];
  return element("section", { class: "card state", role: "status" }, words, actions);
}

/** Headline numbers, each `{label, value, note}`. */
export function figures(...items) {
  const figure = ({ label, value, note }) =>
    element(
      "div",
      {},
      element("dt", {}, label),
      element("dd", {}, value, note && element("small", {}, note)),
    );
  return element("dl", { class: "figures" }, present(items).map(figure));
}

/** `cells` maps each column's title to a function of the row; a falsy one drops the column. The first `words` hold no numbers. */
export function table(label, rows, cells, words = 1) {
  const shown = Object.entries(cells).filter(([, cell]) => cell);
  const titles = shown.map(([title], at) =>
    element("th", { scope: "col", class: at < words && "words" }, title),
  );
  const line = (row) =>
    shown.map(([, cell], at) =>
      element(at ? "td" : "th", { scope: !at && "row", class: at < words && "words" }, cell(row)),
    );
  const body = element(
    "tbody",
    {},
    rows.map((row) => element("tr", {}, line(row))),
  );
  return element(
    "div",
    { class: "scroller", role: "region", tabindex: 0, "aria-label": label },
    element("table", {}, element("thead", {}, element("tr", {}, titles)), body),
  );
}

/** A chart's numbers, for screen readers, keyboards and copying. */
export function foldedTable(label, rows, cells) {
  const summary = element("summary", {}, "Show as a table");
  return element("details", { "data-label": label }, summary, table(label, rows, cells));
}
