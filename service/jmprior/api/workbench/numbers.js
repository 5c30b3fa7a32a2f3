// Reading typed numbers strictly, and writing the service's numbers briefly.

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?(inf|infinity|∞)$/i;

/** `{value}` or `{message}`. A comma is never guessed at: 1,500 is two different numbers in two countries. */
export function readNumber(typed, unbounded) {
  const text = typed.replaceAll("−", "-");
  if (unbounded && INFINITY.test(text)) return { value: text.startsWith("-") ? "-Inf" : "Inf" };
  if (text.includes(",")) return { message: "Write decimals with a point, as in 1.5, and thousands with no comma." };
  if (!DECIMAL.test(text)) return { message: "This must be a number, such as 0.25 or 1e-4." };
  const value = Number(text);
  if (!Number.isFinite(value)) return { message: "This number is too large." };
  if (value === 0 && /^[^e]*[1-9]/i.test(text)) return { message: "This number is too close to 0." };
  return { value };
}

/** A hazard ratio. One that is beyond a double is null, and is then written through its log. */
export function ratioText(value, log = null) {
  if (!value) return log === null ? "out of range" : `exp(${log.toPrecision(4)})`;
  if (value < 0.001 || value >= 1e5) return value.toExponential(2);
  if (value < 0.1) return value.toPrecision(3);
  // So that a narrow interval does not read as "1.000 to 1.000".
  const gap = Math.abs(value - 1);
  if (gap > 1e-9 && gap < 0.005) return value.toFixed(gap < 1e-4 ? 9 : 5);
  return value < 1 ? value.toFixed(3) : value < 1000 ? value.toPrecision(4) : value.toFixed(0);
}

export const intervalText = (row) => `${ratioText(row.lower, row.log_lower)} to ${ratioText(row.upper, row.log_upper)}`;

export function probabilityText(p) {
  if (p > 0 && p < 0.001) return "< 0.001";
  return p > 0.999 && p < 1 ? "> 0.999" : p.toFixed(3);
}
