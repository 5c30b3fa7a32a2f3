// Getting text and files into and out of the page.

import { Problem } from "../service/problem.js";
import { plain } from "../text/wording.js";
import { h } from "./dom.js";
import { notify } from "./notice.js";

/**
 * Unlike navigator.clipboard, this also works over plain http.
 * @param {string} label @param {string | undefined} text
 */
export function copyButton(label, text) {
  const click = (/** @type {{ target: HTMLElement }} */ { target }) => {
    const holder = h("pre.unseen", {}, text);
    document.body.append(holder);
    getSelection()?.selectAllChildren(holder);
    addEventListener(
      "copy",
      (event) => {
        event.clipboardData?.setData("text/plain", text ?? "");
        event.preventDefault();
      },
      { once: true },
    );
    notify(document.execCommand("copy") ? "Copied." : "The browser did not allow copying. Select the text instead.");
    holder.remove();
    target.focus();
  };
  return h("button.primary", { type: "button", disabled: !text, click }, label);
}

/** @param {Blob} blob @param {string} name */
export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/**
 * Downloads what `make` asks of the service, or says why there is nothing.
 * @param {string} name @param {() => Promise<Blob>} make
 */
export async function downloadAnswer(name, make) {
  notify(`Making ${name}…`);
  try {
    download(await make(), name);
    notify(`${name} is in your downloads.`);
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    notify(`There is no ${name}. ${plain(problem.message)}`);
  }
}

/**
 * @param {string} label
 * @param {string} accept The kinds of file, such as ".csv". @param {(file: File) => unknown} read
 */
export function fileButton(label, accept, read) {
  const change = (/** @type {{ target: HTMLInputElement }} */ { target }) => {
    const [file] = target.files ?? [];
    // Otherwise the same file could not be chosen twice in a row.
    target.value = "";
    if (file) read(file);
  };
  return h("label.file", {}, h("input", { type: "file", accept, change }), h("span", {}, label));
}
