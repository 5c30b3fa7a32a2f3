// The screens, in the order of the navigation. A screen is a folder here and a line below; see ../README.md.

export { screen as openingScreen } from "./prior/screen.js";

/** These are half of the page's code, so the opening screen does not wait for them. */
export const laterScreens = () => [
  import("./borrow/screen.js"),
  import("./design/screen.js"),
  import("./fit/screen.js"),
];
