// Pooling experts: the form, the request to `elicit`, and its answer.

import { priorEditor } from "../../model/priors.js";
import { fill, h } from "../../parts/dom.js";
import { addButton, group, heading, more, number, removeButton, row, select, text } from "../../parts/fields.js";
import { grid, gridRows } from "../../parts/grid.js";
import { titledTable } from "../../parts/titled-table.js";
import { refuse } from "../../service/problem.js";
import { intervalText, medianText, probabilityText, ratioText, shortened } from "../../text/numbers.js";
import { words } from "../../text/wording.js";
import { chipRows, chipsForm } from "./chips.js";
import { subjectOf } from "./contrast.js";
import { logOf, withLogs } from "./tables.js";

/** @typedef {import("../../parts/results-table.js").Column} Column */
/** @typedef {{ row: Fields, path: string, fields?: Fields }} Statement `fields` are the paths that are not below `path`. */

const QUANTILE_COLUMNS = [
  { key: "p_below", label: "Probability", type: "number" },
  { key: "hazard_ratio", label: "That the hazard ratio is at most", type: "number" },
];

/** @param {Place} expert */
const intervalForm = (expert) =>
  row(
    number(expert.at("lower"), "Lower"),
    number(expert.at("median"), "Median", { blank: "optional" }),
    number(expert.at("upper"), "Upper"),
    number(expert.at("level").or("0.95"), "Probability"),
  );

/** @param {Fields} expert @param {string} path @returns {Statement[]} */
function intervalRows({ lower, median, upper, level }, path) {
  const interval = { row: { lower, upper, level }, path };
  if (median === undefined) return [interval];
  if (lower < upper && !(lower < median && median < upper)) {
    refuse(`${path}.median`, "The median must lie between “Lower” and “Upper”.");
  }
  return [interval, { row: { hazard_ratio: median, p_below: 0.5 }, path, fields: { hazard_ratio: `${path}.median` } }];
}

/** @param {Place} expert */
function quantilesForm(expert) {
  const quartiles = ["0.25", "0.5", "0.75"].map((p_below) => ({ p_below }));
  return grid(expert.at("quantiles").or(quartiles), QUANTILE_COLUMNS, "quantile", "Quantiles");
}

/** @param {Fields} expert @param {string} path @returns {Statement[]} */
function quantileRows({ quantiles }, path) {
  const { rows, places } = gridRows(quantiles);
  if (!rows.length) refuse(`${path}.quantiles`, "Give two quantiles or more.");
  return rows.map((each, index) => ({ row: each, path: `${path}.quantiles[${places[index]}]` }));
}

/**
 * The ways to state an opinion, and the table of a request that each fills.
 * @type {Record<string, { name: string, table: string, form(expert: Place): Child, rows(expert: Fields, path: string): Statement[] }>}
 */
const WAYS = {
  interval: { name: "an interval", table: "beliefs", form: intervalForm, rows: intervalRows },
  quantiles: { name: "quantiles", table: "beliefs", form: quantilesForm, rows: quantileRows },
  chips: { name: "chips in bins", table: "chips", form: chipsForm, rows: chipRows },
};

/** @param {Place} list @param {number} index */
function expertCard(list, index) {
  const expert = list.at(index);
  const ways = Object.entries(WAYS).map(([key, { name }]) => [key, name]);
  return group(
    expert,
    `Expert ${index + 1}`,
    "div.part",
    row(
      text(expert.at("name"), "Name", { size: "wide" }),
      number(expert.at("weight"), "Weight", { blank: "1" }),
      select(expert.at("how"), "States", ways, { size: "wide" }),
      list.items.length > 1 && removeButton(list, index, `expert ${index + 1}`),
    ),
    WAYS[expert.value.how ?? "interval"].form(expert),
    h("p.understood", { "data-expert": index }),
  );
}

/** A new expert gets the last one's way and bins, as a panel usually shares them. @param {Fields[]} others */
function another(others) {
  const { how, edges } = others[others.length - 1];
  let count = others.length + 1;
  while (others.some(({ name }) => name === `Expert ${count}`)) count++;
  return { name: `Expert ${count}`, how, edges };
}

/** @param {Place} root */
function form(root) {
  const list = root.at("experts");
  const prior = root.at("expert_prior").or({ family: "normal" });
  return h(
    "section",
    { id: "expert-form" },
    heading("Experts", h("p.hint", {}, "What each believes of the contrast’s hazard ratio")),
    group(
      list,
      "Experts",
      "div.card",
      list.items.map((_, index) => expertCard(list, index)),
    ),
    addButton(list, "Add an expert", () => another(list.value)),
    more(
      prior,
      "The family of each expert’s prior",
      root.value.expert_prior,
      priorEditor(prior, { label: "Each expert’s prior", solving: true }),
    ),
  );
}

/** @param {Fields} values @returns {Stated} */
function state(values) {
  const { model, contrast, about } = subjectOf(values, values.expert_prior);
  /** @type {Fields[]} */
  const panel = values.experts;
  /** @type {Record<string, Statement[]>} */
  const tables = {};
  for (const [index, expert] of panel.entries()) {
    const path = `experts[${index}]`;
    // The service would take the two for one expert.
    if (panel.findIndex(({ name }) => name.toLowerCase() === expert.name.toLowerCase()) < index) {
      refuse(`${path}.name`, "Another expert has this name.");
    }
    const { table, rows } = WAYS[expert.how];
    for (const each of rows(expert, path)) {
      const fields = { expert: `${path}.name`, label: "contrast", ...each.fields };
      (tables[table] ??= []).push({ row: { expert: expert.name, ...about, ...each.row }, path: each.path, fields });
    }
  }
  /** @type {PathOf} */
  const pathOf = (path) => {
    const [, table, index, field] = path.match(/^(beliefs|chips)(?:\[(\d+)\](?:\.(\w+))?)?/) ?? [];
    // As a whole, the terms are at fault only when their prior leaves nothing to solve.
    if (path === "terms") return "expert_prior";
    if (!table) return path.replace(/^contrasts(\[0\])?/, "contrast").replace("terms[0].prior", "expert_prior");
    const statement = tables[table]?.[Number(index)];
    if (!statement) return "experts";
    return field ? (statement.fields?.[field] ?? `${statement.path}.${field}`) : statement.path;
  };
  /** @type {Stated["reword"]} */
  const reword = (message) =>
    message.replace(/\b(?:beliefs|chips)\[\d+\]/g, (path) => {
      const [, expert, quantile] = pathOf(path).match(/^experts\[(\d+)\](?:\.quantiles\[(\d+)\])?/) ?? [];
      return `expert ${Number(expert) + 1}’s ${quantile ? `quantile ${Number(quantile) + 1}` : "statement"}`;
    });
  const request = {
    ...model,
    contrasts: [contrast],
    beliefs: tables.beliefs?.map((each) => each.row),
    chips: tables.chips?.map((each) => each.row),
    experts: panel.map(({ name, weight = 1 }) => ({ name, weight })),
    digits: values.digits,
  };
  return { request, pathOf, reword };
}

/** @type {Column[]} */
const EXPERT_COLUMNS = [
  { label: "Expert", text: ({ expert }) => expert },
  { label: "Weight", text: ({ weight }) => probabilityText(weight, true) },
  { label: "95% interval", text: (row) => intervalText(withLogs(row)) },
  { label: "Median", text: (row) => medianText(withLogs(row)) },
  { label: "P(HR\u00a0>\u00a01)", text: ({ p_above_one }) => probabilityText(p_above_one) },
];
/** @type {Column[]} */
const DISAGREEMENT_COLUMNS = [
  { label: "Expert", text: ({ other }) => other },
  { label: "Median", text: ({ hazard_ratio }) => ratioText(logOf(hazard_ratio)) },
  { label: "Doubted by", text: ({ expert }) => expert, kind: "words" },
  { label: "Doubter’s probability beyond it", text: ({ p_beyond }) => probabilityText(p_beyond) },
];
/** @type {Column[]} */
const FIT_COLUMNS = [
  { label: "Expert", text: ({ expert }) => expert },
  { label: "At most", text: ({ hazard_ratio }) => ratioText(logOf(hazard_ratio)) },
  { label: "Asked", text: ({ p_below }) => probabilityText(p_below) },
  { label: "Achieved", text: ({ achieved_p_below }) => probabilityText(achieved_p_below) },
];

/** @param {Borrowed} outcome @param {boolean} current @param {Element} drawn */
function details({ request, answer, row: { cause }, coefficients }, current, drawn) {
  /** @type {Fields[]} */
  const panel = request.experts;
  // The service lists those who placed chips last.
  const own = panel.flatMap(({ name }) =>
    answer.experts.filter((/** @type {Fields} */ each) => each.expert === name && (each.cause ?? cause) === cause),
  );
  for (const [index, each] of own.entries()) {
    const prior = shortened(each.prior).replace(/\w+\(/g, words);
    const line = `95% interval ${intervalText(withLogs(each))}, from α ${coefficients[0].unit} ~ ${prior}`;
    fill(drawn.querySelector(`[data-expert="${index}"]`), line);
  }
  const { disagreements, fit } = answer;
  return [
    titledTable({ name: "experts", title: "Each expert’s prior" }, EXPERT_COLUMNS, own, current),
    disagreements.length > 0
      ? titledTable(
          {
            name: "disagreements",
            title: "Where they disagree",
            note: "Each of these medians lies outside the doubter’s 95% interval.",
          },
          DISAGREEMENT_COLUMNS,
          disagreements,
          current,
        )
      : panel.length > 1 && h("p.hint", {}, "No expert’s median lies outside another’s 95% interval."),
    h(
      "details",
      { "data-fold": "fit" },
      h("summary", {}, "How well each prior meets what was said"),
      titledTable({ name: "expert-fits", title: "Asked and achieved" }, FIT_COLUMNS, fit, current),
    ),
  ];
}

/** @type {BorrowSource} */
export const experts = {
  call: { operation: "elicit", table: "experts", columns: ["expert", "lower", "median", "upper"] },
  title: "Prior from the experts",
  purpose: "The experts speak of the hazard ratio for this contrast.",
  form,
  state,
  summary: ({ request, row }) => [{ ...row, name: request.experts.length > 1 ? "Pool of the experts" : "Prior" }],
  details,
  figure: ({ request }, figure) => ({ ...request, figure }),
};
