// The page's one loop: whenever the draft changes or an answer comes, the open screen is drawn from the draft.

import { sliceOf } from "./draft/place.js";
import { draft, onChange } from "./draft/store.js";
import { firstFragment, startAddress } from "./page/address.js";
import { actionsView, navigationView, undoByKeyboard } from "./page/header.js";
import { showKeyPanel, startKeyPanel } from "./page/key-panel.js";
import { suggestionLists } from "./page/suggestions.js";
import { everyScreen, screens, startScreens, withEveryScreen } from "./page/work.js";
import { byId, h, patch } from "./parts/dom.js";
import { goTo, trouble } from "./parts/errors.js";
import { noticeView } from "./parts/notice.js";
import { drawWith, redraw } from "./parts/redraw.js";
import { laterScreens, openingScreen } from "./screens/index.js";
import { catalog } from "./service/catalog.js";
import { post } from "./service/client.js";
import { Live } from "./service/live.js";
import { useLabels } from "./text/wording.js";

/** The path of the control that a change has asked the cursor to go to. @type {string | undefined} */
let focus;

function drawPage() {
  const screen = screens.find(({ id }) => id === draft().screen) ?? screens[0];
  const cursor = document.activeElement;
  useLabels(screen.labels);
  patch(byId("screen"), h("div", { "data-key": screen.id, "data-screen": screen.id }, screen.view(sliceOf(screen.id))));
  patch(byId("screens"), navigationView());
  patch(byId("actions"), actionsView());
  patch(byId("notices"), noticeView());
  showKeyPanel();
  focus ??= cursor instanceof HTMLElement && !cursor.isConnected ? cursor.dataset.path : undefined;
  if (focus) goTo(focus);
  focus = undefined;
}

const liveCatalog = new Live(async (_, signal) => {
  const names = await post("catalog", undefined, signal);
  // Saved work can be that of any screen.
  if (firstFragment()) await everyScreen();
  return names;
});

/** No form can be drawn before the catalog is there. */
function drawStart() {
  const { value, problem } = liveCatalog.follow(() => true);
  if (!value) return patch(byId("screen"), trouble(problem));
  Object.assign(catalog, value);
  document.body.append(...suggestionLists());
  onChange((step) => {
    focus = step.focus;
    for (const fold of step.anew ? document.querySelectorAll("details") : []) {
      fold.open = false;
      delete fold.dataset.reason;
    }
    redraw();
  });
  drawWith(drawPage);
  startAddress();
  startKeyPanel();
  addEventListener("keydown", undoByKeyboard);
  // After the first request has gone out.
  setTimeout(() => withEveryScreen(redraw));
}

startScreens(openingScreen, laterScreens);
drawWith(drawStart);
redraw();
