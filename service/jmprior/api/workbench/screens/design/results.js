// The card of answers, for either question.

import { change } from "../../draft/store.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { segments } from "../../parts/fields.js";
import { findingList } from "../../parts/findings.js";
import { Problem } from "../../service/problem.js";
import { plain } from "../../text/wording.js";

/** @typedef {import("./screen.js").Question} Question */

const OF_THE_MODEL = /^(terms|joint_prior|causes)\b/;

/** @param {string} label @param {string} [focus] The path of a control there. */
export const toPriorButton = (label, focus) =>
  h(
    "button.link",
    { type: "button", click: () => change((draft) => (draft.screen = "prior"), { quiet: true, focus }) },
    label,
  );

/** @param {Problem | undefined} problem @param {Element} form */
function troubleView(problem, form) {
  if (!problem) return null;
  const box = trouble(problem, form);
  const elsewhere = problem.errors.find(({ path }) => OF_THE_MODEL.test(path));
  if (elsewhere) box?.append(toPriorButton("Show it on the Prior screen", elsewhere.path));
  return box;
}

/** @param {Place} root @param {Question} question */
function figureView(root, { id, live, figure, figures }) {
  const choice = root.at("figures").at(id).or(figures[0][0]);
  const [kind, , alt] = figures.find(([name]) => name === choice.value) ?? figures[0];
  const request = () => {
    const { events, power } = live.request.request;
    if (kind === "power" ? !events?.length && !power : kind === "success" && !events?.length) {
      throw new Problem([{ path: "", message: "This figure needs “Numbers of events”.", missing: true }]);
    }
    return { ...live.request.request, figure: kind };
  };
  const control = segments(choice, "Figure", figures, { quiet: true });
  return figure({ state: live.state, request, alt, choice: control });
}

/**
 * It also marks the errors in the newly drawn `form`.
 * @param {Place} root @param {Question} question @param {Element} form
 */
export function resultsView(root, question, form) {
  const { state, shown, problem } = question.live;
  const { answer, request = {}, pathOf } = shown ?? {};
  const findings = /** @type {Finding[]} */ (answer?.findings ?? [])
    // The question above the tables already says so.
    .filter(({ code, severity }) => code !== "not_the_treatment_effect" || severity !== "info");
  const glance =
    state === "waiting"
      ? "Calculating…"
      : answer
        ? question.glance(answer, request)
        : "No answer yet. See the marked fields.";
  return h(
    "section.card.answers",
    {
      "aria-label": question.heading,
      "data-state": state,
      "data-key": question.id,
      "aria-busy": String(state === "waiting"),
    },
    h("div.heading", {}, h("h2", {}, question.heading), state === "waiting" && h("span.working", {}, "Calculating…")),
    troubleView(problem, form),
    answer &&
      h(
        "div.summary",
        {},
        h("p.question", {}, plain(answer.question)),
        question.headlines(answer, request),
        findingList(findings, form, pathOf),
      ),
    figureView(root, question),
    answer &&
      h(
        "div.tables",
        {},
        question.tables(answer, request, state === "current"),
        h("details", {}, h("summary", {}, "What these figures assume"), h("p.hint", {}, plain(answer.approximation))),
      ),
    h("p.glance", { role: "status" }, glance),
  );
}
