// What can be done with an answer: the report, and the request as code.

import { sliceOf } from "../../draft/place.js";
import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { checkbox, heading, row, segments } from "../../parts/fields.js";
import { downloadAnswer } from "../../parts/transfer.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Problem, refuse } from "../../service/problem.js";
import { reportForm, reportRequest, requestCode } from "../prior/tools.js";

/** @typedef {import("./screen.js").Question} Question */
/** @typedef {import("../prior/answer.js").Outcome} Outcome */

const TOOLS = [
  ["report", "Report"],
  ["request", "R, Python, curl"],
];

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
  const button = (/** @type {string} */ format, /** @type {string} */ label) => {
    const click = () =>
      outcome &&
      downloadAnswer(`design-report.${format}`, () =>
        post("report", {
          ...reportRequest(outcome),
          ...readValues(reportForm(sliceOf("prior"))),
          ...live.request.inReport,
          ...(root.value.both && sectionOf(root, other, outcome)),
          format,
        }),
      );
    return h("button.primary", { type: "button", disabled: !live.value, click }, label);
  };
  return [
    h(
      "p.hint",
      {},
      "A report on the prior, under the Prior screen’s title, with a section on this trial and a paragraph for the protocol.",
    ),
    row(checkbox(root.at("both"), `Also include “${other.title}”`)),
    h("div.downloads", {}, button("html", "Download as HTML"), button("docx", "Download for Word")),
  ];
}

/**
 * Without a current answer, nothing is left that could be copied.
 * @param {Place} root @param {Question} question @param {Question} other @param {Outcome | undefined} outcome
 */
export function toolsView(root, question, other, outcome) {
  const tool = root.at("tool").or("report");
  const { live, operation } = question;
  const call = { operation, table: "design", columns: ["events", "subjects", "power", "assurance"] };
  const stated = live.value?.request;
  // A direction of "positive" is a prior's default, which `lean` drops. A claim's is a choice.
  const request = stated && { ...lean(stated), ...(stated.direction && { direction: stated.direction }) };
  return h(
    "section.after",
    {},
    heading("Take it with you"),
    h(
      "div.card",
      {},
      segments(tool, "Tool", TOOLS, { quiet: true }),
      h(
        "div.tool",
        { "data-key": tool.value },
        tool.value === "request" ? requestCode(root, request, call) : reportView(root, question, other, outcome),
      ),
    ),
  );
}
