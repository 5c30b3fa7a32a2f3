// The numbers, the findings, and how each term was understood.

import { byId, fill, h, table } from "./dom.js";
import { clearErrors, goTo, locate, nameOf, showErrors } from "./errors.js";
import { capitalized } from "./fields.js";
import { intervalText, probabilityText, ratioText } from "./numbers.js";

// On the way to "0.25" a field holds "" and "0". The numbers go at once, but the complaint waits for a pause.
const PAUSE = 350;
const SEVERITIES = { info: "Note" };

let complaint;

function pointer(path) {
  const element = locate(byId("model"), path);
  const click = () => goTo(locate(byId("model"), path));
  return element && h("button.link", { type: "button", click }, nameOf(element) || "Show");
}

export function findingItems(findings, pathOf = () => "") {
  const distinct = new Map(findings.map((finding) => [finding.message, finding]));
  return [...distinct.values()].map(({ severity, message, path }) =>
    h(
      "li",
      { "data-severity": severity },
      h("b", {}, SEVERITIES[severity] ?? capitalized(severity)),
      " ",
      message,
      " ",
      pointer(pathOf(path)),
    ),
  );
}

export const priorText = ({ prior, unit }) => `α ${unit} ~ ${prior}`;

function showCoefficients(coefficients, solved) {
  for (const line of document.querySelectorAll("[data-formula]")) {
    const term = coefficients[line.dataset.formula];
    line.textContent = term ? `α × ${term.formula}` : "";
  }
  for (const line of document.querySelectorAll("[data-prior]")) {
    const term = coefficients[line.dataset.prior];
    line.textContent = term ? `${solved ? "Solved: " : ""}${priorText(term)}` : "";
  }
}

function showFit(fit) {
  const line = (row) => [
    row.label,
    ratioText(row.hazard_ratio),
    ...[row.p_below, row.achieved_p_below].map(probabilityText),
  ];
  if (byId("fit")) fill(byId("fit"), fit && table(["Contrast", "At most", "Asked", "Achieved"], fit.map(line)));
}

function settle(state, glance) {
  clearTimeout(complaint);
  byId("results").dataset.state = state;
  byId("results").setAttribute("aria-busy", String(state === "waiting"));
  if (glance) byId("glance").textContent = glance;
}

export const showWaiting = () => settle("waiting");

export function showAnswer({ answer, elicited, pathOf }) {
  const [first] = answer.hazard_ratios;
  const findings = findingItems([...(elicited?.findings ?? []), ...answer.findings], pathOf);
  settle("current", `${first.label}: ${intervalText(first)}${findings.length ? ". See the findings." : ""}`);
  clearErrors(byId("model"));
  byId("trouble").hidden = true;
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, row.label),
      h("td.interval", {}, intervalText(row)),
      h("td", {}, ratioText(row.median, row.log_median)),
      h("td", {}, probabilityText(row.p_above_one)),
    );
  fill(byId("numbers").tBodies[0], answer.hazard_ratios.map(line));
  fill(byId("findings"), findings);
  fill(
    byId("term-names"),
    answer.coefficients.map(({ name }) => h("option", { value: name })),
  );
  byId("interpretation").textContent = answer.interpretation;
  showCoefficients(answer.coefficients, Boolean(elicited));
  showFit(elicited?.fit);
}

export function showProblem({ errors, passing }, retry) {
  settle("invalid", "No answer yet");
  for (const cell of byId("numbers").querySelectorAll("td")) cell.textContent = "–";
  fill(byId("findings"));
  showCoefficients([]);
  showFit();
  complaint = setTimeout(() => {
    showErrors(byId("model"), errors);
    const lines = errors.slice(0, 3).map(({ path, message }) => h("p", {}, pointer(path), " ", message));
    fill(byId("trouble"), lines, passing && h("button", { type: "button", click: retry }, "Try again")).hidden = false;
    byId("glance").textContent = `No answer yet. ${errors[0].message}`;
  }, PAUSE);
}
