// The figure on screen. The service draws it, and is asked for one at a time.

import { byId } from "./dom.js";
import { clearErrors, showErrors } from "./errors.js";
import { figureSettings } from "./figure-settings.js";
import { post } from "./service.js";
import { download } from "./transfer.js";

const frame = byId("figure");
const [image, caption] = frame.children;
const downloads = document.querySelectorAll("[data-format]");

// The request for what should be on screen, or null while there is no such thing.
let wanted = null;
let drawing = false;

export const figureKind = () => byId("figure-kind").querySelector(":checked")?.value ?? "density";

function settle(state, message = "") {
  frame.dataset.state = state;
  caption.textContent = message;
  // A figure that was withdrawn must not come back while its successor is drawn.
  if (state !== "waiting") image.classList.toggle("withdrawn", state === "invalid");
  for (const button of downloads) button.disabled = state === "invalid";
}

function fail({ errors }) {
  const own = errors.map((error) => ({
    ...error,
    path: error.path.replace(/^trajectory\.trajectories\[\d\]/, "trajectory"),
  }));
  const elsewhere = showErrors(byId("figure-settings"), own);
  settle("invalid", elsewhere.map(({ message }) => message).join(" ") || "This figure needs the settings above.");
}

// On a narrow screen, a smaller drawing keeps its lettering readable.
const sizeOnScreen = () => (frame.clientWidth < 450 ? { width: 4 } : {});

async function draw() {
  const request = wanted;
  drawing = true;
  try {
    const blob = await post("figures", { ...request, format: "svg", ...sizeOnScreen() });
    if (request === wanted) {
      URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(blob);
      image.alt = `The prior hazard ratios as a ${request.figure} figure`;
      image.hidden = false;
      await image.decode().catch(() => {});
      if (request === wanted) settle("current");
    }
  } catch (problem) {
    if (request === wanted) fail(problem);
  }
  drawing = false;
  if (wanted && wanted !== request) draw();
}

/** `state` is "waiting" while newer numbers are on their way, and "invalid" when there are none. */
export function withdrawFigure(state) {
  wanted = null;
  settle(state, state === "invalid" ? "There is no figure until there is an answer." : "");
}

export function showFigure({ specification, contrasts, values }) {
  const figure = figureKind();
  try {
    const settings = figureSettings(figure, values.terms);
    const compared = ["density", "forest"].includes(figure) && { contrasts };
    wanted = { ...specification, ...compared, figure, level: values.level, ...settings };
  } catch (problem) {
    wanted = null;
    return fail(problem);
  }
  clearErrors(byId("figure-settings"));
  settle("waiting");
  if (!drawing) draw();
}

for (const button of downloads) {
  const { format } = button.dataset;
  button.addEventListener("click", () => {
    const request = wanted;
    if (request)
      post("figures", { ...request, format }).then((blob) => download(blob, `${request.figure}.${format}`), fail);
  });
}
