// The screens, in the order of the navigation. A screen is a folder here and a line below; see ../README.md.

const modules = await Promise.all([
  // The first one is the opening page.
  import("./prior/screen.js"),
  import("./borrow/screen.js"),
  import("./design/screen.js"),
  import("./fit/screen.js"),
]);

/** @type {WorkbenchScreen[]} */
export const SCREENS = modules.map(({ screen }) => screen);
