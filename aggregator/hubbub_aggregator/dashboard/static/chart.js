// The one place that talks to plotly: loading, theme, sizing and the escaping of labels.

import { element } from "./dom.js";

// Loaded beside the page, not before it: the bundle is large and text need not wait for it.
const plotlyLoaded = new Promise((onload) => {
  document.head.append(element("script", { src: "static/plotly.min.js", onload }));
});
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false };

/** Plotly reads tags and entities in labels, links included. Every string from data goes through this. */
export const plain = (text) => String(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function shorten(text, length) {
  const letters = [...new Intl.Segmenter().segment(String(text))].map(({ segment }) => segment);
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : String(text);
}

export function palette() {
  const style = getComputedStyle(document.body);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const series = read("series").split(/\s+/);
  const names = ["surface", "line", "text", "muted", "accent", "bar", "faint", "truth", "bad"];
  return {
    ...Object.fromEntries(names.map((name) => [name, read(name)])),
    series: (index) => series[index % series.length],
    font: style.fontFamily,
  };
}

/** A six-digit hex colour, mostly transparent. */
export const wash = (colour) => `${colour}2b`;

function themed({ xaxis, yaxis, ...layout }, colours) {
  const axis = ({ title, ...given } = {}) => ({
    automargin: true,
    fixedrange: true,
    zeroline: false,
    gridcolor: colours.line,
    ticklabelstandoff: 6,
    title: { text: title, standoff: 10 },
    ...given,
  });
  return {
    margin: { l: 4, r: 14, t: 8, b: 4 },
    paper_bgcolor: colours.surface,
    plot_bgcolor: colours.surface,
    font: { family: colours.font, size: 12, color: colours.muted },
    hoverlabel: { bgcolor: colours.surface, bordercolor: colours.faint, font: { color: colours.text }, align: "left" },
    legend: { orientation: "h", traceorder: "normal", x: 0, xref: "container", y: 1, yanchor: "bottom" },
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
    const colours = palette();
    const size = { width: this.clientWidth, height: this.clientHeight };
    const { traces, ...layout } = this.describe(colours, size.width);
    await Plotly.react(this, traces.filter(Boolean), { ...themed(layout, colours), ...size }, CONFIG);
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

/** `describe(colours, width)` returns `{traces, ...layout}`, and is asked again when either changes. */
export function chart(label, height, describe) {
  const attributes = { role: "img", "aria-label": label, style: { height: `${height}px` } };
  return Object.assign(element("hubbub-chart", attributes), { describe });
}
