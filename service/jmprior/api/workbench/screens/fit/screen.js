// Read a fit: draws or a summary, the terms that they belong to, and what they say alone and beside priors.

import { contrastsForm } from "../../model/contrasts.js";
import { inWords } from "../../model/names.js";
import { contrastRows, modelPath } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { heading, segments } from "../../parts/fields.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { callTerms } from "../../text/wording.js";
import { modelPlace, withoutGone } from "./contrasts.js";
import { dataForm, readingOf, withNumbers } from "./data.js";
import { LABELS } from "./labels.js";
import { termsFromPrior } from "./matching.js";
import { termsFromNames } from "./naming.js";
import { priorsForm, withoutPriors } from "./priors.js";
import { resultsView } from "./results.js";
import { toolsView } from "./tools.js";

/**
 * @typedef {object} Model
 * @property {Fields} specification The `terms` and `causes`, with any priors of the opening screen's.
 * @property {(string | null)[]} columns The fit's name of each coefficient.
 * @property {string[]} names Each term's.
 * @property {Finding[]} findings
 * @property {Fields[]} [contrasts] The opening screen's, if the terms are.
 * @property {Fields[]} [quantities] The terms as that screen's form has them.
 *
 * @typedef {object} Terms The second step. Its `model` may be out of date unless its `state` is "current".
 * @property {HTMLElement} form
 * @property {string} state
 * @property {import("../../service/problem.js").Problem} [problem]
 * @property {Model} [model]
 *
 * @typedef {object} Work All that the results and the tools are drawn from.
 * @property {import("./data.js").Fit} fit
 * @property {ReturnType<typeof modelPlace>} placed
 * @property {import("./priors.js").Priors} priors
 * @property {Live<any>} ratios
 * @property {Live<any>} update
 * @property {Finding[]} notes
 * @property {PathOf} pathOf
 */

const ORIGINS = [
  ["names", "Read the names"],
  ["prior", "Match to Prior"],
];

// Writing this many numbers into a request holds the page up, so it waits for a pause in the typing, in milliseconds.
const [MANY_NUMBERS, PAUSE] = [50_000, 400];

/** Draws make large requests, which must not pile up. @param {string} operation */
function following(operation) {
  /** @param {Fields} request @param {AbortSignal} signal */
  const send = async (request, signal) => {
    const whole = withNumbers(request);
    const count = Object.values(whole.fitted.draws ?? {}).reduce((sum, column) => sum + column.length, 0);
    if (count > MANY_NUMBERS) {
      await new Promise((resume) => setTimeout(resume, PAUSE));
      // The answer to a request that is out of date is dropped anyway.
      if (JSON.stringify(live.request) !== JSON.stringify(request)) return undefined;
    }
    return post(operation, whole, signal);
  };
  /** @type {Live<any>} */
  const live = new Live(send, { oneAtATime: true });
  return live;
}
const [ratios, update] = [following("hazard-ratios"), following("update")];

/** While an earlier step has no answer, these have none either. */
function stopAsking() {
  for (const live of [ratios, update]) live.follow(() => null).withdraw();
}

/** @param {string} path @param {string} kind The fit's. */
function fitPath(path, kind) {
  if (kind === "draws") return "draws";
  return /^fitted\.(se|sd|covariance)\b/.test(path) ? "covariance" : "summary";
}

/**
 * Adds the contrasts and the priors to `form`, and asks what they give.
 * @param {Place} root @param {Element} form @param {import("./data.js").Fit} fit @param {number} reading
 * @param {Model} model @param {boolean} current Whether the model is. @returns {Work}
 */
function followWork(root, form, fit, reading, model, current) {
  // Where the terms come from a fitter's names, the user has named none of them.
  const typed = model.quantities ?? model.specification.terms.map((/** @type {Fields} */ { marker }) => ({ marker }));
  callTerms(inWords(typed, model.names));
  const placed = modelPlace(root, model.quantities ?? model.specification.terms);
  const own = placed.with({ contrasts: placed.suggested });
  const hint = h("p.hint", {}, "How subject B differs from subject A");
  const fields =
    !model.contrasts && h("section", { id: "fit-contrasts" }, heading("Contrasts", hint), contrastsForm(own));
  if (fields) withoutGone(fields, placed.terms);
  const notes = [...model.findings];
  ratios.follow(() => {
    if (!current) return null;
    notes.push(...fit.check(model.columns.filter((name) => name !== null)));
    return {
      ...withoutPriors(model.specification),
      contrasts: fields ? contrastRows({ ...readValues(fields), terms: placed.terms }) : model.contrasts,
      levels: [Number(root.value.level ?? 0.95)],
      fitted: { reading, columns: model.columns },
    };
  });
  const priors = priorsForm(root, model, fit.kind, ratios.last?.hazard_ratios ?? []);
  form.append(...(fields ? [fields] : []), priors.form);
  update.follow(() => (priors.updated && ratios.value ? { ...ratios.request, ...priors.request() } : null));
  if (!priors.updated) update.withdraw();
  /** @type {PathOf} */
  const pathOf = (path) => {
    if (path.startsWith("fitted")) return fitPath(path, fit.kind);
    if (path.includes("term_sds")) return model.contrasts ? "opening" : "spreads";
    if (model.contrasts && /^(terms|contrasts|joint_prior|causes)/.test(path)) return "opening";
    const [, row] = path.match(/^contrasts\[(\d+)\](?!\.moves)/) ?? [];
    const rows = own.at("contrasts").items.flatMap(({ value }) => value.moves).length;
    // The form's own errors are at its controls already.
    if (row && ratios.request && Number(row) < rows) return modelPath(path, own.value);
    return /^terms\[\d+\]\.(?!prior)/.test(path) ? "columns" : priors.pathOf(path);
  };
  return { fit, placed, priors, ratios, update, notes, pathOf };
}

/** @type {WorkbenchScreen} */
export const screen = {
  id: "fit",
  title: "Read a fit",
  stylesheet: new URL("style.css", import.meta.url),
  bulky: ["draws"],
  labels: LABELS,
  blank: () => ({}),
  view(root) {
    const { fit, problem, id } = readingOf(root.value);
    const form = h("div.inputs", {}, dataForm(root, fit));
    if (!fit) {
      stopAsking();
      return h("div.columns", {}, form, resultsView(root, form, problem, "invalid"));
    }
    const terms = (root.value.origin === "prior" ? termsFromPrior : termsFromNames)(root, fit);
    const origin = segments(root.at("origin"), "Where the terms come from", ORIGINS, { sent: false });
    form.append(h("section", { id: "fit-terms" }, heading("Its terms", origin), h("div.card", {}, terms.form)));
    const current = terms.state === "current";
    const work = terms.model && followWork(root, form, fit, id, terms.model, current);
    if (!work || terms.state === "invalid") stopAsking();
    const state = current && work ? ratios.state : terms.state;
    return h(
      "div.columns",
      {},
      form,
      resultsView(root, form, terms.problem, state, work),
      work && toolsView(root, work),
    );
  },
};
