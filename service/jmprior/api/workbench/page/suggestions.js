// The lists of suggestions that a field names by its `list`.

import { suggestionList } from "../parts/fields.js";
import { catalog } from "../service/catalog.js";

const COMMON_UNITS = "mg/dL g/dL g/L mmol/L umol/L ng/mL U/L 10^9/L cells/uL mL/min/1.73m2 mm %".split(" ");

export const suggestionLists = () => [
  suggestionList("units", [...COMMON_UNITS, ...catalog.units.map(({ symbol }) => symbol)]),
  suggestionList(
    "analytes",
    catalog.analytes.map(({ name }) => name),
  ),
];
