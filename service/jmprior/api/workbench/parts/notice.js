// The one notice at the foot of the window. It floats, so that nothing moves under the pointer when it comes.

import { onChange, undo } from "../draft/store.js";
import { h } from "./dom.js";
import { once } from "./fields.js";
import { redraw } from "./redraw.js";

let shown = { message: "", undoable: false };

/** Says something until the next edit. For a notice with Undo, give a change its `notice`. @param {string} message */
export function notify(message) {
  shown = { message, undoable: false };
  redraw();
}

onChange(({ notice, quiet }) => {
  if (!quiet) shown = { message: notice ?? "", undoable: true };
});

export function noticeView() {
  return (
    shown.message &&
    h(
      "div.notice",
      { id: "notice" },
      h("p", {}, shown.message),
      shown.undoable && h("button", { type: "button", "aria-label": "Undo this", click: once(undo) }, "Undo"),
      h("button.remove", { type: "button", "aria-label": "Close the notice", click: once(() => notify("")) }, "×"),
    )
  );
}
