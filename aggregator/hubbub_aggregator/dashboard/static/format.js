const formatter = (options) => {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (Number.isFinite(value) ? format.format(value).replace("-", "−") : "–");
};

export const whole = formatter({ maximumFractionDigits: 0, signDisplay: "negative" });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", maximumSignificantDigits: 3 });
export const roughly = formatter({ maximumSignificantDigits: 2 });
export const signed = formatter({ maximumSignificantDigits: 2, signDisplay: "exceptZero" });
export const fixedPercent = formatter({ style: "percent", minimumFractionDigits: 1 });
export const roughPercent = formatter({ style: "percent", maximumSignificantDigits: 2 });

/** Three significant digits, or the whole number where that says more. */
export const amount = formatter({
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** A format that tells at least 500 values of this range apart, however far from zero it lies. */
export function measuredBetween(low, high) {
  const digits = (size) =>
    Math.min(20, Math.max(0, Math.ceil(Math.log10((500 * size) / (high - low)))));
  if (high - low < 1e7)
    return formatter({ maximumFractionDigits: digits(1), signDisplay: "negative" });
  return formatter({
    notation: "compact",
    maximumSignificantDigits: 1 + digits(Math.max(-low, high)),
  });
}

const privacyLoss = formatter({
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
  roundingMode: "ceil",
});

/** Rounded up, since a privacy loss may be overstated and never understated. */
export const epsilon = (value) => `ε = ${privacyLoss(value)}`;
export const chanceOfFailure = (delta) => `δ = ${Number(delta.toPrecision(3)).toExponential()}`;

const dayFormatter = (options) => {
  const format = new Intl.DateTimeFormat("en", {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
    ...options,
  });
  return (day) => format.format(new Date(day));
};
export const shortDay = dayFormatter();
export const longDay = dayFormatter({ year: "numeric" });

export const interval = ({ low, high }, format = whole) => `${format(low)} to ${format(high)}`;
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);
