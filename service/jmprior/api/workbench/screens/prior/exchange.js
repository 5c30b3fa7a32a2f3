// What other screens may ask of the opening screen.

import { sliceOf } from "../../draft/place.js";
import { change } from "../../draft/store.js";
import { followTerms, movesOf, REMOVED } from "../../model/quantities.js";
import { draftTerms } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { once } from "../../parts/fields.js";
import { followAnswer } from "./answer.js";
import { modelForm } from "./form.js";

/**
 * The opening screen's live answer. Its `value` has the solved `specification` and the `contrasts`. Call it in `view`.
 */
export function currentPrior() {
  const root = sliceOf("prior");
  return followAnswer(root, modelForm(root));
}

/**
 * A button that puts an answer's `terms`, `joint_prior` and `causes` on the opening screen, and goes there.
 * @param {Fields | undefined} answer Without one, the button is disabled.
 * @param {Fields[]} [contrasts] A draft's contrasts on these terms. They are used where the screen's own do not fit.
 */
export function usePriorButton(answer, contrasts) {
  const use = () => {
    const step = { milestone: true, notice: "This prior has replaced the one that was here.", focus: "terms[0]" };
    change((draft) => {
      const old = draft.prior;
      const { terms, joint_prior } = draftTerms(answer ?? {});
      // A move without a unit is in its term's, and would mean something else in another.
      const unitsOf = (/** @type {Fields} */ term = {}) =>
        [term.unit, term.time_unit, term.modeled_as ?? "identity"].join();
      const before = movesOf(old).map(({ term = 0 }) => unitsOf(old.terms[term]));
      followTerms(old, terms);
      const fit = movesOf(old).every(({ term }, index) => term !== REMOVED && unitsOf(terms[term]) === before[index]);
      const { level, title, rationale } = old;
      const kept = fit ? old : { level, title, rationale, contrasts: contrasts ?? [{ moves: [{}] }] };
      if (!fit) step.notice = "This prior has replaced the terms, contrasts and beliefs that were here.";
      const causes = answer?.causes ?? undefined;
      draft.prior = { ...kept, terms, joint_prior, causes, mode: "prior", other_joint_prior: undefined };
      draft.screen = "prior";
    }, step);
  };
  return h("button.primary", { type: "button", disabled: !answer, click: once(use) }, "Use this prior");
}
