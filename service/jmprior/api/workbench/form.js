// Drawing a draft as the page's controls, without losing the cursor or the open folds.

import { beliefsForm } from "./beliefs.js";
import { contrastsForm } from "./contrasts.js";
import { byId, fill, h } from "./dom.js";
import { leaves, Place, readDraft } from "./draft.js";
import { goTo, locate } from "./errors.js";
import { segments, select } from "./fields.js";
import { kindForm, settingsForm } from "./figure-settings.js";
import { jointForm } from "./joint.js";
import { rescaleForm } from "./rescale.js";
import { catalog } from "./service.js";
import { termsForm } from "./terms.js";
import { reportForm } from "./tools.js";

const MODES = [
  ["prior", "Set a prior"],
  ["belief", "State a belief"],
];
const LEVELS = [
  [0.5, "50%"],
  [0.8, "80%"],
  [0.9, "90%"],
  [0.95, "95%"],
  [0.99, "99%"],
];
const COMMON_UNITS = [
  "mg/dL",
  "g/dL",
  "g/L",
  "mmol/L",
  "umol/L",
  "ng/mL",
  "U/L",
  "10^9/L",
  "cells/uL",
  "mL/min/1.73m2",
  "mm",
  "%",
];

const SECTIONS = {
  mode: (root) =>
    segments(root.at("mode"), "How to give the prior", MODES, { value: root.value.beliefs && "belief", stored: false }),
  terms: termsForm,
  joint: jointForm,
  contrasts: contrastsForm,
  beliefs: beliefsForm,
  level: (root) =>
    select(root.at("level"), "Level", LEVELS, { value: root.value.level ?? 0.95, type: "number", size: "inline" }),
  "figure-kind": kindForm,
  "figure-settings": settingsForm,
  "rescale-fields": rescaleForm,
  "report-fields": reportForm,
};

const main = byId("workbench");

export const currentDraft = () => readDraft(main);

/** `except` is a control that is being typed in, whose section stays as it is. `focus` is a path for the cursor. */
export function drawForm(draft, { except, focus } = {}) {
  const cursor = document.activeElement;
  const open = new Set([...main.querySelectorAll("details[open]")].map((fold) => fold.dataset.fold));
  const root = new Place(draft);
  for (const [id, form] of Object.entries(SECTIONS)) if (!byId(id).contains(except ?? null)) fill(byId(id), form(root));
  for (const fold of main.querySelectorAll("details")) fold.open ||= open.has(fold.dataset.fold);

  const { path, key } = cursor.dataset;
  if (focus) {
    goTo(locate(main, focus));
  } else if (!cursor.isConnected && (path ?? key)) {
    const again = `[data-${path ? "path" : "key"}="${CSS.escape(path ?? key)}"]`;
    (main.querySelector(`${again}:checked`) ?? main.querySelector(again))?.focus();
  }
}

/** A draft has a value at `path` for which the page has no control. */
export class NoControl extends Error {
  constructor(path) {
    super(`No control can hold ${path}.`);
    this.path = path;
  }
}

/** Draws other work in place of this. Throws unless the controls then hold every value in it. */
export function openDraft(draft) {
  const most = catalog.limits.find(({ name }) => name === "terms").value;
  if (!(draft.terms.length <= most && draft.contrasts[0].moves[0])) throw new RangeError("There is no model to show.");
  for (const fold of main.querySelectorAll("details")) fold.open = false;
  drawForm(draft);
  const shown = new Map(leaves(new Place(currentDraft())));
  const lost = leaves(new Place(draft)).find(([path, text]) => shown.get(path) !== text);
  if (lost) throw new NoControl(lost[0]);
}

export function drawSuggestions() {
  const lists = {
    units: [...COMMON_UNITS, ...catalog.units.map(({ symbol }) => symbol)],
    "contrast-units": ["sd", "modeled", ...COMMON_UNITS],
    analytes: catalog.analytes.map(({ name }) => name),
    "term-names": [],
  };
  const list = ([id, values]) =>
    h(
      "datalist",
      { id },
      [...new Set(values)].map((value) => h("option", { value })),
    );
  fill(byId("suggestions"), Object.entries(lists).map(list));
}
