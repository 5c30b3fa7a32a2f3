// Describing the terms anew, and taking over the priors that mean the same.

import { byId, fill, h, table } from "./dom.js";
import { Place, readValues } from "./draft.js";
import { clearErrors, showErrors } from "./errors.js";
import { group, more, row } from "./fields.js";
import { intervalText } from "./numbers.js";
import { featureOf, inMarkerUnit, onOwnScale, quantityName, referrers } from "./quantities.js";
import { adopt } from "./requests.js";
import { findingItems, priorText } from "./results.js";
import { post, Problem } from "./service.js";
import * as fields from "./terms.js";

export function rescaleForm(root) {
  const { terms, to = terms } = root.value;
  const described = new Place(
    to.map((target, index) => ({ ...target, feature: terms[index].feature })),
    "to",
  );
  return described.items.map((term, index) =>
    group(
      term,
      `New term ${index + 1}`,
      "div.part",
      h(
        "div.heading",
        {},
        h("h3", {}, `Term ${index + 1}`),
        h("p.formula", {}, quantityName(terms[index])),
        fields.addTransform(term),
      ),
      row(
        fields.unitField(term),
        fields.scaleField(term),
        terms[index].time_unit && [
          fields.timeUnitField(term),
          terms[index].lag && fields.lagField(term),
          fields.windowField(term),
        ],
      ),
      fields.transformFields(term),
      more(
        term,
        "Shift and analyte",
        term.value.modeled_shift,
        row(fields.shiftField(term), fields.analyteFields(term)),
      ),
    ),
  );
}

/** Makes the units of every contrast and figure explicit, so that their numbers keep their meaning. */
function keepUnits(draft, old, renewed) {
  for (const each of referrers(draft)) {
    const [before, after] = [old[each.term], renewed[each.term]];
    const changed = (...keys) => keys.some((key) => (before[key] ?? "") !== (after[key] ?? ""));
    const unit = each.unit.trim().toLowerCase();
    const natural = each === draft.trajectory ? onOwnScale(before) : inMarkerUnit(before);
    if (!unit && natural && changed("unit")) each.unit = before.unit;
    if (featureOf(before).time_power && changed("time_unit")) each.time_unit ||= before.time_unit;
    // These have no unit that could be named, so they have to be typed again.
    if (unit === "sd" && changed("unit", "modeled_as", "time_unit")) each.from &&= "";
    if (unit === "modeled" && changed("unit", "modeled_as", "modeled_shift")) {
      for (const key of ["by", "to", "from", "reference", "range", "a", "b"]) each[key] &&= "";
    }
  }
}

function showRescaled(answer, old, renewed, rewrite) {
  const use = () =>
    rewrite("The terms are rescaled, and the contrasts keep their units.", (draft) => {
      keepUnits(draft, old, renewed);
      adopt(draft, answer);
    });
  const priors = answer.coefficients.map((term) =>
    h("p.understood", {}, h("b", {}, `${term.formula}: `), priorText(term)),
  );
  const compared = answer.hazard_ratios.map((kept, index) => [
    kept.label,
    ...[kept, answer.if_unchanged[index]].map(intervalText),
  ]);
  fill(
    byId("rescale-answer"),
    h("h3", {}, "Equivalent priors"),
    priors,
    table(["Contrast", "Rescaled", "If the old numbers were kept"], compared),
    h("ul.findings", {}, findingItems(answer.findings)),
    h("button.primary", { type: "button", click: use }, "Use these terms"),
  );
}

export async function updateRescale({ specification, contrasts, values }, signal, rewrite) {
  const form = byId("rescale-fields");
  try {
    const {
      values: { to },
      errors,
    } = readValues(form);
    if (errors.length) throw new Problem(errors);
    const renewed = values.terms.map(({ marker, feature, name, times }, index) => ({
      marker,
      feature,
      name,
      times,
      ...to[index],
    }));
    const answer = await post("rescale", { ...specification, to: renewed, contrasts, levels: [values.level] }, signal);
    if (signal.aborted) return;
    clearErrors(form);
    showRescaled(answer, values.terms, renewed, rewrite);
  } catch (problem) {
    if (signal.aborted) return;
    fill(
      byId("rescale-answer"),
      showErrors(form, problem.errors).map(({ message }) => h("p.error", {}, message)),
    );
  }
}
