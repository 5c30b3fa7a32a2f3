// The screen's one term and one contrast, which the studies and the experts share.

import { coefficientsOf } from "../../model/coefficients.js";
import { moveFields } from "../../model/contrasts.js";
import { featureOf, inMarkerUnit } from "../../model/quantities.js";
import { specification } from "../../model/requests.js";
import { termsForm } from "../../model/terms.js";
import { h } from "../../parts/dom.js";
import { group, heading, row } from "../../parts/fields.js";
import { post } from "../../service/client.js";
import { refuse } from "../../service/problem.js";

/** @param {Place} root @param {string} purpose What the contrast is used for. */
export function subjectForm(root, purpose) {
  const { terms } = root.value;
  const contrast = root.at("contrast");
  const fields = row(moveFields(contrast, terms[0], terms));
  return h(
    "section",
    {},
    heading("Marker and contrast"),
    termsForm(root, { priors: false, single: true }),
    group(contrast, "Contrast", "div.card.joint", h("h3", {}, "Contrast"), h("p.hint", {}, purpose), fields),
  );
}

/** @param {Fields} move @param {string} path */
export function requireMove({ by, ratio, from, to }, path) {
  if (by === 0 || ratio === 1 || (to !== undefined && to === from))
    refuse(path, "This does not change the marker, so its hazard ratio is 1 under any prior.");
}

/**
 * A move as a row of `contrasts`. Its label says all that it holds, so rows with one label are the same contrast.
 * @param {Fields} move @param {Fields} term @returns {Fields}
 */
export function labeled(move, term) {
  const { by, ratio, from, to, time, time_unit } = move;
  const unit = move.unit ?? (inMarkerUnit(term) ? term.unit : undefined);
  const parts = [
    term.marker.slice(0, 60),
    featureOf(term).name !== "value" && featureOf(term).name !== "covariate" && term.feature.replaceAll("_", " "),
    ratio !== undefined && `× ${ratio}`,
    by !== undefined && `${by < 0 ? "−" : "+"}${Math.abs(by)}`,
    from !== undefined && `from ${from}`,
    to !== undefined && `to ${to}`,
    (ratio === undefined || from !== undefined || (move.unit && unit !== term.unit)) && unit,
    time !== undefined && `at time ${time}`,
    time_unit && time_unit !== term.time_unit && `in ${time_unit}s`,
  ];
  return { label: parts.filter(Boolean).join(" "), ...move };
}

/**
 * A request's `terms`, `causes` and first contrast, and the fields by which a statement names that contrast.
 * @param {Fields} values @param {Fields | undefined} prior
 */
export function subjectOf(values, prior) {
  const [term] = values.terms;
  if (coefficientsOf(term, values.terms).length > 1) {
    refuse(
      `terms[0].${term.basis ? "basis" : "over_time"}`,
      "This shape has several coefficients, and studies or experts are pooled for one. Choose a shape with one.",
    );
  }
  requireMove(values.contrast, "contrast");
  const contrast = labeled(values.contrast, term);
  const model = specification({ ...values, terms: [{ ...term, prior }] });
  return { model, contrast, about: { label: contrast.label, cause: term.cause } };
}

/**
 * What complete terms imply for a request's first contrast: the answer, and its row for the term's own cause.
 * @param {Fields} prior With `terms`, and perhaps a `joint_prior`. @param {Fields} request @param {AbortSignal} signal
 */
export async function implied({ terms, joint_prior }, { causes, contrasts, level = 0.95 }, signal) {
  const answer = await post(
    "hazard-ratios",
    { terms, joint_prior, causes, contrasts: [contrasts[0]], levels: [level] },
    signal,
  );
  /** @type {Fields[]} */
  const rows = answer.hazard_ratios;
  return { coefficients: answer.coefficients, row: rows.find(({ cause }) => cause === terms[0].cause) ?? rows[0] };
}
