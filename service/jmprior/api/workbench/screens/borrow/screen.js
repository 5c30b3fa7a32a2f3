// The Borrow screen: a prior from earlier studies, or from a panel of experts.

import { inWords } from "../../model/names.js";
import { h } from "../../parts/dom.js";
import { more, number, once, row, segments } from "../../parts/fields.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { Problem } from "../../service/problem.js";
import { callTerms } from "../../text/wording.js";
import { implied, subjectForm } from "./contrast.js";
import { blankSlice, exampleSlice, isExampleExpert, isExampleStudy } from "./example.js";
import { experts } from "./experts.js";
import { LABELS, trimmed } from "./labels.js";
import { resultsView } from "./results.js";
import { studies } from "./studies.js";
import { toolsView } from "./tools.js";

/** @param {BorrowSource} source */
const liveFor = (source) =>
  new Live(async (values, signal) => {
    const stated = source.state(values);
    const { request, pathOf, reword } = stated;
    const onScreen = (/** @type {Fault} */ { path = "", message, ...rest }) => ({
      ...rest,
      path: pathOf(path),
      message: reword(trimmed(message), pathOf(path)),
    });
    try {
      const answer = await post(source.call.operation, request, signal);
      const [result, further] = await Promise.all([
        implied(answer, request, signal),
        source.complete?.(request, signal),
      ]);
      return { ...stated, answer, findings: answer.findings.map(onScreen), ...result, ...further };
    } catch (problem) {
      throw problem instanceof Problem ? new Problem(problem.errors.map(onScreen), problem.passing) : problem;
    }
  });

/** Each is known by the key of its list in the slice. */
const SOURCES = [
  { key: "studies", name: "From studies", source: studies, live: liveFor(studies), isExample: isExampleStudy },
  { key: "experts", name: "From experts", source: experts, live: liveFor(experts), isExample: isExampleExpert },
];

/** @param {Place} root @param {string} key */
function exampleNote(root, key) {
  /** @type {Fields} */
  const blank = blankSlice();
  const click = once(() => root.at(key).write(blank[key], { notice: `The ${key} were removed.`, focus: `${key}[0]` }));
  return h(
    "p.hint",
    {},
    `The example’s ${key} are made up. `,
    h("button.link", { type: "button", click }, `Clear the ${key}`),
  );
}

/** @param {Place} digits */
const roundingForm = (digits) =>
  more(
    digits,
    "Round the prior for a protocol",
    digits.value,
    row(number(digits, "Significant digits", { blank: "all" })),
  );

/** @type {WorkbenchScreen} */
export const screen = {
  id: "borrow",
  title: "Borrow",
  stylesheet: new URL("style.css", import.meta.url),
  blank: blankSlice,
  opening: exampleSlice,
  labels: LABELS,
  view(root) {
    callTerms(inWords(root.value.terms));
    const { key, source, live, isExample } = SOURCES.find(({ key }) => key === root.value.source) ?? SOURCES[0];
    const choices = SOURCES.map((each) => [each.key, each.name]);
    const form = h(
      "div.inputs",
      {},
      h(
        "div.sources",
        {},
        segments(root.at("source"), "Source of the prior", choices, { quiet: true, sent: false }),
        root.value[key].some(isExample) && exampleNote(root, key),
      ),
      subjectForm(root, source.purpose),
      source.form(root),
      roundingForm(root.at("digits")),
    );
    live.follow(() => ({ ...readValues(form), level: Number(root.value.level ?? 0.95) }));
    return h("div.columns", {}, form, resultsView(root, source, form, live), toolsView(root, source, live.value));
  },
};
