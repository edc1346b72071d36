// Requests to the aggregator. The browser adds the read token, which it asked for as a password.

export const metricPath = (name, view) => `v1/metrics/${encodeURIComponent(name)}/${view}`;

/** Relative to the page, so a proxy's prefix is kept; without its credentials, which fetch refuses. */
export function address(path, parameters) {
  const url = new URL(path, location.origin + location.pathname);
  url.search = new URLSearchParams(parameters);
  return url.href;
}

export const get = (path, parameters, signal) => request(address(path, parameters), { signal });

export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(address(path), { method: "POST", headers, body: JSON.stringify(body), signal });
}

async function request(url, options) {
  const response = await fetch(url, options).catch((cause) => {
    throw new Error("The aggregator cannot be reached.", { cause });
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The aggregator answered with status ${response.status}.`);
}
