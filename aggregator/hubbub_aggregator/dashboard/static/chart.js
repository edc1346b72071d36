// The one place that talks to plotly: loading, theme, sizing and the escaping of labels.

import { element, present } from "./dom.js";

// The page loads the bundle beside itself, not before: it is large, and text need not wait for it.
const plotlyLoaded =
  window.Plotly ??
  new Promise((loaded) => document.getElementById("plotly").addEventListener("load", loaded));
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  doubleClick: false,
  showTips: false,
  typesetMath: false,
};
const SERIES_COLOURS = 8;
const ruler = document.createElement("canvas").getContext("2d");

/** Plotly reads tags and entities in labels, links included. Every string from data goes through this. */
export const plain = (text) => String(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const graphemes = new Intl.Segmenter();
export function shorten(text, length) {
  if (text.length <= length) return text;
  const letters = [...graphemes.segment(text)].map(({ segment }) => segment);
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

/** In pixels. Plotly can fit margins to labels itself, but draws the whole chart again to do it. */
export function widest(labels, size) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(Math.max(...labels.map((label) => ruler.measureText(label).width)));
}

/** Colours go by the names of the style sheet's properties. */
export const seriesColour = (index) => `series-${index % SERIES_COLOURS}`;

function themed({ xaxis, yaxis, margin, ...layout }, colour) {
  const axis = ({ title, ...given } = {}) => ({
    fixedrange: true,
    zeroline: false,
    gridcolor: colour("line"),
    ticklabelstandoff: 6,
    tickangle: 0,
    separatethousands: true,
    title: { text: title, standoff: 8, font: { size: 12 } },
    ...given,
  });
  return {
    margin: { l: 56, r: 20, t: 8, b: xaxis?.title ? 50 : 28, ...margin },
    paper_bgcolor: colour("surface"),
    plot_bgcolor: colour("surface"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") },
    hoverlabel: {
      bgcolor: colour("surface"),
      bordercolor: colour("faint"),
      font: { color: colour("text") },
      align: "left",
    },
    showlegend: false,
    barcornerradius: 3,
    xaxis: axis(xaxis),
    yaxis: axis(yaxis),
    ...layout,
  };
}

class Chart extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#draw());
  #draw = async () => {
    await plotlyLoaded;
    if (!this.isConnected || !this.clientWidth) return;
    const style = getComputedStyle(this);
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    const size = { width: this.clientWidth, height: this.clientHeight };
    const { traces, ...layout } = this.describe(colour, size.width);
    await Plotly.react(this, present(traces), { ...themed(layout, colour), ...size }, CONFIG);
    this.dataset.drawn = "";
  };

  connectedCallback() {
    this.#resizes.observe(this);
    darkScheme.addEventListener("change", this.#draw);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    darkScheme.removeEventListener("change", this.#draw);
    window.Plotly?.purge(this);
  }
}
customElements.define("hubbub-chart", Chart);

/** Entries are `{name, colour, shape}`. The name may be a node, and the shape is a class of the style sheet. */
export function legend(...entries) {
  const entry = ({ name, colour, shape }) =>
    element(
      "li",
      {},
      element("i", { class: shape, style: { color: `var(--${colour})` } }),
      element("bdi", {}, name),
    );
  return (
    present(entries).length > 0 && element("ul", { class: "legend" }, present(entries).map(entry))
  );
}

/** `describe(colour, width)` returns `{traces, ...layout}`, and is asked again when the theme or the width changes. */
export function chart(label, height, describe) {
  const attributes = { role: "img", "aria-label": label, style: { height: `${height}px` } };
  return Object.assign(element("hubbub-chart", attributes), { describe });
}
