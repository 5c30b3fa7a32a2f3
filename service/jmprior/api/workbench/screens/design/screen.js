// The Design screen: two questions about one trial, under the opening screen's terms and priors.

import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { segments } from "../../parts/fields.js";
import { figurePanel } from "../../parts/figure-panel.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { Problem } from "../../service/problem.js";
import { currentPrior } from "../prior/exchange.js";
import { armsGlance, armsHeadlines, armsTables } from "./arms-results.js";
import { armsForm, askArms } from "./arms.js";
import { associationGlance, associationHeadlines, associationTables } from "./association-results.js";
import { askAssociation, associationForm } from "./association.js";
import { exampleBar, openingSlice } from "./examples.js";
import { resultsView, toPriorButton } from "./results.js";
import { toolsView } from "./tools.js";
import { callByFormulas, LABELS } from "./wording.js";

/**
 * @typedef {import("../prior/answer.js").Outcome} Outcome
 *
 * @typedef {object} Asked What a form asks.
 * @property {Fields} request
 * @property {Fields} inReport What it adds to a request for the report.
 * @property {PathOf} pathOf
 *
 * @typedef {object} Question
 * @property {string} id
 * @property {string} title Its name in the choice of question.
 * @property {string} asks
 * @property {string} heading That of its answers.
 * @property {string} operation
 * @property {(root: Place, outcome: Outcome) => Child} form
 * @property {(values: Fields, outcome: Outcome) => Asked} ask
 * @property {Live<Asked & { answer: Fields }>} live
 * @property {(answer: Fields, request: Fields) => string} glance
 * @property {(answer: Fields, request: Fields) => Child} headlines
 * @property {(answer: Fields, request: Fields, current: boolean) => Child} tables
 * @property {ReturnType<typeof figurePanel>} figure
 * @property {string[][]} figures Each one's name, its label, and what it shows.
 */

/** An answer stays with its own request, so an old one is never labeled by a newer form. @param {string} operation */
function answering(operation) {
  /** @param {Asked} asked @param {AbortSignal} signal */
  const send = async (asked, signal) => {
    try {
      return { ...asked, answer: await post(operation, asked.request, signal) };
    } catch (problem) {
      throw problem instanceof Problem ? problem.moved(asked.pathOf) : problem;
    }
  };
  return { operation, live: new Live(send, { oneAtATime: true }), figure: figurePanel() };
}

/** @type {Question[]} */
const QUESTIONS = [
  {
    id: "association",
    title: "An association",
    asks: "Can the trial show that a marker is associated with the event?",
    heading: "Can the trial show the association?",
    ...answering("design"),
    form: associationForm,
    ask: askAssociation,
    glance: associationGlance,
    headlines: associationHeadlines,
    tables: associationTables,
    figures: [
      ["power", "Power", "Power and assurance against the number of events"],
      ["success", "Against the true effect", "The chance of success against the true effect"],
    ],
  },
  {
    id: "arms",
    title: "Two arms",
    asks: "If the treatment shifts a marker, will a log-rank test show a difference between the arms?",
    heading: "Will the two arms differ?",
    ...answering("arms"),
    form: armsForm,
    ask: askArms,
    glance: armsGlance,
    headlines: armsHeadlines,
    tables: armsTables,
    figures: [
      ["survival", "Survival", "Both arms’ survival, and the conditional and marginal hazard ratios over time"],
      ["power", "Power", "The log-rank test’s power and assurance against the number of events"],
    ],
  },
];

/** In place of the answers, while the opening screen has none. @param {ReturnType<typeof currentPrior>} prior */
function awaitingPrior({ state, problem }) {
  const fault = problem?.errors.find(({ path }) => path);
  return h(
    "section.card.answers",
    { "data-state": state },
    h("div.heading", {}, h("h2", {}, state === "waiting" && !problem ? "Calculating…" : "First, the model")),
    fault
      ? [
          h("p", {}, "A trial is designed for the terms and priors of the Prior screen, which has no answer yet."),
          h("p", {}, toPriorButton("Complete the Prior screen", fault.path)),
        ]
      : trouble(problem),
  );
}

/** @type {WorkbenchScreen} */
export const screen = {
  id: "design",
  title: "Design",
  stylesheet: new URL("style.css", import.meta.url),
  blank: () => ({}),
  opening: openingSlice,
  labels: LABELS,
  view(root) {
    const [question, other] = root.value.question === "arms" ? QUESTIONS.toReversed() : QUESTIONS;
    const prior = currentPrior();
    const outcome = prior.shown;
    if (outcome) callByFormulas(outcome);
    const titles = QUESTIONS.map(({ id, title }) => [id, title]);
    const form = h(
      "div.inputs",
      {},
      exampleBar(root, toPriorButton("Prior screen")),
      h(
        "section.asks",
        {},
        segments(root.at("question"), "Question", titles, { quiet: true, sent: false }),
        h("p", {}, question.asks),
      ),
      outcome && h("div.sections", { "data-key": question.id }, question.form(root, outcome)),
    );
    const { value } = prior;
    question.live.follow(() => {
      const values = value && readValues(form);
      // The values are followed too: one request can come from forms whose errors belong in different rows.
      return values && { ...question.ask(values, value), values };
    });
    if (!outcome) {
      question.live.withdraw();
      return h("div.columns", {}, form, awaitingPrior(prior));
    }
    return h("div.columns", {}, form, resultsView(root, question, form), toolsView(root, question, other, value));
  },
};
