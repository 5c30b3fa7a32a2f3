// The fields that both questions size their test by.

import { h } from "../../parts/dom.js";
import { number, numbers, row } from "../../parts/fields.js";
import { numberText, probabilityText } from "../../text/numbers.js";

/** @param {Place} test */
export const sizingFields = (test) => [
  row(
    numbers(test.at("events"), "Numbers of events", { blank: "none", size: "wide" }),
    number(test.at("power"), "Target power", { blank: "none" }),
    number(test.at("one_sided_level"), "One-sided level", { blank: "0.025" }),
  ),
  h("p.hint", {}, "Each number of events gets its power. A target power, such as 0.8, gets the events that it needs."),
];

/** @param {number | null} events */
export const eventsText = (events) =>
  events === null ? "–" : `${numberText(events)} ${numberText(events) === "1" ? "event" : "events"}`;

/** @param {number} subjects */
export const subjectsText = (subjects) => numberText(subjects && Math.ceil(subjects));

/**
 * Such as "380 events, 1,010 subjects".
 * @param {number | null} events @param {number | null} subjects
 */
export const sizeText = (events, subjects) =>
  `${eventsText(events)}${subjects === null ? "" : `, ${subjectsText(subjects)} subjects`}`;

/** @param {Fields} request */
export const targetText = ({ power }) => `${probabilityText(power)} power`;

/** For a request that leaves its test without a size. @param {Fields} request */
export const sizingHint = ({ events, power }) =>
  !events?.length && !power && h("p.hint", {}, "Give numbers of events or a target power to size the trial.");
