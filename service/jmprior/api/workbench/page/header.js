// The navigation, and what applies to the work as a whole: undo, redo, a blank start, and files.

import { decodeFile, encodeFile } from "../draft/file.js";
import { canRedo, canUndo, change, draft, redo, replace, undo } from "../draft/store.js";
import { h } from "../parts/dom.js";
import { once } from "../parts/fields.js";
import { notify } from "../parts/notice.js";
import { download, fileButton } from "../parts/transfer.js";
import { blankDraft, opened, openingSlice, screens, withEveryScreen } from "./work.js";

const LARGEST_FILE = 100e6;

/** @param {File} file */
async function open(file) {
  const text = file.size > LARGEST_FILE ? "{}" : await file.text();
  const found = opened(() => decodeFile(text));
  if (typeof found === "string") notify(`This file ${found}. Your work is as it was.`);
  else replace(found, { milestone: true, anew: true, notice: `${file.name} has replaced the work that was here.` });
}

const save = () => download(new Blob([encodeFile(draft())], { type: "application/json" }), "jmprior-work.json");
const startBlank = () =>
  replace(
    { ...blankDraft(), screen: draft().screen },
    { milestone: true, anew: true, notice: "Every screen is now blank." },
  );

export function navigationView() {
  const tab = (/** @type {WorkbenchScreen} */ screen) => {
    const { id, title } = screen;
    const show = (/** @type {Draft} */ next) =>
      Object.assign(next, { screen: id, [id]: next[id] ?? openingSlice(screen) });
    const click = () => id !== draft().screen && change(show, { quiet: true });
    return h("button", { type: "button", "aria-current": id === draft().screen && "page", click }, title);
  };
  return screens.length > 1 && screens.map(tab);
}

export function actionsView() {
  // Not `disabled`, which would take the cursor away from a button that has just used its last step.
  return [
    h("button", { type: "button", "aria-disabled": String(!canUndo()), title: "Ctrl+Z", click: undo }, "Undo"),
    h("button", { type: "button", "aria-disabled": String(!canRedo()), title: "Ctrl+Shift+Z", click: redo }, "Redo"),
    h(
      "button",
      { type: "button", title: "Start with empty forms", click: once(() => withEveryScreen(startBlank)) },
      "New",
    ),
    fileButton("Open", ".json", (file) => withEveryScreen(() => open(file))),
    h("button", { type: "button", title: "Save the work to a file", click: save }, "Save"),
    h("a", { href: "docs" }, "API"),
  ];
}

/**
 * The draft's undo takes the place of a field's own, which knows nothing of other changes.
 * @param {KeyboardEvent} event
 */
export function undoByKeyboard(event) {
  const letter = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  if ((letter !== "z" && letter !== "y") || document.activeElement?.matches("input:not([data-path]):not([type=file])"))
    return;
  event.preventDefault();
  (letter === "y" || event.shiftKey ? redo : undo)();
}
