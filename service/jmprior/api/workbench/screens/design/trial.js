// The trial's calendar, its visits, and how its events divide among causes.

import { causesOf, timeUnits } from "../../model/quantities.js";
import { h } from "../../parts/dom.js";
import { group, heading, more, number, numbers, row, select } from "../../parts/fields.js";
import { grid, gridRows } from "../../parts/grid.js";
import { refuse } from "../../service/problem.js";
import { numberText } from "../../text/numbers.js";
import { keyOf } from "./kept.js";

const MOST_REPEATS = 5000;

const SCHEDULE_COLUMNS = [
  { key: "label", label: "Label", blank: "optional" },
  { key: "visits", label: "Visits at", type: "numbers", aliases: ["times"] },
  { key: "every", label: "Then every", type: "number", blank: "no more" },
];

/** No unit is assumed: a slope per month that was read as per year would be far off. @param {Place} place @param {string} label */
export function timeUnitChoice(place, label) {
  const field = select(place, label, [["", "choose"], ...timeUnits()]);
  field.querySelector("select")?.setAttribute("aria-required", "true");
  return field;
}

/** @param {Place} root @param {string} unit */
function visitFields(root, unit) {
  const [trial, schedules] = [root.at("trial"), root.at("schedules").or([{}])];
  const compared = schedules.items.some(({ value }) => value?.visits);
  return [
    row(
      numbers(trial.at("visits"), `Visits at, ${unit} from entry`, { size: "wide" }),
      number(trial.at("every"), "Then every", { blank: "no more" }),
    ),
    more(schedules, "Other schedules to compare", compared, grid(schedules, SCHEDULE_COLUMNS, "schedule", "Schedules")),
  ];
}

/** @param {Place} shares @param {string[]} causes */
const causeFields = (shares, causes) =>
  causes.length > 1 &&
  group(
    shares,
    "Shares of the events",
    "div",
    row(causes.map((cause) => number(shares.at(keyOf(cause)), `Share of events: ${cause}`))),
    h("p.hint", {}, "The shares add up to 1. The median is the time to the first event of any cause."),
  );

/**
 * @param {Place} root
 * @param {{ median: string, visits?: boolean, causes?: string[] }} options `median` is the label of that field.
 */
export function trialForm(root, { median, visits, causes = [] }) {
  const trial = root.at("trial");
  const unit = trial.value?.time_unit;
  return h(
    "section",
    {},
    heading("The trial"),
    group(
      trial,
      "The trial",
      "div.card",
      row(
        timeUnitChoice(trial.at("time_unit"), "Time unit"),
        number(trial.at("accrual"), "Accrual"),
        number(trial.at("follow_up"), "Follow-up after the last entry", { size: "snug" }),
        number(trial.at("median_time"), median, { size: "snug" }),
        number(trial.at("dropout"), `Dropout, % a ${unit || "time unit"}`, { blank: "0" }),
      ),
      causeFields(root.at("cause_shares"), causes),
      visits && visitFields(root, unit ? `${unit}s` : "times"),
    ),
  );
}

/**
 * The listed visits, and then one at each interval for as long as anybody is followed.
 * @param {Fields} schedule @param {Fields} trial @param {string} path @returns {number[] | undefined}
 */
function visitTimes({ visits, every }, { accrual, follow_up }, path) {
  if (every === undefined || !visits.length) return visits;
  if (every <= 0) refuse(`${path}.every`, "This must be positive.");
  const last = Math.max(...visits);
  // Nobody attends a visit at the trial's very end, and rounding must not put one there.
  const count = Math.max(Math.ceil((accrual + follow_up - last) / every - 1e-9) - 1, 0);
  if (count > MOST_REPEATS) refuse(`${path}.every`, `This gives more than ${numberText(MOST_REPEATS)} visits.`);
  return [
    ...visits,
    ...Array.from({ length: count }, (_, step) => Number((last + (step + 1) * every).toPrecision(12))),
  ];
}

/** A request's `trial`. @param {Fields} values */
export function statedTrial({ trial }) {
  const { time_unit, accrual, follow_up, median_time, dropout } = trial;
  if (dropout < 0 || dropout >= 100) refuse("trial.dropout", "This must be at least 0, and less than 100.");
  const dropout_rate = dropout ? -Math.log1p(-dropout / 100) : undefined;
  return { time_unit, visits: visitTimes(trial, trial, "trial"), accrual, follow_up, median_time, dropout_rate };
}

/** A request's `schedules`. One without a label is named for its row. @param {Fields} values */
export function statedSchedules(values) {
  const { rows, places } = gridRows(values.schedules);
  return rows.map((schedule, index) => ({
    label: schedule.label ?? `schedule ${places[index] + 1}`,
    visits: visitTimes(schedule, values.trial, `schedules[${places[index]}]`),
  }));
}

/** A request's `cause_shares`. @param {Fields} values @param {Fields} model */
export const statedShares = ({ cause_shares }, model) =>
  cause_shares && causesOf(model).map((cause) => ({ cause, share: cause_shares[keyOf(cause)] }));

/** The path of the control for a path in the fields above. @param {string} path @param {Fields} values @param {Fields} model */
export const trialPath = (path, values, model) =>
  path
    .replace("trial.dropout_rate", "trial.dropout")
    .replace(/^schedules\[(\d+)\]/, (_, index) => `schedules[${gridRows(values.schedules).places[index]}]`)
    .replace(/^cause_shares\[(\d+)\].*/, (_, index) => `cause_shares.${keyOf(causesOf(model)[index])}`);
