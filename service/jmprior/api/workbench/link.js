// A draft in an address's fragment, which browsers never send to a server: "#v1=" and its JSON in base64url.
// People keep these links. A change to the draft's shape needs a new version, with a reader for each old one.

const VERSION = 1;
const LONGEST = 200_000;

export function encodeLink(draft) {
  const json = JSON.stringify(draft, (key, value) =>
    value === "" || (key === "to" && Array.isArray(value)) ? undefined : value,
  );
  const bytes = Array.from(new TextEncoder().encode(json), (byte) => String.fromCharCode(byte)).join("");
  return `#v${VERSION}=${btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export const isNewerLink = (fragment) => Number(fragment.match(/^#v(\d+)=/)?.[1]) > VERSION;

/** Throws if the fragment is not a whole link of a known version. */
export function decodeLink(fragment) {
  if (fragment.length > LONGEST) throw new RangeError("The link is too long.");
  const [, payload] = fragment.match(/^#v1=([\w-]+)$/);
  const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
}
