// A draft in an address's fragment, which browsers never send to a server: "#v2=", its JSON in base64url, a period and
// a check value. People keep these links. If a saved path changes its meaning, add a version and keep the old readers.

import { fromVersion1 } from "./version1.js";
import { checkValue, Unopened, VERSION } from "./saved.js";

const DAMAGED = "cannot be read. It was cut short or changed on its way";

/** @param {Draft} draft */
export function encodeLink(draft) {
  const bytes = Array.from(new TextEncoder().encode(JSON.stringify(draft)), (byte) => String.fromCharCode(byte));
  const payload = btoa(bytes.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return `#v${VERSION}=${payload}.${checkValue(payload)}`;
}

/** @param {string} payload */
function decoded(payload) {
  const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
}

/** Throws unless the fragment is a whole link of a known version. @param {string} fragment @returns {Draft} */
export function decodeLink(fragment) {
  const [, version, payload, check] = fragment.match(/^#v(\d+)=([\w-]+)(?:\.(\w+))?$/) ?? [];
  if (Number(version) > VERSION) throw new Unopened("comes from a newer jmprior");
  if (version === "1" && !check) return fromVersion1(decoded(payload));
  if (Number(version) !== VERSION || check !== checkValue(payload)) throw new Unopened(DAMAGED);
  return decoded(payload);
}
