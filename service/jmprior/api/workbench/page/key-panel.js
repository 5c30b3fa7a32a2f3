// Asking for the API key. The panel never takes the cursor: what is being typed must not end up in its box.

import { byId } from "../parts/dom.js";
import { redraw } from "../parts/redraw.js";
import { key } from "../service/key.js";
import { retryAll } from "../service/live.js";

export function showKeyPanel() {
  byId("key-panel").hidden = !key.asked;
  byId("key-refused").hidden = !key.refused;
}

export function startKeyPanel() {
  const box = /** @type {HTMLInputElement} */ (byId("key"));
  const use = () => {
    const typed = box.value.trim();
    // A header cannot carry other characters, and fetch would fail as if the service were down.
    box.setCustomValidity(/^[ -~]+$/.test(typed) ? "" : "A key has only ASCII letters, digits and signs.");
    if (!box.reportValidity()) return;
    Object.assign(key, { value: typed, asked: false, refused: false });
    box.value = "";
    retryAll();
    redraw();
  };
  byId("use-key").addEventListener("click", use);
  box.addEventListener("keydown", (event) => event.key === "Enter" && use());
}
