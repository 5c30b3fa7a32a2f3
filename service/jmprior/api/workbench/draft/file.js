// A draft as a file. Unlike a link, it holds bulky data too.

import { checkValue, Unopened, VERSION } from "./saved.js";

const FORMAT = "jmprior workbench";

/** @param {Draft} draft */
export function encodeFile(draft) {
  return JSON.stringify({ format: FORMAT, version: VERSION, check: checkValue(JSON.stringify(draft)), draft }, null, 1);
}

/**
 * Throws unless the text is a file as it was saved. Spacing and line ends may differ.
 * @param {string} text @returns {Draft}
 */
export function decodeFile(text) {
  const { format, version, check, draft } = JSON.parse(text);
  if (format !== FORMAT) throw new Unopened("was not saved by the workbench");
  if (version > VERSION) throw new Unopened("comes from a newer jmprior");
  if (check !== checkValue(JSON.stringify(draft))) throw new Unopened("was changed after it was saved");
  return draft;
}
