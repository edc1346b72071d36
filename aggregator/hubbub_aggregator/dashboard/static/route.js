// Where the reader is, kept in the URL's fragment: #/metrics/emoji?from=2027-01-02&locale=en

export function currentRoute() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  return { path: path || "/", parameters: new URLSearchParams(query) };
}

export const metricRoute = (name) => `/metrics/${encodeURIComponent(name)}`;

/** Records a control's value without adding a history entry or reloading the page. */
export function setParameter(name, value) {
  const { path, parameters } = currentRoute();
  if (value === "") parameters.delete(name);
  else parameters.set(name, value);
  history.replaceState(null, "", `#${path}${parameters.size ? "?" : ""}${parameters}`);
}
