// The pieces that both questions' answers are laid out with.

import { h } from "../../parts/dom.js";
import { numberText, probabilityText, ratioText } from "../../text/numbers.js";
import { subjectsText } from "./sizing.js";

/** @typedef {import("../../parts/titled-table.js").Column} Column */

/** @param {(value: any) => string} write @returns {(key: string, label: string) => Column} */
const columnOf = (write) => (key, label) => ({ key, label, text: (row) => write(row[key]) });

export const textColumn = columnOf(String);
export const numberColumn = columnOf(numberText);
export const chanceColumn = columnOf(probabilityText);
export const ratioColumn = columnOf((ratio) => ratioText(ratio === null ? null : Math.log(ratio)));
export const subjectsColumn = columnOf(subjectsText);

/** The few figures that are read first, each a label and a value. @param {(string[] | false)[]} figures */
export const headlines = (figures) =>
  h(
    "dl.headlines",
    {},
    figures.map((each) => each && h("div", {}, h("dt", {}, each[0]), h("dd", {}, each[1]))),
  );
