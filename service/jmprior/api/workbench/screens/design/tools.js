// What can be done with an answer: the report, and the request as code.

import { sliceOf } from "../../draft/place.js";
import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { checkbox, row } from "../../parts/fields.js";
import { reportButtons, takeAway } from "../../parts/take-away.js";
import { readValues } from "../../parts/values.js";
import { Problem, refuse } from "../../service/problem.js";
import { reportForm, reportRequest, requestCode } from "../prior/tools.js";

/** @typedef {import("./screen.js").Question} Question */
/** @typedef {import("../prior/answer.js").Outcome} Outcome */

/** The question that is out of view, from its form as it would be drawn. @param {Place} root @param {Question} other @param {Outcome} outcome */
function sectionOf(root, other, outcome) {
  try {
    return other.ask(readValues(h("div", {}, other.form(root, outcome))), outcome).inReport;
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    return refuse("", `Complete “${other.title}” first, or leave it out.`);
  }
}

/** @param {Place} root @param {Question} question @param {Question} other @param {Outcome | undefined} outcome */
function reportView(root, { live }, other, outcome) {
  const request =
    outcome &&
    live.value &&
    (() => ({
      ...reportRequest(outcome),
      ...readValues(reportForm(sliceOf("prior"))),
      ...live.request.inReport,
      ...(root.value.both && sectionOf(root, other, outcome)),
    }));
  return [
    h(
      "p.hint",
      {},
      "A report on the prior, under the Prior screen’s title, with a section on this trial and a paragraph for the protocol.",
    ),
    row(checkbox(root.at("both"), `Also include “${other.title}”`)),
    reportButtons("design-report", request),
  ];
}

/**
 * Without a current answer, nothing is left that could be copied.
 * @param {Place} root @param {Question} question @param {Question} other @param {Outcome | undefined} outcome
 */
export function toolsView(root, question, other, outcome) {
  const { live, operation } = question;
  const call = { operation, table: "design", columns: ["events", "subjects", "power", "assurance"] };
  const stated = live.value?.request;
  // A direction of "positive" is a prior's default, which `lean` drops. A claim's is a choice.
  const request = stated && { ...lean(stated), ...(stated.direction && { direction: stated.direction }) };
  return takeAway(root, [
    ["report", "Report", () => reportView(root, question, other, outcome)],
    ["request", "R, Python, curl", () => requestCode(root, request, call)],
  ]);
}
