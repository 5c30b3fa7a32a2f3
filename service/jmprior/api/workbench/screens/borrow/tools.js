// What can be done with a borrowed prior here: the report, and the request as code.

import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { heading, segments } from "../../parts/fields.js";
import { downloadAnswer } from "../../parts/transfer.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { reportForm, requestCode } from "../prior/tools.js";

const TOOLS = [
  ["report", "Report"],
  ["request", "R, Python, curl"],
];

/** @param {Place} root @param {Borrowed | undefined} outcome */
function reportView(root, outcome) {
  const button = (/** @type {string} */ format, /** @type {string} */ label) => {
    const click = () =>
      downloadAnswer(`borrowed-prior.${format}`, () =>
        post("report", { ...outcome?.request, ...readValues(reportForm(root)), format }),
      );
    return h("button.primary", { type: "button", disabled: !outcome, click }, label);
  };
  return [
    h("p.hint", {}, "One document: where the prior comes from, what it implies, and a paragraph for the protocol."),
    reportForm(root),
    h("div.downloads", {}, button("html", "Download as HTML"), button("docx", "Download for Word")),
  ];
}

/** @param {Place} root @param {BorrowSource} source @param {Borrowed | undefined} outcome */
export function toolsView(root, source, outcome) {
  const tool = root.at("tool").or("report");
  const view =
    tool.value === "report"
      ? reportView(root, outcome)
      : requestCode(root, outcome && lean(outcome.request), source.call);
  return h(
    "section.after",
    {},
    heading("Take it with you"),
    h(
      "div.card",
      {},
      segments(tool, "Tool", TOOLS, { quiet: true, sent: false }),
      h("div.tool", { "data-key": tool.value }, view),
    ),
  );
}
