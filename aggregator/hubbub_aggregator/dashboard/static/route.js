// Where the reader is, kept in the URL's fragment: #/metrics/emoji?from=2027-01-02&locale=en

export function currentRoute() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  return { path: path || "/", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export const metricRoute = (name) => `/metrics/${encodeURIComponent(name)}`;

/** Records a control's value without adding a history entry or reloading the page. */
export function setParameter(name, value) {
  const { path, parameters } = currentRoute();
  const kept = Object.entries({ ...parameters, [name]: value }).filter(([, given]) => given !== "");
  history.replaceState(null, "", `#${path}${kept.length ? "?" : ""}${new URLSearchParams(kept)}`);
}
