// Describing the terms anew, and taking over the priors that mean the same. A term's `to` holds only what was typed
// here, so the rest follows the term.

import { change } from "../../draft/store.js";
import { byPosition } from "../../model/names.js";
import { subjectOf } from "../../model/priors.js";
import { featureOf, inMarkerUnit, quantityName, referrers, termOf, timedTerm } from "../../model/quantities.js";
import { draftTerms } from "../../model/requests.js";
import * as fields from "../../model/terms.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { group, more, once, row } from "../../parts/fields.js";
import { besideHazardRatios, findingList } from "../../parts/findings.js";
import { contrastText, resultsTable } from "../../parts/results-table.js";
import { readValues } from "../../parts/values.js";
import { catalog } from "../../service/catalog.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { intervalText, readNumber, shortened } from "../../text/numbers.js";
import { callTerms } from "../../text/wording.js";
import { inTermUnits, isFilled, usualTimeUnit } from "./figure-settings.js";

/** @type {import("../../parts/results-table.js").Column[]} */
const COLUMNS = [
  { label: "Contrast", text: contrastText },
  { label: "Rescaled", text: intervalText },
  { label: "If the old numbers were kept", text: (row) => intervalText(row.unchanged) },
];

const live = new Live((request, signal) => post("rescale", request, signal));
const pathOf = (/** @type {string} */ path) => path.replace(/^to(\[\d+\])/, "terms$1.to");

/**
 * A lag or a window stays the same span of time in a new time unit, until another is typed.
 * @param {Place} term @param {string} key
 */
function spanOf(term, key) {
  const { [key]: typed, time_unit, to } = term.value;
  const [before, after] = [time_unit, to?.time_unit].map((unit) =>
    catalog.time_units.find(({ name }) => name === unit),
  );
  const { value } = readNumber(String(typed ?? "").trim());
  const converts = value && before && after && before !== after;
  return term
    .at("to")
    .at(key)
    .or(converts ? (Number(value) * before.days) / after.days : typed);
}

/** @param {Place} term @param {number} index */
function targetFields(term, index) {
  const old = term.value;
  const at = (/** @type {string} */ key) => term.at("to").at(key).or(old[key]);
  return group(
    term.at("to"),
    `New term ${index + 1}`,
    "div.part",
    h(
      "div.heading",
      {},
      h("h3", {}, `Term ${index + 1}`),
      h("p.formula", {}, quantityName(old)),
      fields.addTransform(at("transform")),
    ),
    row(
      fields.unitField(at("unit"), old),
      fields.scaleField(at("modeled_as")),
      old.time_unit && [
        fields.timeUnitField(at("time_unit"), old),
        old.lag && fields.lagField(spanOf(term, "lag"), old),
        fields.windowField(spanOf(term, "window"), old),
      ],
    ),
    fields.transformFields(at("transform")),
    more(
      term.at("to"),
      "Shift and analyte",
      at("modeled_shift").value,
      row(fields.shiftField(at("modeled_shift")), fields.analyteFields(at("analyte"), at("molar_mass"))),
    ),
  );
}

/**
 * Makes the units of every contrast and figure explicit, so that their numbers keep their meaning. Returns whether any
 * had to be cleared.
 * @param {Fields} slice @param {Fields[]} old @param {Fields[]} renewed
 */
function keepUnits(slice, old, renewed) {
  let cleared = false;
  if (slice.trajectory) slice.trajectory.time_unit ??= usualTimeUnit(old);
  for (const each of referrers(slice)) {
    const [before, after] = [termOf(each, old), termOf(each, renewed)];
    const changed = (/** @type {string[]} */ ...keys) => keys.some((key) => (before[key] ?? "") !== (after[key] ?? ""));
    const unit = each.unit?.trim().toLowerCase();
    if (each === slice.curve && inTermUnits(each, before) && Object.values(each.range ?? {}).some(isFilled)) {
      for (const side of ["lower", "upper"]) if (!isFilled(each.range[side])) each.range[side] = before.range?.[side];
    }
    if (!unit && (each === slice.trajectory || inMarkerUnit(before)) && changed("unit")) each.unit = before.unit;
    if (featureOf(before).time_power && changed("time_unit")) each.time_unit ||= before.time_unit;
    if (isFilled(each.time)) each.time_unit ||= before.time_unit ?? timedTerm(old)?.time_unit;
    // These have no unit that could be named, so they have to be typed again.
    const inSds = unit === "sd" && changed("unit", "modeled_as", "time_unit") ? ["from"] : [];
    const modeled = unit === "modeled" && changed("unit", "modeled_as", "modeled_shift");
    for (const key of modeled ? ["by", "to", "from", "reference", "range", "a", "b"] : inSds) {
      if (!isFilled(each[key])) continue;
      each[key] = typeof each[key] === "object" ? undefined : "";
      cleared = true;
    }
  }
  return cleared;
}

/**
 * Whether a prior that is being solved has no number that depends on the coefficient's unit.
 * @param {Fields | undefined} prior
 */
function isUnitFree(prior = {}) {
  const free = (/** @type {[string, unknown]} */ [key, value]) =>
    ["family", "df", "direction", "correlation"].includes(key) ||
    [0, "Inf", "-Inf"].includes(/** @type {any} */ (value));
  return subjectOf(prior) === "coefficient" && Object.entries(prior).every(free);
}

/** @param {Fields} answer @param {Fields} values @param {Fields[]} renewed */
function useTerms(answer, values, renewed) {
  const step = {
    milestone: true,
    notice: "The terms are rescaled, and the contrasts keep their units.",
    focus: "terms[0].to",
  };
  change(({ prior: slice }) => {
    const old = slice.terms;
    if (keepUnits(slice, values.terms, renewed))
      step.notice += " Numbers that had no unit of their own must be typed again.";
    const { terms, joint_prior } = draftTerms(answer, old);
    // Beliefs are about hazard ratios, so they hold in any unit. A vague part is about the coefficient, and does not.
    const vagues = (slice.beliefs ?? []).filter((/** @type {Fields} */ { vague }) =>
      Object.values(vague ?? {}).some(isFilled),
    );
    const part = values.beliefs && terms.length === 1 && terms[0].prior?.components?.at(-1);
    for (const belief of vagues) belief.vague = part ? { mean: part.mean, sd: part.sd } : undefined;
    if (vagues.length && !part) step.notice += " A study’s vague part must be stated again.";
    const stillSolved =
      values.beliefs &&
      (part || !vagues.length) &&
      [values.joint_prior, ...values.terms.map((/** @type {Fields} */ term) => term.prior)].every(isUnitFree) &&
      answer.changes.every((/** @type {Fields} */ { factor }) => factor > 0) &&
      Boolean(joint_prior) === Boolean(live.request.joint_prior);
    if (stillSolved) {
      if (old.some((/** @type {Fields} */ term) => term.other_prior))
        step.notice += " The prior that you had set before the beliefs was for the old terms, and is dropped.";
      slice.terms = terms.map((term, index) => ({ ...term, prior: { ...old[index].prior, kept: undefined } }));
    } else {
      Object.assign(slice, { terms, joint_prior, mode: "prior" });
      if (values.beliefs) step.notice += " The prior is now set, and the beliefs are kept under “State a belief”.";
    }
    delete slice.other_joint_prior;
  }, step);
}

/** @param {Place} root @param {import("./answer.js").Outcome | undefined} outcome */
export function rescaleView(root, outcome) {
  const form = h("div", { id: "rescale-fields" }, root.at("terms").items.map(targetFields));
  live.follow(() => {
    const targets = readValues(form).terms;
    if (!outcome) return null;
    const { specification, contrasts, values } = outcome;
    // Given only the kind of a basis, the service converts its knots.
    const to = /** @type {Fields[]} */ (values.terms).map(
      ({ marker, feature, name, times, cause, basis, over_time }, index) => ({
        ...{ marker, feature, name, times, cause },
        ...{ basis: basis && { kind: basis.kind }, over_time: over_time && { kind: over_time.kind } },
        ...targets[index].to,
      }),
    );
    return { ...specification, to, contrasts, levels: [values.level] };
  });
  callTerms(byPosition(live.request?.to ?? [], "new term"));
  const answer = outcome && live.shown;
  const typed = root.value.terms.some((/** @type {Fields} */ term) => term.to);
  const use = () => outcome && useTerms(answer, outcome.values, live.request.to);
  return [
    h(
      "p.hint",
      {},
      "Describe the terms in other units, or centered and scaled. The priors follow and keep their meaning.",
    ),
    form,
    h(
      "div",
      { id: "rescale-answer", "data-state": live.state },
      trouble(live.problem?.moved(pathOf), form),
      answer && [
        h("h3", {}, "Equivalent priors"),
        answer.coefficients.map((/** @type {Fields} */ each) =>
          h("p.understood", {}, h("b", {}, `${shortened(each.formula)}: `), fields.priorText(each)),
        ),
        resultsTable(
          COLUMNS,
          /** @type {Fields[]} */ (answer.hazard_ratios).map((row, index) => ({
            ...row,
            unchanged: answer.if_unchanged[index] ?? { log_lower: null, log_upper: null },
          })),
        ),
        findingList(besideHazardRatios(answer.findings), form, pathOf),
        h("button.primary", { type: "button", disabled: !typed || !live.value, click: once(use) }, "Use these terms"),
      ],
    ),
  ];
}
