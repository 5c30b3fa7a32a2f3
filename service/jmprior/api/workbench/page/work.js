// The draft as a whole: a first one, a blank one, one from a link or a file, and what of it a link may hold.

import { sliceOf } from "../draft/place.js";
import { Unopened } from "../draft/saved.js";
import { limit } from "../service/catalog.js";
import { withoutAsking } from "../service/live.js";

/** @type {WorkbenchScreen[]} */
export const screens = [];

/** @param {(screen: WorkbenchScreen) => Fields} slice @returns {Draft} */
const draftOf = (slice) => ({
  screen: screens[0].id,
  ...Object.fromEntries(screens.map((each) => [each.id, slice(each)])),
});

export const openingDraft = () => draftOf((screen) => (screen.opening ?? screen.blank)());
export const blankDraft = () => draftOf((screen) => screen.blank());

/** Without bulky data, and without the screens that are as they opened, save the first. @param {Draft} draft */
export function linkable(draft) {
  const opening = openingDraft();
  const light = screens.flatMap(({ id, bulky = [] }, index) => {
    const without = (/** @type {Fields} */ slice) =>
      Object.fromEntries(Object.entries(slice).filter(([key]) => !bulky.includes(key)));
    const slice = without(draft[id]);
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
    withoutAsking(() => screens.forEach((screen) => screen.view(sliceOf(screen.id, draft))));
    return draft;
  } catch (error) {
    return error instanceof Unopened ? error.message : "cannot be read. It may have been cut short";
  }
}
