// What can be done with a borrowed prior here: the report, and the request as code.

import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { reportButtons, takeAway } from "../../parts/take-away.js";
import { readValues } from "../../parts/values.js";
import { reportForm, requestCode } from "../prior/tools.js";

/** @param {Place} root @param {Borrowed | undefined} outcome */
function reportView(root, outcome) {
  const request = outcome && (() => ({ ...outcome.request, ...readValues(reportForm(root)) }));
  return [
    h("p.hint", {}, "One document: where the prior comes from, what it implies, and a paragraph for the protocol."),
    reportForm(root),
    reportButtons("borrowed-prior", request),
  ];
}

/** @param {Place} root @param {BorrowSource} source @param {Borrowed | undefined} outcome */
export const toolsView = (root, source, outcome) =>
  takeAway(root, [
    ["report", "Report", () => reportView(root, outcome)],
    ["request", "R, Python, curl", () => requestCode(root, outcome && lean(outcome.request), source.call)],
  ]);
