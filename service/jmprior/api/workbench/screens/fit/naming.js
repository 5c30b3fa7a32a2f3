// Terms from the fitter's own names, with the fields for what those names leave out.

import { timeUnits } from "../../model/quantities.js";
import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { addButton, group, more, number, removeButton, row, select, text } from "../../parts/fields.js";
import { grid, gridRows } from "../../parts/grid.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { Problem, refuse } from "../../service/problem.js";
import { shortened } from "../../text/numbers.js";
import { counted, quoted } from "../../text/cells.js";
import { entries } from "./lists.js";

/** @typedef {import("./data.js").Fit} Fit */

/** Each fitter, and a name that only it gives. @type {[string, string, RegExp?][]} */
const FITTERS = [
  ["jmbayes2", "JMbayes2", /\b(value|slope|area|velocity|acceleration|Delta)[(.]/],
  ["rstanarm", "rstanarm", /^(Assoc|Event)[|.]/],
  ["jm", "JM", /^Assoct/],
  ["inlajoint", "INLAjoint", /^(CV|CS|SRE)\w*_L\d/],
  ["jmpost", "jmpost", /^link_/],
  ["coxph", "coxph"],
];
/** @type {Record<string, Choice[]>} */
const METHODS = {
  jm: [["", "choose"], ...["weibull", "piecewise", "spline", "Cox"].map((each) => [`${each}-PH-aGH`, `${each}-PH`])],
  jmpost: [["", "another"], "LongitudinalSteinFojo", "LongitudinalRandomSlope"],
};
const LINKS = ["identity", "log", "logit", "sqrt"];
const DERIVED = [["", "choose"], "slope", "acceleration", "area", "average"];
const MOST_LISTED = 200;
/** @type {Record<string, [string, string, import("../../parts/grid.js").GridColumn[]]>} */
const GRIDS = {
  factors: [
    "factor",
    "Factors",
    [
      { key: "variable", label: "Factor" },
      { key: "levels", label: "Levels, reference first, as in a; b; c" },
    ],
  ],
  bases: [
    "spline",
    "Knots of splines",
    [
      { key: "call", label: "Spline, as in ns(age, df = 3)" },
      { key: "knots", label: "Knots", type: "numbers", blank: "none" },
      { key: "boundary", label: "Boundary knots", type: "numbers", blank: "none" },
    ],
  ],
  scalings: [
    "scaling",
    "Scalings",
    [
      { key: "call", label: "Scaling, as in scale(age)" },
      { key: "center", label: "Center", type: "number" },
      { key: "scale", label: "Scale", type: "number" },
    ],
  ],
  spreads: [
    "spread",
    "Spreads",
    [
      { key: "column", label: "Column, as the fit names it" },
      { key: "sd", label: "SD of the feature", type: "number", blank: "" },
      { key: "lower", label: "Lowest", type: "number", blank: "" },
      { key: "upper", label: "Highest", type: "number", blank: "" },
    ],
  ],
};

/** @param {string | undefined} typed */
const parted = (typed) =>
  typed
    ?.split(";")
    .map((each) => each.trim())
    .filter(Boolean);

/** The form's values as `import` takes them, and the way back from its paths. @param {Fields} values */
function importRequest({ units, causes, covariates, ...values }) {
  /** @type {Record<string, number[]>} */
  const places = {};
  /** @type {Fields} */
  const request = { ...values, causes: parted(causes), covariates: parted(covariates) };
  for (const [key, listed] of [["units", units], ...Object.keys(GRIDS).map((each) => [each, values[each]])]) {
    const used = gridRows(listed);
    places[key] = used.places;
    request[key] = used.rows.length ? used.rows : undefined;
  }
  request.factors = request.factors?.map((/** @type {Fields} */ each) => ({ ...each, levels: parted(each.levels) }));
  request.bases = request.bases?.map((/** @type {Fields} */ each) => ({ knots: [], ...each }));
  /** @type {PathOf} */
  const pathOf = (path) =>
    path.replace(/^(\w+)\[(\d+)\]/, (whole, key, at) => (places[key] ? `${key}[${places[key][at]}]` : whole));
  return { request, pathOf };
}

const live = new Live(async (values, signal) => {
  const { request, pathOf } = importRequest(values);
  try {
    return { ...(await post("import", request, signal)), sent: request.columns };
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    const errors = problem.errors.map(({ path, message }) => ({
      path: pathOf(path),
      missing: ["units", "responses", "time_unit", "deriv_form"].includes(path),
      // The request's own form of a submodel means nothing beside the fields.
      message: message
        .replace(/ Add \{.*\} to responses, or its link\./, " Add it as a submodel, with its link.")
        .replace(/, such as \{.*\}\./, "."),
    }));
    throw new Problem(errors, problem.passing);
  }
});

/** @param {Place} root @param {Fit} fit @param {string} source */
function submodelFields(root, fit, source) {
  const blank = source === "jmbayes2" ? [] : [{}];
  const list = root.at("responses").or(fit.printed?.responses ?? blank);
  const fields = (/** @type {Place} */ each, /** @type {number} */ index) =>
    group(
      each,
      `Submodel ${index + 1}`,
      "div",
      row(
        text(each.at("response"), `Response ${index + 1}, as in log(bili)`, { size: "wide" }),
        select(each.at("link"), "Link", LINKS, { size: "snug" }),
        text(each.at("stands_for"), "Computed beforehand as", { blank: "it was not", size: "wide" }),
        source === "rstanarm" && [
          number(each.at("lag"), "Lag", { blank: "0" }),
          number(each.at("scale_assoc"), "Scaled by", { blank: "1" }),
        ],
        removeButton(list, index, `submodel ${index + 1}`),
      ),
    );
  return group(
    list,
    "Submodels",
    "div",
    list.items.map(fields),
    addButton(list, "Add a submodel", () => ({})),
  );
}

/**
 * A field for each variable that the service has asked about or has read. Covariates need none, and go in a fold.
 * @param {Place} root @param {string} written All that names a variable. @param {Fields[]} terms
 */
function unitFields(root, written, terms) {
  const asked = live.problem?.errors[0].message.match(/Give the unit of (.+) in units\.$/)?.[1];
  const held = root.at("units").items.map(({ value }) => value.marker);
  const markers = [...new Set([...terms.map(({ marker }) => marker), ...held, asked])].filter(
    (marker) => marker && (written.includes(marker) || terms.some((term) => term.marker === marker)),
  );
  const { places } = entries(
    root.at("units"),
    "marker",
    markers.map((marker) => ({ marker })),
  );
  const isCovariate = (/** @type {Place} */ { value }) =>
    terms.some(({ marker, feature }) => marker === value.marker && feature === "covariate");
  /** @param {Place[]} own @param {string} blank */
  const fields = (own, blank) =>
    own.length > 0 &&
    row(
      own.map((each) => text(each.at("unit"), `Unit of ${each.value.marker}`, { list: "units", blank, size: "wide" })),
    );
  return {
    places,
    markers: fields(
      places.filter((each) => !isCovariate(each)),
      "as in the data",
    ),
    covariates: fields(places.filter(isCovariate), "none"),
  };
}

/** Ticks for the columns that are read. @param {Place} root @param {Fit} fit @param {string[]} columns */
function columnFields(root, fit, columns) {
  const place = root.at("left_out");
  const leftOut = new Set(place.value);
  const passed = new Set(live.shown?.passed_over.map((/** @type {Fields} */ { column }) => column));
  const names = fit.names.filter((name) => !passed.has(name));
  /** @param {string} name */
  const toggle = (name) =>
    place.write(leftOut.has(name) ? [...leftOut].filter((each) => each !== name) : [...leftOut, name]);
  const tick = (/** @type {string} */ name) =>
    h(
      "label.check",
      {},
      h("input", { type: "checkbox", checked: !leftOut.has(name), input: () => toggle(name) }),
      name,
    );
  const [, at] = live.problem?.errors[0].path.match(/^columns\[(\d+)\]/) ?? [];
  const unread = columns[Number(at)];
  const left = fit.names.length - columns.length;
  return group(
    root.at("columns"),
    "Columns",
    "div",
    unread && h("button.add", { type: "button", click: () => toggle(unread) }, `Leave out ${quoted(unread)}`),
    more(
      place,
      `Columns to read${left ? `: ${left} left out` : ""}`,
      false,
      h("p.hint", {}, "Leave out any that is not a coefficient of the hazard, such as a submodel’s."),
      h("div.row.checks", {}, names.slice(0, MOST_LISTED).map(tick)),
      names.length > MOST_LISTED &&
        h("p.hint", {}, `And ${names.length - MOST_LISTED} more. For so many, match columns to the Prior screen.`),
    ),
  );
}

/** @param {Fields} answer */
function understood({ imported, passed_over }) {
  const line = (/** @type {Fields} */ { column, formula, unit, cause }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, column ?? "(held at 0)"),
      h("td", {}, `α × ${shortened(formula)}${cause ? ` (${cause})` : ""}`),
      h("td", {}, unit),
    );
  const headings = ["Column", "Is read as", "Unit of α"].map((each) => h("th", { scope: "col" }, each));
  const others = `No hazard ratio depends on ${counted(passed_over.length, "other column")}.`;
  return [
    h("table.read", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, imported.map(line))),
    passed_over.length > 0 && h("p.hint", {}, others),
  ];
}

/** What a pasted summary says of its model outweighs what was typed for another. @param {Fields} values */
function requireAsPrinted(values, /** @type {Fields} */ { responses = [], method } = {}) {
  for (const [index, { response, link }] of responses.entries()) {
    const own = values.responses?.[index];
    if (own?.response === response && own.link === link) continue;
    refuse(
      `responses[${index}]`,
      `In the summary, submodel ${index + 1} is ${quoted(response)}, with the ${link} link.`,
    );
  }
  if (method && values.method && values.method !== method)
    refuse("method", `The summary is of the method ${quoted(method.replace("-aGH", ""))}.`);
}

/** @param {Place} root @param {Fit} fit @returns {import("./screen.js").Terms} */
export function termsFromNames(root, fit) {
  const leftOut = new Set(root.value.left_out);
  const columns = fit.names.filter((name) => !leftOut.has(name));
  const [told = fit.printed?.source ?? ""] =
    FITTERS.find(([, , own]) => own && columns.some((name) => own.test(name))) ?? [];
  const fitter = root.at("source").or(told);
  const source = fitter.value;
  const known = new Set(fit.names);
  const earlier = live.last?.sent.every((/** @type {string} */ name) => known.has(name)) ? live.last : undefined;
  const units = unitFields(root, JSON.stringify([columns, root.value.responses, fit.printed]), earlier?.terms ?? []);
  const submodels = source && source !== "coxph" && submodelFields(root, fit, source);
  const { time_variable, cause_variable, causes } = root.value;
  const rare = time_variable || cause_variable || causes || Object.keys(GRIDS).some((key) => root.value[key]);
  const fitters = [["", "choose"], ...FITTERS.map(([name, title]) => [name, title])];
  const form = h(
    "div",
    { id: "fit-names" },
    row(
      select(fitter, "Fitted by", fitters),
      METHODS[source] && select(root.at("method").or(fit.printed?.method ?? ""), "Method", METHODS[source]),
      source === "jm" &&
        columns.some((name) => name.startsWith("Assoct.s")) &&
        select(root.at("deriv_form"), "Assoct.s is the", DERIVED),
      select(root.at("time_unit"), "Time unit", [["", "not stated"], ...timeUnits()]),
    ),
    source !== "jmbayes2" && submodels,
    source === "jmpost" && row(text(root.at("covariates"), "Covariates, in order", { blank: "as in age; sexM" })),
    group(root.at("units"), "Units", "div", units.markers),
    earlier && h("div", { "data-state": live.state === "current" ? "current" : "waiting" }, understood(earlier)),
    columnFields(root, fit, columns),
    units.covariates && more(root.at("units"), "Units of covariates", false, units.covariates),
    more(
      root.at("factors"),
      `${source === "jmbayes2" ? "Submodels, time" : "Time"}, causes, factors and splines`,
      rare,
      source === "jmbayes2" && submodels,
      row(
        text(root.at("time_variable"), "Time variable", { blank: "none" }),
        text(root.at("cause_variable"), "Cause variable", { blank: "none" }),
        text(root.at("causes"), "Causes", { blank: "as in death; transplant", size: "wide" }),
      ),
      Object.entries(GRIDS).map(([key, [what, title, own]]) => [
        h("h3", {}, title),
        grid(root.at(key).or([{}]), own, what, title),
      ]),
    ),
  );
  const { state, value, problem } = live.follow(() => {
    if (!source) {
      const message = "Choose the fitter. If the names are your own, match them to the Prior screen instead.";
      throw new Problem([{ path: "source", message, missing: true }]);
    }
    if (!columns.length) refuse("columns", "Every column is left out.");
    const values = readValues(form);
    requireAsPrinted(values, fit.printed);
    for (const { keys, value } of units.places) {
      const typed = values.units?.[keys[2]];
      if (typed) typed.marker = value.marker;
    }
    return { ...values, columns };
  });
  const answer = value ?? earlier;
  const model = answer && {
    specification: lean({ terms: answer.terms, causes: answer.causes }),
    columns: answer.columns,
    names: answer.terms.map((/** @type {Fields} */ { name }) => name),
    // The columns are put in the coefficients' order here, and a null is shown as held at 0.
    findings: answer.findings
      .filter((/** @type {Finding} */ { severity }) => severity === "info")
      .map((/** @type {Finding} */ each) => ({ ...each, path: "" })),
  };
  const [, title] = FITTERS.find(([name]) => name === told && name !== source) ?? [];
  const message = `These look like the names that ${title} gives, and are read as another fitter’s.`;
  if (title) model?.findings.push({ severity: "warning", path: "source", message });
  return { form, state, problem, model };
}
