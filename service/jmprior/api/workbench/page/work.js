// The draft as a whole: a first one, a blank one, one from a link or a file, and what of it a link may hold.

import { sliceOf } from "../draft/place.js";
import { Unopened } from "../draft/saved.js";
import { h } from "../parts/dom.js";
import { notify } from "../parts/notice.js";
import { limit } from "../service/catalog.js";
import { failure } from "../service/client.js";
import { withoutAsking } from "../service/live.js";

/** Those that have loaded. A draft from before a screen came lacks its slice. @type {WorkbenchScreen[]} */
export const screens = [];

/** @type {() => Promise<{ screen: WorkbenchScreen }>[]} */
let loadOthers;
/** @type {Promise<unknown> | undefined} */
let loading;

/** @param {WorkbenchScreen} screen */
function add(screen) {
  screens.push(screen);
  if (screen.stylesheet) document.head.append(h("link", { rel: "stylesheet", href: screen.stylesheet.href }));
}

/** @param {WorkbenchScreen} first @param {typeof loadOthers} others */
export function startScreens(first, others) {
  add(first);
  loadOthers = others;
}

/** Resolves once every screen has loaded. It only ever throws a Problem. */
export const everyScreen = () =>
  (loading ??= Promise.all(loadOthers()).then(
    (modules) => modules.forEach(({ screen }) => add(screen)),
    (error) => {
      reportError(error);
      throw failure("Part of the workbench did not load. Reload the page.", false);
    },
  ));

/** For what concerns the work as a whole. @param {() => unknown} act */
export const withEveryScreen = (act) => everyScreen().then(act, ({ message }) => notify(message));

/** @param {WorkbenchScreen} screen */
export const openingSlice = (screen) => (screen.opening ?? screen.blank)();

/** @param {(screen: WorkbenchScreen) => Fields} slice @returns {Draft} */
const draftOf = (slice) => ({
  screen: screens[0].id,
  ...Object.fromEntries(screens.map((each) => [each.id, slice(each)])),
});

export const openingDraft = () => draftOf(openingSlice);
export const blankDraft = () => draftOf((screen) => screen.blank());

/** Without bulky data, and without the screens that are as they opened, save the first. @param {Draft} draft */
export function linkable(draft) {
  const opening = openingDraft();
  const light = screens.flatMap(({ id, bulky = [] }, index) => {
    const without = (/** @type {Fields} */ slice) =>
      Object.fromEntries(Object.entries(slice).filter(([key]) => !bulky.includes(key)));
    const slice = without(draft[id] ?? opening[id]);
    const unused = index > 0 && id !== draft.screen && JSON.stringify(slice) === JSON.stringify(without(opening[id]));
    return unused ? [] : [[id, slice]];
  });
  return { screen: draft.screen, ...Object.fromEntries(light) };
}

/**
 * The draft that `read` gives, with every screen's slice; or why there is none.
 * @param {() => Draft} read @returns {Draft | string}
 */
export function opened(read) {
  try {
    const saved = read();
    const known = ["screen", ...screens.map(({ id }) => id)];
    if (![saved.screen, ...Object.keys(saved)].every((id) => known.includes(id)))
      throw new Unopened("comes from a newer jmprior");
    if (saved.prior.terms.length > limit("terms")) throw new Unopened(`holds more than ${limit("terms")} terms`);
    const draft = { ...openingDraft(), ...saved };
    // A draft of the wrong shape fails here, before it has replaced anything.
    const held = screens.filter(({ id }) => id in saved);
    withoutAsking(() => held.forEach((screen) => screen.view(sliceOf(screen.id, draft))));
    return draft;
  } catch (error) {
    return error instanceof Unopened ? error.message : "cannot be read. It may have been cut short";
  }
}
