// From the form to the service's answer: beliefs are solved first, if there are any.

import { contrastRows, modelPath, readModel, specification as specify } from "../../model/requests.js";
import { post } from "../../service/client.js";
import { Live } from "../../service/live.js";
import { Problem } from "../../service/problem.js";
import { beliefPath, elicitRequest } from "./beliefs.js";

/**
 * @typedef {object} Outcome All that the rest of the screen works from.
 * @property {Fields} values The form's.
 * @property {Fields} specification The `terms`, `joint_prior` and `causes`, with every prior solved.
 * @property {Fields[]} contrasts
 * @property {Fields | undefined} elicited
 * @property {Fields} answer
 * @property {PathOf} pathOf
 */

/** @param {Fields} values @param {AbortSignal} signal @returns {Promise<Outcome>} */
async function ask(values, signal) {
  const contrasts = contrastRows(values);
  const stated = values.beliefs ? elicitRequest(values) : specify(values);
  const pathOf = (/** @type {string} */ path) => modelPath(beliefPath(path, values), values);
  try {
    const elicited = values.beliefs && (await post("elicit", stated, signal));
    const { terms, joint_prior } = elicited ?? stated;
    const specification = { terms, joint_prior, causes: stated.causes };
    const answer = await post("hazard-ratios", { ...specification, contrasts, levels: [values.level] }, signal);
    return { values, specification, contrasts, elicited, answer, pathOf };
  } catch (problem) {
    throw problem instanceof Problem ? problem.moved(pathOf) : problem;
  }
}

export const liveAnswer = new Live(ask);

/** @param {Place} root @param {Element} form */
export const followAnswer = (root, form) =>
  liveAnswer.follow(() => ({ ...readModel(form, root), level: Number(root.value.level ?? 0.95) }));
