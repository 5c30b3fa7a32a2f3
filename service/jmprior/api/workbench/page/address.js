// Keeping the draft in the address, and the address in the browser's history.

import { decodeLink, encodeLink } from "../draft/link.js";
import { draft, onChange, replace } from "../draft/store.js";
import { notify } from "../parts/notice.js";
import { linkable, opened, openingDraft, withEveryScreen } from "./work.js";

// Browsers limit how often a page may rewrite its address. Until it is rewritten, the tab's storage has the edit.
// It keeps it afterwards too, since a reload that was already under way still opens the old address.
const DELAY = 400;
const UNSAVED = "jmprior unsaved edit";

/**
 * The drafts that this page has put in the history, by fragment. Unlike the fragments, they have their bulky data.
 * @type {Map<string, Draft>}
 */
const visited = new Map();
let timer = 0;
/** The fragment that stands for the draft. The address has another while the page is yet to hear of a new link. */
let own = "";

const fragmentOf = (/** @type {Draft} */ work) => encodeLink(linkable(work));
export const currentLink = () => new URL(fragmentOf(draft()), location.href).href;

/**
 * Storage can be switched off or full. The address still gets every edit, a moment later.
 * @template T @param {(storage: Storage) => T} use
 */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

/** @param {Draft} work @param {"pushState" | "replaceState"} method */
function write(work, method = "replaceState") {
  clearTimeout(timer);
  if (method === "replaceState") visited.delete(location.hash);
  history[method](null, "", fragmentOf(work));
  own = location.hash;
  visited.set(own, work);
}

/** @param {import("../draft/store.js").Step} step @param {Draft} before */
function follow({ milestone }, before) {
  if (milestone) {
    stored((storage) => storage.removeItem(UNSAVED));
    write(before);
    return write(draft(), "pushState");
  }
  clearTimeout(timer);
  timer = setTimeout(() => location.hash === own && write(draft()), DELAY);
  // After the page is drawn, so that the edit's request is already on its way.
  queueMicrotask(() =>
    stored((storage) => storage.setItem(UNSAVED, JSON.stringify([location.hash, fragmentOf(draft())]))),
  );
}

/** @param {string} fragment */
const draftAt = (fragment) => visited.get(fragment) ?? (fragment ? opened(() => decodeLink(fragment)) : openingDraft());

/** Back, Forward, or another link in the same tab. */
function arrive() {
  const found = draftAt(location.hash);
  if (typeof found === "string") notify(`This link ${found}. What you see is the work that was already here.`);
  else replace(found, { anew: true, notice: "The work at this address has replaced the work that was here." });
  write(draft());
}

/** The fragment to start from: the address's, or that of an edit which a reload has overtaken. @returns {string} */
export function firstFragment() {
  const [address, newer] = stored((storage) => JSON.parse(storage.getItem(UNSAVED) ?? "[]")) ?? [];
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return address === location.hash && navigation?.type !== "navigate" ? newer : location.hash;
}

/** Opens the work in the address, and keeps the address up to date from then on. */
export function startAddress() {
  const fragment = firstFragment();
  stored((storage) => storage.removeItem(UNSAVED));
  own = location.hash;
  // Trying a draft draws its screens, which may look at the present one.
  replace(openingDraft(), { quiet: true });
  const found = draftAt(fragment);
  if (typeof found === "string") {
    notify(`This link ${found}. What you see is the opening example, not the work that was shared.`);
  } else {
    replace(found, { quiet: true });
    if (fragment !== own) write(found);
  }
  onChange(follow);
  addEventListener("hashchange", () => withEveryScreen(arrive));
}
