// The service's messages in the words of the screen. They are written for callers of the API, and so name its fields.

import { probabilityText, shortened } from "./numbers.js";

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");
/** @param {string} name */
export const capitalized = (name) => name[0].toUpperCase() + words(name.slice(1));

/** The labels of the fields of terms, priors and contrasts, which any screen may show. A screen adds its own. */
const LABELS = {
  reference_sd: "“SD of the feature”",
  modeled_as: "“Modeled as”",
  modeled_shift: "“Shift”",
  molar_mass: "“Molar mass”",
  time_unit: "“Time unit”",
  over_time: "“Change over time”",
  joint_prior: "joint prior",
  scale_matrix: "scale matrix",
  hazard_ratio_for: "“Prior describes a hazard ratio”",
  hazard_ratio: "hazard ratio",
  error_estimate: "the Monte Carlo error",
  meanlog: "“Mean of log”",
  sdlog: "“SD of log”",
  sd: "SD",
  multivariate_student_t: "multivariate Student t",
  student_t: "Student t",
  half_student_t: "half Student t",
  b_spline: "B-spline",
  "Give from as well": "Fill in “A’s level” as well",
  "Give from for the one that moves, and under the same label a row with from equal to to for one that is held fixed":
    "Fill in “A’s level” for the one that moves. For one that is held fixed, use “Also move” with equal levels",
  "modeled_as: log": "“Modeled as” log",
  "neither times nor over_time": "neither “Multiplied by” nor “Change over time”",
  "An empty list means": "An empty field means",
  "as lower or upper": "as “Truncate below” or “Truncate above”",
  "lower must be less than upper": "The lower end must be less than the upper",
  "set lower to": "set “Truncate below” to",
  "list in causes": "list under “Causes”",
  "jags, nimble and pymc": "JAGS, NIMBLE and PyMC",
  "and stan nearly": "and Stan nearly",
  "The target stan": "Stan",
  "Or send cover: true, to fit": "The API and the clients can also fit",
  Send: "Give",
  send: "give",
  "Give this term a prior, or give the request a joint_prior": "Give this term a prior",
};

/** Other names of the API, which read well enough without their underscores. */
const SPACED = `multivariate_normal half_normal half_cauchy natural_spline restricted_cubic growth_rate shrinkage_rate
  time_to_growth random_intercept random_slope stein_fojo follow_up`.split(/\s+/);

/** @type {Record<string, string>} */
const ITEMS = {
  terms: "term",
  to: "new term",
  components: "component",
  transform: "transform",
  studies: "study",
  knots: "knot",
};

/** @type {Record<string, string>} */
let labels = {};
let names = /$^/g;
/** The page is drawn at each key, and the pattern is slow to make. @type {object | null | undefined} */
let inUse = null;

/** @param {string[]} keys Matches any of them as a whole word, and the longest where several fit. */
function anyOf(keys) {
  const escaped = keys.toSorted((a, b) => b.length - a.length).map((key) => key.replace(/[^\w ]/g, "\\$&"));
  return new RegExp(`(?<!\\w)(?:${escaped.join("|")})(?!\\w)`, "g");
}

/** What the open screen calls the terms and coefficients that the service has named. @type {Map<string, string>} */
const called = new Map();

/** Adds to those, for this drawing of the page. The first word for a name holds. @param {[string, string][]} pairs */
export function callTerms(pairs) {
  for (const [name, shown] of pairs) if (!called.has(name)) called.set(name, shown);
}

/** Text in which a term has the screen's word in place of an automatic name. @param {string} text */
export const withTermsCalled = (text) =>
  called.size ? text.replace(anyOf([...called.keys()]), (name) => called.get(name) ?? name) : text;

/** @param {Record<string, string>} [own] The open screen's. A key is a name or a whole phrase of a message. */
export function useLabels(own) {
  called.clear();
  if (own === inUse) return;
  inUse = own;
  labels = { ...Object.fromEntries(SPACED.map((name) => [name, words(name)])), ...LABELS, ...own };
  names = anyOf(Object.keys(labels));
}

/** @param {string} text */
function reworded(text) {
  return shortened(withTermsCalled(text))
    .replace(/\b(terms|to|components|transform|studies|knots)\[(\d+)\]\.?(?=(\w?))/g, (whole, list, index, follows) => {
      const end = whole.endsWith(".") ? (follows ? "’s " : ".") : "";
      return `${ITEMS[list]} ${Number(index) + 1}${end}`;
    })
    .replace(names, (name) => labels[name])
    .replace(/\b(is|are|and) null\b/g, "$1 not shown")
    .replace(/(?<![\d.])(100|0)\.0+%/g, (_, percent) => probabilityText(percent / 100));
}

/**
 * What stands in quotes is the user's own text, and stays as it is. So do a limit just short of 1, and the names that
 * may be typed in “Multiplied by”.
 * @param {string} message
 */
export function plain(message) {
  const parts = message
    .replace('Say "unit": ', "Make the unit ")
    .split(/((?<!\w)'[^']*'(?!\w)|"[^"]*"|at most 0\.9+(?!\d)|(?<=^No term is named .*)Use one of: .*)/);
  const text = parts.map((part, index) => (index % 2 ? part : reworded(part))).join("");
  return text.replace(/(?<=^|\. )(?:new )?term(?= \d)/g, capitalized);
}
