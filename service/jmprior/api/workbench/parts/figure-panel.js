// A figure that the service draws, with its downloads.

import { post } from "../service/client.js";
import { Live } from "../service/live.js";
import { h } from "./dom.js";
import { trouble } from "./errors.js";
import { downloadAnswer } from "./transfer.js";

/**
 * @typedef {object} FigureOptions
 * @property {string} state That of the numbers which the figure goes with. It is asked for once they are "current".
 * @property {() => Fields} request Makes the request, without its format. It may throw a Problem.
 * @property {string} alt What the figure shows.
 * @property {Child} [choice] Stands beside the downloads.
 * @property {HTMLElement} [settings] The figure's own fields, which take its errors.
 * @property {PathOf} [pathOf]
 */

/**
 * Make one for each figure of a screen, outside `view`. The function that it returns draws the panel.
 * @param {(request: Fields) => Fields} whole Adds what is too bulky to compare each time that the page is drawn.
 */
export function figurePanel(operation = "figures", whole = (request) => request) {
  /** @type {string[]} */
  const addresses = [];
  const live = new Live(
    async (request, signal) => {
      const src = URL.createObjectURL(await post(operation, { ...whole(request), format: "svg" }, signal));
      addresses.push(src);
      await Object.assign(new Image(), { src }).decode();
      return { src, request };
    },
    { oneAtATime: true },
  );

  return (/** @type {FigureOptions} */ { state, request, alt, choice, settings, pathOf = (path) => path }) => {
    // On a narrow screen, a smaller drawing keeps its lettering readable.
    const size = innerWidth < 510 ? { width: 4 } : {};
    live.follow(() => (state === "current" ? { ...request(), ...size } : null));
    if (state === "invalid") live.withdraw();
    const { shown, problem } = live;
    for (const old of addresses.splice(0, Math.max(addresses.indexOf(shown?.src ?? ""), 0))) URL.revokeObjectURL(old);
    const own = state === "invalid" ? state : live.state;
    const button = (/** @type {string} */ format) => {
      const click = () =>
        downloadAnswer(`${live.request.figure}.${format}`, () => post(operation, { ...whole(request()), format }));
      const label = `Download the figure as ${format.toUpperCase()}`;
      return h(
        "button",
        { type: "button", "aria-label": label, disabled: !live.request, click },
        `${format.toUpperCase()} ↓`,
      );
    };
    return [
      h("div.heading.figure-bar", {}, choice || h("span"), h("div.downloads", {}, ["svg", "png"].map(button))),
      settings,
      h(
        "div.figure",
        { "data-state": own },
        shown && h("img", { src: shown.src, alt }),
        state === "invalid"
          ? h("p.hint", {}, "There is no figure until there is an answer.")
          : trouble(problem?.moved(pathOf), settings),
      ),
    ];
  };
}
