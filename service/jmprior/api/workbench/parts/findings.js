// The service's findings, each with a pointer to the control that it is about.

import { capitalized, plain } from "../text/wording.js";
import { h } from "./dom.js";
import { pointer } from "./errors.js";

/**
 * Findings as they read beside a table of hazard ratios. It shows no mean and works from logs, so it has no gaps to
 * explain. And it shows each interval, which a finding need not repeat with other digits.
 * @param {Finding[]} findings
 */
export const besideHazardRatios = (findings) =>
  findings
    .filter(({ code }) => code !== "moment_undefined" && code !== "overflow")
    .map((each) => ({
      ...each,
      message: each.message.replace(/ \((?:it|the first) is \S+ (?:to \S+|only)\)(?=\.)/, ""),
    }));

/** @param {Finding[]} findings @param {Element} [form] @param {PathOf} [pathOf] */
export function findingList(findings, form, pathOf = (path) => path) {
  const distinct = new Map(findings.map((finding) => [finding.message, finding]));
  const items = [...distinct.values()].map(({ severity, message, path = "" }) =>
    h(
      "li",
      { "data-severity": severity },
      h("b", {}, severity === "info" ? "Note" : capitalized(severity)),
      ` ${plain(message)} `,
      pointer(form, pathOf(path)),
    ),
  );
  return h("ul.findings", { "aria-label": "Findings" }, items);
}
