// The card of tools under a screen's answers, and the report's downloads in it.

import { post } from "../service/client.js";
import { h } from "./dom.js";
import { heading, segments } from "./fields.js";
import { downloadAnswer } from "./transfer.js";

const REPORT_FORMATS = [
  ["html", "Download as HTML"],
  ["docx", "Download for Word"],
];

/** The first tool is open until another is chosen. @param {Place} root @param {[string, string, () => Child][]} tools Each one's id, title and view. */
export function takeAway(root, tools) {
  const tool = root.at("tool").or(tools[0][0]);
  const [open, , view] = tools.find(([id]) => id === tool.value) ?? tools[0];
  const choices = tools.map(([id, title]) => [id, title]);
  return h(
    "section.after",
    {},
    heading("Take it with you"),
    h(
      "div.card",
      {},
      segments(tool, "Tool", choices, { quiet: true, sent: false }),
      h("div.tool", { "data-key": open }, view()),
    ),
  );
}

/**
 * @param {string} name That of the file.
 * @param {(() => Fields) | undefined} request Makes the request, or throws a Problem. Absent while there is no answer.
 */
export function reportButtons(name, request) {
  const button = (/** @type {string[]} */ [format, label]) => {
    const click = () => downloadAnswer(`${name}.${format}`, () => post("report", { ...request?.(), format }));
    return h("button.primary", { type: "button", disabled: !request, click }, label);
  };
  return h("div.downloads", {}, REPORT_FORMATS.map(button));
}
