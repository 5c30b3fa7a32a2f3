// Switching between a prior that is set and one that is solved from beliefs. Neither is ever thrown away: the beliefs
// stay in the draft, and the priors of the mode that is not in use wait in `other_prior` and `other_joint_prior`.

import { checkValue } from "../../draft/saved.js";
import { change } from "../../draft/store.js";
import { coefficientsOf } from "../../model/coefficients.js";
import { JOINT, unsolvedJoint } from "../../model/joint.js";
import { familyOf, subjectOf } from "../../model/priors.js";
import { draftTerms } from "../../model/requests.js";
import { liveAnswer } from "./answer.js";

/** @typedef {import("./answer.js").Outcome} Outcome */

// In milliseconds: how long a switch waits for an answer that is on its way.
const PATIENCE = 3000;
const Z_95 = 1.959963984540054;

/** Tells whether anything was edited between two switches. @param {Fields} slice */
function fingerprint({ terms, joint_prior, contrasts, beliefs }) {
  const stated = terms.map((/** @type {Fields} */ { to, ...term }) => term);
  return checkValue(JSON.stringify([stated, joint_prior, contrasts, beliefs]));
}

/**
 * Puts these priors in use, and the present ones aside.
 * @param {Fields} slice @param {Fields[]} priors @param {Fields | undefined} joint
 */
function exchange(slice, priors, joint) {
  for (const [index, term] of slice.terms.entries())
    Object.assign(term, { prior: priors[index], other_prior: term.prior });
  Object.assign(slice, { joint_prior: joint, other_joint_prior: slice.joint_prior });
}

/** A term's prior with its center and spread left to be solved. @param {Fields} term @param {Fields[]} terms */
function unsolved(term, terms) {
  const { kept, components, ...prior } = term.prior;
  if (prior.family === JOINT || coefficientsOf(term, terms).length > 1) return { family: JOINT };
  // One interval cannot set all the numbers of a mixture, and a fixed value has no spread to set.
  if (["mixture", "fixed"].includes(prior.family)) return { family: "normal" };
  for (const name of familyOf(prior).parameters) if (name !== "df") delete prior[name];
  return prior;
}

/**
 * A lone term's mixture of two normals is a study with a robust weight, which gives exactly that prior again.
 * @param {Outcome} outcome
 */
function robustStudy({ values: { terms }, answer }) {
  const { prior } = terms[0];
  const [row] = answer.hazard_ratios;
  const isPlain = (/** @type {Fields} */ part) =>
    subjectOf(part) === "coefficient" && !("lower" in part || "upper" in part);
  const isNormal = (/** @type {Fields} */ part) => part.family === "normal" && isPlain(part);
  if (answer.coefficients.length > 1 || row.cause || !isPlain(prior)) return undefined;
  if (prior.components?.length !== 2 || !prior.components.every(isNormal)) return undefined;
  const [study, vague] = prior.components.toSorted((/** @type {Fields} */ a, /** @type {Fields} */ b) => a.sd - b.sd);
  const weight = vague.weight / (study.weight + vague.weight);
  const mean = (1 - weight) * study.mean + weight * vague.mean;
  const variance =
    (1 - weight) * study.sd ** 2 + weight * vague.sd ** 2 + weight * (1 - weight) * (study.mean - vague.mean) ** 2;
  // The contrast's difference d, from log HR = d × coefficient. Its sign shows only in a mean that is not zero.
  if (!row.log_sd || (!mean && study.mean)) return undefined;
  const size = row.log_sd / Math.sqrt(variance);
  const center = Math.sign(row.log_mean * mean) * size * study.mean;
  const [lower, hazard_ratio, upper] = [-Z_95, 0, Z_95].map((z) => Math.exp(center + z * size * study.sd));
  return {
    kind: "study",
    hazard_ratio,
    lower,
    upper,
    level: 0.95,
    robust_weight: weight,
    vague: { mean: vague.mean, sd: vague.sd },
  };
}

/**
 * A belief for each coefficient, from the intervals of the simplest contrasts.
 * @param {Fields} slice @param {Outcome | undefined} outcome
 */
function firstBeliefs({ contrasts }, outcome) {
  if (!outcome) return [{ level: 0.95 }];
  const study = robustStudy(outcome);
  if (study) return [study];
  /** @type {Fields[]} */
  const rows = outcome.answer.hazard_ratios;
  const beliefs = rows
    .map(({ cause, lower, upper, level }, index) => {
      const contrast = Math.floor((index * contrasts.length) / rows.length);
      return { contrast, cause: cause ?? undefined, lower, upper, level };
    })
    .filter(({ lower, upper }) => lower < upper)
    .sort((a, b) => contrasts[a.contrast].moves.length - contrasts[b.contrast].moves.length);
  return beliefs.length ? beliefs.slice(0, outcome.answer.coefficients.length) : [{ level: 0.95 }];
}

/** @param {Fields} slice */
function toBeliefs(slice) {
  const priors = slice.terms.map((/** @type {Fields} */ term) => term.other_prior ?? unsolved(term, slice.terms));
  exchange(slice, priors, slice.other_joint_prior ?? (slice.beliefs ? {} : unsolvedJoint(slice.joint_prior)));
  slice.beliefs ??= firstBeliefs(slice, liveAnswer.value);
  return "The prior is now solved from the beliefs below, and can differ from the one that you had set, which is kept.";
}

/** The last solution, if it was for the terms as they are now described. @param {Fields} slice */
function lastSolution({ terms }) {
  const described = (/** @type {Fields[]} */ all) =>
    JSON.stringify(all.map((term) => [term.marker, term.unit, term.modeled_as ?? "identity", term.feature ?? "value"]));
  const { last } = liveAnswer;
  return last && described(last.values.terms) === described(terms) ? last.elicited : undefined;
}

/** @param {Fields} slice @param {boolean} edited */
function toPrior(slice, edited) {
  const hadPrior = slice.terms.every((/** @type {Fields} */ term) => term.other_prior);
  const current = liveAnswer.value?.elicited;
  const solution = hadPrior ? edited && current : (current ?? lastSolution(slice));
  const kept = "The beliefs are kept under “State a belief”.";
  if (solution) {
    const { terms, joint_prior } = draftTerms(solution, slice.terms);
    exchange(
      slice,
      terms.map(({ prior }) => prior),
      joint_prior,
    );
    return `The prior is now the one that was ${current ? "" : "last "}solved from the beliefs. ${kept}`;
  }
  const priors = slice.terms.map((/** @type {Fields} */ term) => term.other_prior ?? term.prior);
  exchange(slice, priors, slice.other_joint_prior ?? slice.joint_prior);
  return `The beliefs have no solution yet, so ${hadPrior ? "this is the prior that you had set" : "the prior is still to be filled in"}. ${kept}`;
}

/** @param {string} mode */
export async function switchMode(mode) {
  await liveAnswer.settled(PATIENCE);
  const step = { milestone: true, notice: "" };
  change(({ prior: slice }) => {
    if ((slice.mode ?? "prior") === mode) return;
    const edited = slice.switched !== fingerprint(slice);
    const notice = mode === "belief" ? toBeliefs(slice) : toPrior(slice, edited);
    // Straight back, all is as it was, and there is nothing to tell.
    if (edited) step.notice = notice;
    Object.assign(slice, { mode, switched: fingerprint(slice) });
  }, step);
}
