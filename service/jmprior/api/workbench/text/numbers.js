// Reading typed numbers strictly, and writing the service's numbers by the rule of its figures and its report.
// That rule is in render/figures/wording.py and rounding.py, and a test holds the two together.

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?(inf|infinity|∞)$/i;
// Outside these sizes of its log, a ratio's own digits say nothing, and it is written as exp(log).
const [NEAREST, FARTHEST] = [1e-7, 1e4];

/**
 * A comma is never guessed at: 1,500 is two different numbers in two countries.
 * @param {string} typed @returns {{ value?: number | string, message?: string }}
 */
export function readNumber(typed, unbounded = false) {
  const text = typed.replaceAll("−", "-");
  if (unbounded && INFINITY.test(text)) return { value: text.startsWith("-") ? "-Inf" : "Inf" };
  if (text.includes(",")) return { message: "Write decimals with a point, as in 1.5, and thousands with no comma." };
  if (!DECIMAL.test(text)) return { message: "This must be a number, such as 0.25 or 1e-4." };
  const value = Number(text);
  if (!Number.isFinite(value)) return { message: "This number is too large." };
  if (value === 0 && /^[^e]*[1-9]/i.test(text)) return { message: "This number is too close to 0." };
  return { value };
}

/** The numbers in a list. Spaces or semicolons part them, or commas that a space follows. @param {string} typed */
export const listed = (typed) => typed.split(/,?\s+|;|,$/).filter(Boolean);

/** @param {string} typed @returns {{ value?: unknown[], message?: string }} */
export function readNumbers(typed) {
  const read = listed(typed).map((each) => readNumber(each));
  if (read.some(({ message }) => message)) return { message: "Write numbers with spaces between them, as in 4 4.6 5." };
  return { value: read.map(({ value }) => value) };
}

/** A computed number in a field, where it must stay readable as a number. @param {number | string} value */
export const fieldText = (value) => (typeof value === "number" ? String(Number(value.toPrecision(6))) : value);

/** @param {number} exponent @param {string} mantissa */
function powerOfTen(exponent, mantissa) {
  const raised = [...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)] ?? "⁻").join("");
  return `${mantissa === "1" ? "" : `${mantissa}×`}10${raised}`;
}

/** @param {number} value @param {number} decimals */
const grouped = (value, decimals) =>
  value.toFixed(decimals).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));

/** A plain number, to `digits` significant digits or to a whole number. @param {number | null} value */
export function numberText(value, digits = 3) {
  if (value === null) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const [sign, size] = [value < 0 ? "−" : "", Math.abs(value)];
  if (size && !(size >= 1e-4 && size < 1e7)) {
    const [mantissa, exponent] = size
      .toExponential(digits - 1)
      .split("e")
      .map(Number);
    return sign + powerOfTen(exponent, String(mantissa));
  }
  const short = Number(size.toPrecision(digits));
  return sign + (short < 10 ** digits ? String(short) : grouped(size, 0));
}

/**
 * exp(log) to three digits, or to as many as tell it from 1, and from a ratio whose log is `spread` away.
 * @param {number | null} log
 */
export function ratioText(log, spread = 0) {
  if (log === null) return "–";
  if (!Number.isFinite(log)) return log > 0 ? "∞" : "0";
  if (Math.abs(log) < 1e-3 * spread && spread < Infinity && Math.abs(log) < 1e-4) log = 0;
  if (log && !(Math.abs(log) >= NEAREST && Math.abs(log) < FARTHEST)) return `exp(${numberText(log)})`;
  const decades = log / Math.LN10;
  if (!(decades >= -4 && decades < 5)) {
    const [mantissa, carried] = (10 ** (decades - Math.floor(decades))).toExponential(2).split("e");
    return powerOfTen(Math.floor(decades) + Number(carried), mantissa);
  }
  const finest = Math.min(...[spread || Math.abs(log), 1].filter((size) => size >= NEAREST));
  let digits = Math.max(3, 2 - Math.floor(Math.log10(2 * finest)));
  // As many decimals below 1 as above it.
  if (digits > 3 && log < 0) digits -= 1;
  const ratio = Number(Math.exp(log).toPrecision(digits));
  return grouped(ratio, Math.max(digits - 1 - Math.floor(Math.log10(ratio)), 0));
}

/** @param {Fields} row */
const spreadOf = (row) => (row.log_upper ?? Infinity) - (row.log_lower ?? -Infinity);

/** The interval of a row of hazard ratios. One with no width is written as one number. @param {Fields} row */
export function intervalText(row) {
  const [lower, upper] = [row.log_lower, row.log_upper].map((log) => ratioText(log, spreadOf(row)));
  if (row.log_lower === null && row.log_upper === null) return "–";
  return lower === upper ? `${lower} only` : `${lower} to ${upper}`;
}

/** @param {Fields} row */
export const medianText = (row) => ratioText(row.log_median, spreadOf(row));

/**
 * A percentage that is never rounded to certainty. `certain` says that a 0 or a 1 is exact.
 * @param {number | null} p
 */
export function probabilityText(p, certain = false) {
  if (p === null) return "–";
  if (certain && (p === 0 || p === 1)) return `${100 * p}%`;
  if (p < 0.001 || p > 0.999) return p < 0.5 ? "<0.1%" : ">99.9%";
  return `${Number((100 * p).toFixed(1))}%`;
}

/** @param {number} value @param {number} digits */
const toDigits = (value, digits) => Number(value.toPrecision(digits));

/**
 * Rounds the long numbers in a formula, a prior or a message. One of up to six digits was typed, and stays. A longer
 * one gets three, or as many as keep it within a twentieth of its distance from the other numbers there.
 * @param {string} text
 */
export function shortened(text) {
  const written = /(?<![\w.])(?:\d+\.\d+(?:e[-+]\d+)?|\d+)(?!\w|\.\d)/g;
  const neighbors = (text.match(written) ?? []).map(Number);
  return text.replace(written, (each) => {
    const value = Number(each);
    if (!each.includes(".") || toDigits(value, 6) === value) return each;
    if (toDigits(value, 6) === toDigits(value, 12)) return String(toDigits(value, 6));
    const gap = Math.min(...neighbors.map((other) => Math.abs(value - other)).filter((size) => size > 1e-9 * value));
    let digits = Math.max(3, value < 1e7 ? value.toFixed(0).length : 0);
    while (digits < 12 && Math.abs(toDigits(value, digits) - value) > gap / 20) digits++;
    return value.toPrecision(digits);
  });
}
