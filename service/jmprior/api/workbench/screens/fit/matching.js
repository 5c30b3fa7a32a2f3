// The opening screen's terms, priors and contrasts, with a column of the fit for each coefficient.

import { change } from "../../draft/store.js";
import { byTerm } from "../../model/coefficients.js";
import { lean } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { group, row, select, suggestionList, text } from "../../parts/fields.js";
import { Problem } from "../../service/problem.js";
import { shortened } from "../../text/numbers.js";
import { currentPrior } from "../prior/exchange.js";
import { quoted } from "../../text/cells.js";
import { entries } from "./lists.js";

// With more columns than this, one is typed and not chosen from a list.
const [MOST_CHOICES, MOST_SUGGESTED, MOST_NAMED] = [100, 2000, 8];

/** @param {Place} root @param {import("./data.js").Fit} fit @returns {import("./screen.js").Terms} */
export function termsFromPrior(root, fit) {
  const opening = currentPrior();
  const coefficients = /** @type {Fields[]} */ (opening.value?.answer.coefficients ?? []);
  // A match is to a formula and a unit. After a rescale on the other screen, the fit's numbers would mean another thing.
  const meanings = coefficients.map(({ formula, unit, cause }) => ({ meaning: [formula, unit, cause].join("|") }));
  const { places } = entries(root.at("matches"), "meaning", meanings);
  const columns = places.map(({ value }) => value.column?.trim() ?? "");
  const few = fit.names.length <= MOST_CHOICES;
  const fields = coefficients.map(({ formula, unit, cause }, index) => {
    const label = `α × ${shortened(formula)}${cause ? ` (${cause})` : ""}, with α ${unit}`;
    const place = places[index].at("column");
    const choices = [["", "choose a column"], ...fit.names.map((name) => [name, name])];
    return row(few ? select(place, label, choices) : text(place, label, { list: "fit-columns" }));
  });
  const unused = fit.names.filter((name) => !columns.includes(name));
  const others = unused.length > MOST_NAMED ? ` and ${unused.length - MOST_NAMED} more` : "";
  const click = () => change((draft) => (draft.screen = "prior"), { quiet: true });
  const form = group(
    root.at("opening"),
    "The Prior screen",
    "div",
    h(
      "p.hint",
      {},
      "The terms, contrasts and priors are those of ",
      h("button.link", { type: "button", click }, "the Prior screen"),
      ". Its terms must be in the units that the model was fitted in.",
    ),
    group(root.at("matches"), "Columns", "div", fields),
    !few && suggestionList("fit-columns", fit.names.slice(0, MOST_SUGGESTED)),
    unused.length > 0 && h("p.hint", {}, `Not used: ${unused.slice(0, MOST_NAMED).join(", ")}${others}.`),
  );
  if (!opening.value) {
    const own = opening.problem?.passing || !opening.problem?.errors[0].path;
    const message = "It has no answer yet. Complete its terms, priors and contrasts first.";
    return { form, state: opening.state, problem: own ? opening.problem : new Problem([{ path: "opening", message }]) };
  }
  const changed = root.at("matches").items.some(({ value }) => value.column && !columns.includes(value.column.trim()));
  const errors = columns.flatMap((column, index) => {
    const { path } = places[index].at("column");
    if (!column) {
      const why = changed ? "The Prior screen’s terms or units have changed. " : "";
      return [{ path, message: `${why}Choose the column that holds this coefficient.`, missing: true }];
    }
    if (!fit.names.includes(column)) return [{ path, message: `This fit has no column ${quoted(column)}.` }];
    return columns.indexOf(column) < index ? [{ path, message: "Another coefficient has this column." }] : [];
  });
  if (errors.length) return { form, state: "invalid", problem: new Problem(errors) };
  const { specification, contrasts, values } = opening.value;
  const names = byTerm(coefficients).map(([{ name }]) => name.replace(/\[1\]$/, ""));
  const model = {
    specification: lean(specification),
    columns,
    names,
    findings: [],
    contrasts,
    quantities: values.terms,
  };
  return { form, state: "current", model };
}
