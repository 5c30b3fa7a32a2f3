// Asking for the page to be drawn again. A change of the draft does so, and so does an answer from the service.

let draw = () => {};
let asked = false;

/** @param {() => void} drawPage */
export const drawWith = (drawPage) => void (draw = drawPage);

/** However often this is called while one event is handled, the page is drawn once. */
export function redraw() {
  if (asked) return;
  asked = true;
  queueMicrotask(() => {
    asked = false;
    draw();
  });
}
