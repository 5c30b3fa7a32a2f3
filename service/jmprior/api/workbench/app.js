// The page's one loop: an edit, a request, and the answer on screen.

import { ask } from "./answer.js";
import { startBeliefs } from "./beliefs.js";
import { byId, fill, h } from "./dom.js";
import { readDraft } from "./draft.js";
import { EXAMPLES } from "./examples.js";
import { showFigure, withdrawFigure } from "./figure.js";
import { currentDraft, drawForm, drawSuggestions, NoControl, openDraft } from "./form.js";
import { decodeLink, encodeLink, isNewerLink } from "./link.js";
import { adopt } from "./requests.js";
import { showAnswer, showProblem, showWaiting } from "./results.js";
import { loadCatalog, onNewKey, Problem, turns } from "./service.js";
import { startTools, updateTools } from "./tools.js";

// Browsers limit how often a page may rewrite its address.
const ADDRESS_DELAY = 400;

const nextTurn = turns();
let outcome = null;
let addressTimer;

function notify(message) {
  fill(byId("notice"), message).hidden = !message;
}

async function update() {
  const signal = nextTurn();
  outcome = null;
  showWaiting();
  withdrawFigure("waiting");
  updateTools(null);
  const result = await ask(signal).catch((error) => error);
  if (signal.aborted) return;
  if (result instanceof Error) {
    showProblem(result instanceof Problem ? result : new Problem([{ path: "", message: String(result) }]), update);
    withdrawFigure("invalid");
    return;
  }
  outcome = result;
  showAnswer(outcome);
  showFigure(outcome);
  updateTools(outcome);
}

const link = () => new URL(encodeLink(currentDraft()), location.href).href;

function saveAddress() {
  clearTimeout(addressTimer);
  history.replaceState(history.state, "", link());
}

function showExample(index) {
  byId("example").value = String(index ?? "");
  fill(byId("story"), EXAMPLES[index] && [h("b", {}, "Example. "), EXAMPLES[index].story]);
}

/** Replaces the work on screen. What was there stays one step back in the browser's history. */
function replaceWork(draw) {
  saveAddress();
  draw();
  history.pushState(null, "", link());
  update();
}

function rewrite(message, change) {
  replaceWork(() => {
    const { to, ...draft } = currentDraft();
    change(draft);
    drawForm(draft);
  });
  showExample();
  notify(message && `${message} The browser’s Back button undoes this.`);
  if (message) byId("notice").focus();
}

const modelText = () => JSON.stringify(readDraft(byId("model")));

/**
 * A few intervals do not pin down every prior, nor a prior the beliefs behind it. So the history entry keeps what a
 * switch replaced, and switching back before any edit restores that exactly. Any other switch says what it did.
 */
function switchMode(mode) {
  const { answer, elicited } = outcome ?? {};
  const { terms, joint_prior, beliefs } = currentDraft();
  if (history.state?.drawn === modelText()) {
    rewrite("", (draft) => Object.assign(draft, history.state.replaced));
  } else if (mode === "belief") {
    const message = "The prior is now solved from the beliefs below, and can differ from the one that you had set.";
    rewrite(message, (draft) => startBeliefs(draft, answer?.hazard_ratios));
  } else if (elicited) {
    rewrite("The prior is now the one that was solved from the beliefs.", (draft) => adopt(draft, elicited));
  } else {
    rewrite("The beliefs had not been solved, so there is no prior to keep.", (draft) => delete draft.beliefs);
  }
  history.replaceState({ replaced: { terms, joint_prior, beliefs }, drawn: modelText() }, "");
}

function edited(section) {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(saveAddress, ADDRESS_DELAY);
  if (section === "model") byId("example").value = "";
  if (section === "model" || section === "level") return update();
  if (outcome && section !== "tools") showFigure(outcome);
  updateTools();
}

const sectionOf = (control) => control.closest("#model, #level, #results, #tools").id;

function onInput({ target }) {
  if (target.name === "mode") return switchMode(target.value);
  // Other sections repeat the terms' descriptions and the contrasts' labels.
  if (/^terms\[\d+\]\.(?!prior)|\.label$/.test(target.dataset.path ?? "")) {
    drawForm({ ...currentDraft(), to: undefined }, { except: target });
  }
  edited(sectionOf(target));
}

function onReshape({ target, detail: { change, focus } }) {
  const section = sectionOf(target);
  const draft = currentDraft();
  change(draft);
  if (section === "model") delete draft.to;
  drawForm(draft, { focus });
  // Drawing wipes the errors and the service's notes from every section.
  edited(section === "model" ? section : "level");
}

function whyUnopened(error) {
  if (error instanceof NoControl) return `holds a value at ${error.path} that the workbench cannot show or edit`;
  return isNewerLink(location.hash) ? "comes from a newer jmprior" : "cannot be read. It may have been cut short";
}

function openAddress() {
  clearTimeout(addressTimer);
  notify("");
  try {
    openDraft(location.hash ? decodeLink(location.hash) : EXAMPLES[0].draft);
    showExample(location.hash ? undefined : 0);
  } catch (error) {
    notify(`This link ${whyUnopened(error)}. What you see is the opening example, not the work that was shared.`);
    openDraft(EXAMPLES[0].draft);
    showExample(0);
  }
  update();
}

async function start() {
  try {
    await loadCatalog();
  } catch (problem) {
    return notify(`${problem.message} Reload the page to try again.`);
  }
  drawSuggestions();
  startTools(link, rewrite);
  onNewKey(update);
  const examples = EXAMPLES.map(({ name }, index) => h("option", { value: String(index) }, name));
  fill(byId("example"), h("option", { value: "", disabled: true }, "Open an example…"), examples);
  byId("example").addEventListener("change", ({ target: { value } }) => {
    replaceWork(() => openDraft(EXAMPLES[value].draft));
    showExample(value);
    notify("");
  });
  byId("workbench").addEventListener("input", onInput);
  byId("workbench").addEventListener("reshape", onReshape);
  addEventListener("hashchange", openAddress);
  byId("workbench").hidden = false;
  openAddress();
}

start();
