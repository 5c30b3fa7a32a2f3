// The smallest screen that uses each shared part. test_screens.py serves it as screens/sample/screen.js.

import { priorEditor } from "../../model/priors.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { heading } from "../../parts/fields.js";
import { figurePanel } from "../../parts/figure-panel.js";
import { besideHazardRatios, findingList } from "../../parts/findings.js";
import { grid, gridRows } from "../../parts/grid.js";
import { csvButton, hazardRatioColumns, resultsTable } from "../../parts/results-table.js";
import { fileButton } from "../../parts/transfer.js";
import { readValues } from "../../parts/values.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { currentPrior, usePriorButton } from "../prior/exchange.js";

const COLUMNS = [
  { key: "label", label: "Label" },
  { key: "by", label: "Difference", type: "number" },
];

const live = new Live((request, signal) => post("hazard-ratios", request, signal));
const figure = figurePanel();

export const screen = {
  id: "sample",
  title: "Sample",
  bulky: ["data"],
  blank: () => ({ prior: { family: "normal", mean: "0", sd: "0.1" }, rows: [{}] }),
  view(root) {
    const form = h(
      "div.inputs",
      {},
      heading("A prior and its contrasts"),
      h("div.card", {}, priorEditor(root.at("prior")), grid(root.at("rows"), COLUMNS, "row", "Contrasts")),
      fileButton("Choose data", ".csv", async (file) => root.at("data").write(await file.text())),
      h("p", { id: "data" }, root.value.data ?? "No data"),
      h("p", { id: "current" }, currentPrior().value?.answer.coefficients[0].prior),
    );
    let places = [];
    const { state, shown, value, problem, request } = live.follow(() => {
      const { prior, rows } = readValues(form);
      const used = gridRows(rows);
      places = used.places;
      return { terms: [{ marker: "m", unit: "g", prior }], contrasts: used.rows };
    });
    const pathOf = (path) =>
      path.replace("terms[0].", "").replace(/^contrasts\[(\d+)\]/, (_, row) => `rows[${places[row]}]`);
    const answers = h(
      "section.card.answers",
      { "data-state": state },
      h("div.heading", {}, h("h2", {}, "Hazard ratios"), csvButton("hazard-ratios", value?.hazard_ratios)),
      trouble(problem?.moved(pathOf), form),
      shown && resultsTable(hazardRatioColumns("Prior interval"), shown.hazard_ratios),
      shown && findingList(besideHazardRatios(shown.findings), form, pathOf),
      figure({ state, request: () => ({ ...request, figure: "forest" }), alt: "A forest plot" }),
      usePriorButton(value && request, [{ moves: [{ by: 1 }] }]),
    );
    return h("div.columns", {}, form, answers);
  },
};
