// Getting text and files out of the page.

import { h } from "./dom.js";

/** Selects the element's text and copies it. Unlike navigator.clipboard, this also works over plain http. */
export function copy(element) {
  getSelection().selectAllChildren(element);
  return document.execCommand("copy") ? "Copied." : "The text is selected. Press Ctrl+C or ⌘C to copy it.";
}

export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
