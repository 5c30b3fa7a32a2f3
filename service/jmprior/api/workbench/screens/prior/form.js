// The form from which the hazard ratios follow.

import { contrastsForm } from "../../model/contrasts.js";
import { termsForm } from "../../model/terms.js";
import { h } from "../../parts/dom.js";
import { heading, segments, select } from "../../parts/fields.js";
import { beliefsForm, makeRobust } from "./beliefs.js";
import { exampleBar } from "./examples.js";
import { switchMode } from "./modes.js";

const MODES = [
  ["prior", "Set a prior"],
  ["belief", "State a belief"],
];
const LEVELS = [50, 80, 90, 95, 99].map((percent) => [percent / 100, `${percent}%`]);

/** @param {Place} root */
export const levelField = (root) =>
  select(root.at("level").or(0.95), "Level", LEVELS, { type: "number", size: "inline" });

/** @param {Place} root */
export function modelForm(root) {
  const solving = root.value.mode === "belief";
  const mode = segments(root.at("mode"), "How to give the prior", MODES, { sent: false, choose: switchMode });
  /** @param {number} index @param {string} family */
  const intercept = (index, family) => solving && family === "mixture" && makeRobust(root, index);
  return h(
    "div.inputs",
    { id: "model" },
    exampleBar(root),
    h("section", {}, heading("Terms and priors", mode), termsForm(root, { solving, intercept })),
    h(
      "section",
      {},
      heading("Contrasts", h("p.hint", {}, "How subject B differs from subject A")),
      contrastsForm(root),
    ),
    solving && beliefsForm(root),
  );
}
