// From the form's values to the service's requests, and from the service's terms back to a draft.

import { contrastName } from "./contrasts.js";
import { JOINT, MATRICES, VECTORS } from "./joint.js";
import { addressed } from "./quantities.js";
import { Problem } from "./service.js";

const refuse = (path, message) => {
  throw new Problem([{ path, message }]);
};

function jointPrior({ joint_prior: typed, terms }) {
  if (!typed) return undefined;
  const size = terms.filter((term) => term.prior.family === JOINT).length;
  const each = (name, read) => {
    const missing = () => refuse(`joint_prior.${name}`, "Fill in all of these, or leave them all to be solved.");
    return Array.from({ length: size }, (_, index) => read(index) ?? missing());
  };
  const joint = { ...typed };
  for (const name of Object.keys(VECTORS)) joint[name] &&= each(name, (i) => typed[name][i]);
  for (const name of MATRICES) {
    joint[name] &&= each(name, (i) => each(name, (j) => typed[name][Math.max(i, j)]?.[Math.min(i, j)]));
  }
  return joint;
}

export function specification(values) {
  const terms = values.terms.map((term) => (term.prior.family === JOINT ? { ...term, prior: undefined } : term));
  return { terms, joint_prior: jointPrior(values) };
}

/** The tidy table. Unless `allNamed`, the service labels a lone move that has no label. */
export function contrastRows({ contrasts, terms }, allNamed = false) {
  const names = contrasts.map(contrastName);
  return contrasts.flatMap(({ label, moves }, index) => {
    // The service would join the two into one contrast.
    if (names.indexOf(names[index]) < index) refuse(`contrasts[${index}].label`, "Another contrast has this label.");
    const named = allNamed || moves.length > 1 ? names[index] : label;
    return moves.map((move, place) => ({
      label: named,
      ...addressed(move, terms, `contrasts[${index}].moves[${place}]`),
    }));
  });
}

const listOf = (kind) => ({ study: "studies", skeptical: "stances", enthusiastic: "stances" })[kind] ?? "beliefs";

export function elicitRequest(values) {
  const request = { ...specification(values), contrasts: contrastRows(values, true) };
  for (const { contrast, kind, ...stated } of values.beliefs) {
    const label = contrastName(values.contrasts[contrast], contrast);
    (request[listOf(kind)] ??= []).push({ label, ...stated, ...(listOf(kind) === "stances" && { stance: kind }) });
  }
  return request;
}

/** With beliefs, the report solves them itself, so that it shows asked beside achieved and carries their findings. */
export function reportRequest({ values, specification, contrasts, answer }) {
  if (!values.beliefs) return { ...specification, contrasts, level: values.level };
  // A belief names its contrast. The labels on screen say more to a reader than "Contrast 2" would.
  const labeled = values.contrasts.map((each, index) => ({ ...each, label: answer.hazard_ratios[index].label }));
  return { ...elicitRequest({ ...values, contrasts: labeled }), level: values.level };
}

/** The place in the form of a path in a request. */
export function formPath(path, values) {
  const [, list, index, field] = path.match(/^(contrasts|beliefs|stances|studies)\[(\d+)\](.*)/) ?? [];
  if (!list) return path;
  if (list !== "contrasts") {
    const own = [...values.beliefs.keys()].filter((place) => listOf(values.beliefs[place].kind) === list);
    return `beliefs[${own[index]}]${field === ".label" ? ".contrast" : field}`;
  }
  const [contrast, move] = values.contrasts.flatMap(({ moves }, i) => moves.map((_, j) => [i, j]))[index];
  if (field === ".label") return `contrasts[${contrast}].label`;
  return `contrasts[${contrast}].moves[${move}]${field.replace(/^\.(marker|feature|lag|window)$/, ".term")}`;
}

const DEFAULTS = { modeled_as: "identity", modeled_shift: 0, direction: "positive" };

/** Without the nulls, empty lists and defaults that answers spell out. */
export function lean(value) {
  const said = (key, item) => (item === null || item?.length === 0 || item === DEFAULTS[key] ? undefined : item);
  return JSON.parse(JSON.stringify(value, said));
}

/** Puts the terms and the joint prior of an answer into a draft. */
export function adopt(draft, answer) {
  const { terms, joint_prior } = lean(answer);
  draft.terms = terms.map((term) => ({ prior: { family: JOINT }, ...term }));
  draft.joint_prior = joint_prior;
  delete draft.beliefs;
}
