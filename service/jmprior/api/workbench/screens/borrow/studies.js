// Borrowing from earlier studies: the form, and the request to `synthesize`.

import { priorEditor } from "../../model/priors.js";
import { h } from "../../parts/dom.js";
import { checkbox, group, heading, more, number, row, select } from "../../parts/fields.js";
import { grid, gridRows } from "../../parts/grid.js";
import { catalog } from "../../service/catalog.js";
import { Problem } from "../../service/problem.js";
import { implied, labeled, subjectOf } from "./contrast.js";
import { isExampleHeterogeneity, isExampleStudy } from "./example.js";
import { pasteStudies } from "./paste.js";
import { studyDetails, studySummary } from "./study-results.js";
import { columnsShown, readStudy } from "./study-table.js";

const VAGUE = [
  ["", "a normal at 0, ten times as wide"],
  ["own", "a prior of my own"],
];

/** @param {Place} root */
function tableForm(root) {
  const list = root.at("studies");
  const columns = columnsShown(root.value);
  const keys = columns.map(({ key }) => key);
  /** @type {import("../../parts/grid.js").Paste} */
  const paste = (text, top, left) => pasteStudies(text, list, keys.slice(left), top);
  return h(
    "section",
    { id: "study-form" },
    heading("Studies", h("p.hint", {}, "Type them, or paste rows from a spreadsheet")),
    h(
      "div.card",
      {},
      grid(list, columns, "study", "Studies", paste),
      h(
        "p.hint",
        {},
        "A hazard ratio can be typed with its 95% interval, as 1.2 (1.1-1.4). “Per” is the study’s own contrast, such " +
          "as 10, doubling or 20 to 50. A share to keep of 0.25 doubles the study’s standard error.",
      ),
      h("div.row.checks", {}, checkbox(root.at("all_columns"), "Further columns: level, log HR and SE")),
    ),
  );
}

/** @param {Place} root */
function heterogeneityForm(root) {
  const positive = catalog.families.filter(({ one_sided }) => one_sided).map(({ name }) => name);
  const families = [...new Set(["half_normal", ...positive, "uniform", "fixed", "mixture"])];
  const prior = root.at("heterogeneity").at("prior");
  const leftOver = isExampleHeterogeneity(prior.value) && !root.value.studies.some(isExampleStudy);
  const mean = root.at("mean_prior");
  const meanFields = row(
    number(mean.at("mean"), "Mean of the coefficient", { blank: mean.value?.sd ? undefined : "flat" }),
    number(mean.at("sd"), "SD of the coefficient", { blank: mean.value?.mean ? undefined : "flat" }),
  );
  return h(
    "section",
    { id: "heterogeneity-form" },
    heading("How much studies may differ"),
    h(
      "div.card",
      {},
      h("p.hint", {}, "A prior on τ, the SD between studies of the log hazard ratio for the contrast above."),
      priorEditor(prior, { label: "Heterogeneity prior", families }),
      leftOver &&
        h(
          "p.trouble",
          { "data-missing": true },
          "This scale is still the example’s. Type one that suits your contrast.",
        ),
      h("p.understood", { id: "heterogeneity-meaning" }),
      more(
        mean,
        "A normal prior for the studies’ mean",
        mean.value?.mean || mean.value?.sd,
        group(mean, "Prior for the studies’ mean", "div", meanFields),
      ),
    ),
  );
}

/** @param {Place} root */
function robustForm(root) {
  const { robust_weight, vague_kind } = root.value;
  return h(
    "section",
    {},
    heading("Robustness"),
    h(
      "div.card",
      {},
      h("p.hint", {}, "A weight such as 0.2 mixes in a vague part, so that new data can overrule the studies."),
      row(
        number(root.at("robust_weight"), "Robust weight", { blank: "none" }),
        robust_weight && select(root.at("vague_kind"), "Vague part", VAGUE, { sent: false, size: "wide" }),
      ),
      robust_weight && vague_kind && priorEditor(root.at("vague"), { label: "Vague prior of the coefficient" }),
    ),
  );
}

/** Every row that cannot be read is marked at once. @param {Fields[]} rows @param {number[]} places @param {Fields} term */
function readStudies(rows, places, term) {
  /** @type {Fault[]} */
  const errors = [];
  const read = rows.flatMap((cells, index) => {
    try {
      return [readStudy(cells, term, `studies[${places[index]}]`)];
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      const isEmpty = (/** @type {Fault} */ { path }) => !cells[path.split(".")[1]];
      errors.push(...problem.errors.map((error) => ({ ...error, missing: isEmpty(error) })));
      return [];
    }
  });
  if (!rows.length) errors.push({ path: "studies[0].hazard_ratio", message: "Type or paste a study.", missing: true });
  if (errors.length) throw new Problem(errors);
  return read;
}

/** @param {Fields} values @returns {Stated} */
function state(values) {
  const [term] = values.terms;
  const { rows, places } = gridRows(values.studies);
  const { model, contrast, about } = subjectOf(values, values.mean_prior && { family: "normal", ...values.mean_prior });
  const contrasts = [contrast];
  // For each contrast after the first, the study that brought it.
  const owners = [-1];
  const studies = readStudies(rows, places, term).map(({ study, move }, index) => {
    // The service would count only the rows in use.
    const named = { ...study, name: study.name ?? `Study ${places[index] + 1}` };
    if (!move) return named;
    const own = labeled(move, term);
    if (!contrasts.some(({ label }) => label === own.label)) {
      contrasts.push(own);
      owners.push(index);
    }
    return { ...named, ...about, label: own.label };
  });

  /** The cell that a field was read from. @param {number} index @param {string} field */
  const cellPath = (index, field) => {
    const cells = rows[index];
    const ofMove = /^(label|cause|unit|by|ratio|from|to)$/.test(field);
    const key =
      cells[field] || /^time/.test(field) ? field : ofMove ? "per" : cells.estimate ? "estimate" : "hazard_ratio";
    return `studies[${places[index]}].${key}`;
  };
  /** @type {PathOf} */
  const pathOf = (path) => {
    const [, list, index, field = ""] = path.match(/^(studies|contrasts)\[(\d+)\](?:\.(\w+))?/) ?? [];
    if (list === "studies") return field ? cellPath(Number(index), field) : `studies[${places[Number(index)]}]`;
    if (list && index !== "0") return cellPath(owners[Number(index)], field || "by");
    return path
      .replace(/^contrasts(\[0\])?|^heterogeneity(\.label|\.cause|$)/, "contrast")
      .replace("terms[0].prior", "mean_prior");
  };
  /** @type {Stated["reword"]} */
  const reword = (message, control) =>
    control.endsWith(".per")
      ? message.replace(
          /Give from as well.*/,
          'Give both levels, as in "20 to 50"' + (message.includes("ratio") ? ', or a ratio such as "doubling".' : "."),
        )
      : message;
  const { level, vague, digits } = values;
  // A weight of 0 is no vague part.
  const robust = values.robust_weight === 0 ? {} : { robust_weight: values.robust_weight, vague };
  const heterogeneity = { ...about, ...values.heterogeneity };
  return { request: { ...model, contrasts, studies, heterogeneity, ...robust, digits, level }, pathOf, reword };
}

/** @type {BorrowSource} */
export const studies = {
  call: { operation: "synthesize", table: "pooled", columns: ["quantity", "lower", "median", "upper"] },
  title: "Prior from the studies",
  purpose: "The results are shown for this contrast, and the heterogeneity prior is about it.",
  form: (root) => [tableForm(root), heterogeneityForm(root), robustForm(root)],
  state,
  // With the coefficient fixed at 1, the log hazard ratio is the factor that turns any coefficient into its own.
  async complete(request, signal) {
    const terms = [{ ...request.terms[0], prior: { family: "fixed", value: 1 } }];
    const { row } = await implied({ terms }, request, signal);
    return { difference: row.log_median };
  },
  summary: studySummary,
  details: studyDetails,
  // A density has a panel for each contrast, so it is drawn without the studies' own.
  figure: ({ request, answer }, figure) =>
    figure === "forest"
      ? { ...request, figure }
      : {
          terms: answer.terms,
          causes: request.causes,
          contrasts: [request.contrasts[0]],
          level: request.level,
          figure,
        },
};
