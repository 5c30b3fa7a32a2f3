// The screen's words for the names and the advice in the service's messages.

/** @type {Record<string, string>} */
export const LABELS = {
  se: "SE",
  Send: "Give",
  "a reference_sd on a term": "“SD of the feature” on the term",
  "give its term a reference_sd": "fill in “SD of the feature”",
  "Send a known analyte, or molar_mass in g/mol": "Fill in the term’s “Analyte” or “Molar mass”",
  "State its ends and the median as beliefs": "Check it for a slip",
  " If the ends are exact, state them as a belief.": "",
  "set lower to 0": "set its lower end to 0",
  "lower must be less than upper": "The lower end must be less than the upper",
  "one whole number in digits, such as 10": "a whole number, such as 3",
  "Leave out those to be found": "Empty the fields of those that the experts are to set",
  "Add a belief at another probability, or give a parameter": "Add a quantile, or put chips in more bins",
};

/** Advice for callers of the API, and what the marked control says already. @type {[RegExp, string][]} */
const REPLACED = [
  [/^(?:Study|Expert) (['"]).*?\1: /, ""],
  [/, and at most 0\.9+\d*/, ", and under 1"],
  [/ Put the bound on the term's prior.*$/, " Give a probability between them, such as 0.95."],
];

/** @param {string} message */
export const trimmed = (message) => REPLACED.reduce((text, [pattern, rest]) => text.replace(pattern, rest), message);
