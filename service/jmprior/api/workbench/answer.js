// From the form to the service's answer: beliefs are solved first, if there are any.

import { byId } from "./dom.js";
import { readValues } from "./draft.js";
import { contrastRows, elicitRequest, formPath, specification as specify } from "./requests.js";
import { post, Problem } from "./service.js";

/** All that the rest of the page works from. Throws a Problem whose paths are the form's own. */
export async function ask(signal) {
  const { values, errors } = readValues(byId("model"));
  if (errors.length) throw new Problem(errors);
  values.level = readValues(byId("level")).values.level;
  const contrasts = contrastRows(values);
  const stated = values.beliefs ? elicitRequest(values) : specify(values);
  const pathOf = (path) => formPath(path, values);
  try {
    const elicited = values.beliefs && (await post("elicit", stated, signal));
    const { terms, joint_prior } = elicited ?? stated;
    const specification = { terms, joint_prior };
    const answer = await post("hazard-ratios", { ...specification, contrasts, levels: [values.level] }, signal);
    return { values, specification, contrasts, elicited, answer, pathOf };
  } catch ({ errors, passing }) {
    throw new Problem(
      errors.map((error) => ({ ...error, path: pathOf(error.path) })),
      passing,
    );
  }
}
