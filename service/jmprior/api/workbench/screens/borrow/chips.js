// Chips in bins of a hazard ratio. Chips are kept under their bin's ends, so new edges never move them to another bin.

import { h } from "../../parts/dom.js";
import { group, input, numbers, once, row } from "../../parts/fields.js";
import { refuse } from "../../service/problem.js";
import { readNumbers } from "../../text/numbers.js";

const EDGES = "0.8 0.9 1 1.1 1.25 1.5";
const MOST_EDGES = 30;
const [FEWEST_SLOTS, MOST_SLOTS] = [10, 25];
/** @type {Record<string, number>} */
const STEPS = { ArrowUp: 1, ArrowDown: -1 };

/** @param {Place} expert */
const edgesOf = (expert) => expert.at("edges").or(EDGES);

/** @param {number[]} edges */
const areSound = (edges) =>
  edges.length > 0 && edges.length <= MOST_EDGES && edges.every((edge, index) => edge > (edges[index - 1] ?? 0));

/** The outer bins are open. A key holds no point, which would split its path. @param {number[]} edges */
const binsOf = (edges) =>
  [undefined, ...edges].map((lower, index) => {
    const upper = edges.at(index);
    const name = lower && upper ? `${lower} to ${upper}` : lower ? `over ${lower}` : `under ${upper}`;
    return { lower, upper, name, key: `${lower ?? ""}_${upper ?? ""}`.replaceAll(".", "p") };
  });

/** @param {Place} count @param {string} name @param {number} slots */
function binView(count, name, slots) {
  const placed = Number(count.value) || 0;
  const put = (/** @type {number} */ chips) => count.write(chips > 0 ? String(chips) : "");
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    put(placed + STEPS[event.key]);
  };
  // A slot fills the stack up to itself, and the top chip takes itself away. The keyboard has the field below.
  const stack = Array.from({ length: slots }, (_, below) =>
    h("span", { "data-filled": below < placed, click: () => put(below + 1 === placed ? below : below + 1) }),
  );
  return h(
    "div.bin",
    { "data-key": count.path, keydown },
    h("div.stack", { "aria-hidden": "true" }, stack),
    input(count, `Chips ${name}`, { type: "number", blank: "0" }),
    h("span.ends", { "aria-hidden": "true" }, name),
  );
}

/** @param {Place} expert */
export function chipsForm(expert) {
  const edges = /** @type {number[]} */ (readNumbers(edgesOf(expert).value.trim()).value ?? []);
  const bins = areSound(edges) ? binsOf(edges) : [];
  const chips = expert.at("chips").or({});
  const counts = bins.map(({ key }) => Number(chips.value[key]) || 0);
  const slots = Math.min(Math.max(FEWEST_SLOTS, ...counts), MOST_SLOTS);
  const inBins = Object.entries(chips.value).filter(([key]) => bins.some((bin) => bin.key === key));
  const stranded = Object.entries(chips.value).some(
    ([key, count]) => Number(count) && !bins.some((bin) => bin.key === key),
  );
  const clear = once(() =>
    chips.write(Object.fromEntries(inBins), {
      notice: "The chips of the former bins were removed.",
      focus: edgesOf(expert).path,
    }),
  );
  const edgesField = numbers(edgesOf(expert), "Edges of the bins, as hazard ratios", { size: "wide" });
  const strandedNow = stranded && bins.length > 0;
  if (strandedNow) {
    const message = "Some chips lie in bins that these edges no longer make. Restore the edges, or remove those chips.";
    edgesField.querySelector("input")?.setAttribute("data-unknown", message);
  }
  const total = counts.reduce((sum, count) => sum + count, 0);
  return [
    row(edgesField, strandedNow && h("button", { type: "button", click: clear }, "Remove those chips")),
    group(
      chips,
      "Chips",
      "div.grid",
      h(
        "div.scrolls.bins",
        {},
        bins.map(({ key, name }) => binView(chips.at(key), name, slots)),
      ),
      h("p.hint", {}, `Chips placed: ${total}. Click or tap a bin to stack them, or use ↑ and ↓ in its field.`),
    ),
  ];
}

/**
 * The bins that hold chips, as rows of a request, each with the path of its field.
 * @param {Fields} expert Its values. @param {string} path
 */
export function chipRows({ edges, chips = {} }, path) {
  if (!areSound(edges)) refuse(`${path}.edges`, `Give up to ${MOST_EDGES} hazard ratios above 0, in rising order.`);
  const filled = binsOf(edges).filter(({ key }) => chips[key]);
  if (!filled.length) refuse(`${path}.chips`, "Place some chips: about 20, in three bins or more.");
  return filled.map(({ lower, upper, key }) => ({
    row: { lower, upper, count: chips[key] },
    path: `${path}.chips`,
    fields: { count: `${path}.chips.${key}` },
  }));
}
