// The second question's form and request: will a log-rank test tell the two arms apart?

import { change } from "../../draft/store.js";
import { freeId, priorText } from "../../model/terms.js";
import { byTerm } from "../../model/coefficients.js";
import { h } from "../../parts/dom.js";
import { group, heading, more, number, numbers, once, row, select } from "../../parts/fields.js";
import { Problem } from "../../service/problem.js";
import { keyOf } from "./kept.js";
import { markerEntry, markersForm, markersOf, population, populationPath, typedFor } from "./markers.js";
import { sizingFields } from "./sizing.js";
import { statedTrial, trialForm, trialPath } from "./trial.js";

/** @typedef {import("../prior/answer.js").Outcome} Outcome */
/** @typedef {import("./markers.js").Marker} Marker */

const DIRECTIONS = [["", "as at the prior medians"], "lower", "higher"];
const TABLED_TIMES = 7;

/** A direct effect is a coefficient like any other, so its term and its prior go on the opening screen. */
function addDirectEffect() {
  const notice = "The term “treated” was added. Its coefficient is the direct log hazard ratio: give it a prior.";
  const step = { milestone: true, notice, focus: "" };
  change((draft) => {
    const { terms } = draft.prior;
    let marker = "treated";
    while (terms.some((/** @type {Fields} */ term) => term.marker?.trim() === marker)) marker += " arm";
    const term = { id: freeId(draft.prior), marker, feature: "covariate", prior: { family: "normal" } };
    const [about] = markersOf([term]);
    step.focus = `terms[${terms.push(term) - 1}].prior.mean`;
    step.notice = notice.replace("treated", marker);
    draft.design.markers = { ...draft.design.markers, [keyOf(about)]: { about, kind: "arm" } };
    draft.screen = "prior";
  }, step);
}

/** @param {Place} root @param {Marker} marker */
function shiftFields(root, marker) {
  const entry = markerEntry(root, marker);
  const { time_unit, unit } = entry.value;
  const title = unit?.trim() ? `${marker.title}, with numbers in ${unit}` : marker.title;
  return group(
    entry.at("shift"),
    `Shift of ${marker.title}`,
    "div.part",
    h("h3", {}, title),
    row(
      number(entry.at("shift").at("level"), "Added to the level", { blank: "0" }),
      number(entry.at("shift").at("slope"), `Added to the slope, per ${time_unit || "time unit"}`, { blank: "0" }),
    ),
  );
}

/** @param {Place} root @param {Marker[]} markers @param {Outcome} outcome */
function directEffect(root, markers, { answer, values }) {
  const arms = markers.filter((each) => each.covariate && markerEntry(root, each).value.kind === "arm");
  const own = byTerm(answer.coefficients).filter((_, index) =>
    arms.some(({ marker }) => marker === values.terms[index].marker),
  );
  return h(
    "div.part",
    {},
    h("h3", {}, "Direct effect"),
    own.length
      ? [
          own.flat().map((each) => h("p.understood", {}, `${each.formula}: ${priorText(each)}`)),
          h("p.hint", {}, "The log hazard ratio at equal markers. Its prior is set on the Prior screen."),
        ]
      : [
          h("p.hint", {}, "None: the treatment acts only through the markers."),
          h("button.add", { type: "button", click: once(addDirectEffect) }, "Add a direct effect"),
        ],
  );
}

/** @param {Place} root @param {Outcome} outcome */
export function armsForm(root, outcome) {
  const test = root.at("arms");
  const markers = markersOf(outcome.values.terms);
  const shifts = markers.filter(({ covariate }) => !covariate).map((marker) => shiftFields(root, marker));
  return [
    h(
      "section",
      {},
      heading("What the treatment does"),
      group(root.at("treatment"), "The treatment", "div.card", shifts, directEffect(root, markers, outcome)),
    ),
    h(
      "section",
      {},
      heading("The log-rank test"),
      group(
        test,
        "The log-rank test",
        "div.card",
        sizingFields(test),
        more(
          test,
          "Times and direction",
          test.value?.at || test.value?.direction,
          row(
            numbers(test.at("at"), "Times in the table", { blank: "across the trial", size: "wide" }),
            select(test.at("direction"), "Show that the treated hazard is", DIRECTIONS, { size: "wide" }),
          ),
        ),
      ),
    ),
    trialForm(root, { median: "Control arm’s median time" }),
    markersForm(root, markers, "The control arm", false),
  ];
}

/** One of a request's `treatment`, or nothing if the marker is not shifted. @param {Fields} values @param {Marker} about */
function shiftOf(values, about) {
  const { kind, shift, time_unit, unit } = typedFor(values, about);
  const { marker, scale } = about;
  if (kind === "arm") return { marker, coefficients: [1] };
  return (
    shift && { marker, coefficients: [shift.level ?? 0, shift.slope ?? 0], time_unit, unit: scale ? undefined : unit }
  );
}

/** @param {Fields} values @param {Outcome} outcome @returns {import("./screen.js").Asked} */
export function askArms(values, outcome) {
  const markers = markersOf(outcome.values.terms);
  const shifted = markers.filter((marker) => shiftOf(values, marker));
  const varying = markers.filter((marker) => typedFor(values, marker).kind !== "arm");
  if (!shifted.length) {
    const message = "Say what the treatment adds to a marker, or add a direct effect.";
    throw new Problem([{ path: "treatment", message, missing: true }]);
  }
  const settings = {
    trial: statedTrial(values),
    populations: varying.map((marker) => population(values, marker)),
    treatment: shifted.map((marker) => shiftOf(values, marker)),
    ...values.arms,
  };
  const pathOf = (/** @type {string} */ path) => {
    const [, index, field] = path.match(/^treatment\[(\d+)\]\.?(.*)/) ?? [];
    if (index) {
      const marker = shifted[Number(index)];
      const control = { "coefficients[0]": "shift.level", "coefficients[1]": "shift.slope", unit: "unit" }[field];
      return `markers.${keyOf(marker)}.${marker.covariate ? "kind" : (control ?? "shift")}`;
    }
    if (/^(events|power|one_sided_level|direction|at)\b/.test(path)) return `arms.${path}`;
    return populationPath(trialPath(path, values, outcome.specification), varying);
  };
  const points = settings.at ? undefined : TABLED_TIMES;
  return {
    request: { ...outcome.specification, ...settings, points, levels: [outcome.values.level] },
    inReport: { arms: settings },
    pathOf,
  };
}
