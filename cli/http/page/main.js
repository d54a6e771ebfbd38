// The frame: signing in, choosing the view, the keys that work everywhere, and coming back to a place.

import { call, connection, forgetToken, hasToken, project, session, signIn } from "./api.js";
import { closeDialogs } from "./dialogs.js";
import { empty, field, fill, form, h, show, toast } from "./dom.js";
import { drawHeader, showKeys } from "./header.js";
import { entry, link, note, onMove, place } from "./place.js";
import { openDetails, restore, snapshot } from "./position.js";
import { drawSlider } from "./slider.js";
import { ask } from "./views/ask.js";
import { changes } from "./views/changes.js";
import { documents } from "./views/documents.js";
import { flows } from "./views/flows.js";
import { log } from "./views/log.js";
import { map } from "./views/map.js";
import { review } from "./views/review.js";
import { rules } from "./views/rules.js";
import { signals } from "./views/signals.js";
import { tasks } from "./views/tasks.js";
import { watch } from "./watching.js";
import { t } from "./words.js";

const main = document.querySelector("main");
const timeBar = document.getElementById("time");

/**
 * `open` gives the view's `content` and a promise that it is `ready`. It may give `keys`, or an `onkey` that takes
 * them all; a `refresh` to call when the log grows; `isUnsettled`, to be refreshed even if it does not;
 * and `isIdle`, while it shows nothing of the project.
 */
const views = () => [
  { name: "ask", title: t("Ask"), open: ask },
  { name: "map", title: t("Map"), open: map },
  { name: "flows", title: t("Flows"), open: flows },
  { name: "changes", title: t("Changes"), open: changes },
  { name: "review", title: t("Review"), open: review },
  { name: "signals", title: t("Signals"), open: signals },
  { name: "rules", title: t("Rules"), open: rules },
  { name: "tasks", title: t("Tasks"), open: tasks },
  { name: "documents", title: t("Documents"), open: documents },
  { name: "log", title: t("Log"), open: log },
];
const chosen = () => views().find(({ name }) => name === (place.view ?? "ask"));
const header = () => drawHeader(views(), chosen(), { redraw: () => draw(), signOut });

/** By entry of the browser's history, where the reader was on leaving it. */
const positions = new Map();
let [view, shownEntry, refusal, isComplete] = [{}, entry(), null, false];

async function draw(position) {
  [view, isComplete] = [{}, false];
  closeDialogs();
  if (place.token) signIn(place.token);
  note({ token: null });
  header();
  // What is still on the screen belongs to the last place, so it must not be acted on.
  main.inert = true;
  const loading = show(main, async (isLatest) => {
    if (!hasToken()) return signInForm();
    const [me, { projects }] = await Promise.all([call("GET", "/me"), call("GET", "/projects")]);
    if (!isLatest()) return null;
    Object.assign(session, me, { projects });
    refusal = null;
    if (!place.project) note({ project: projects[0]?.id, at: null });
    header();
    if (!project()) return noProject();
    if (!chosen()) return empty(t("There is no view called {0}.", place.view));
    drawSlider(timeBar);
    view = chosen().open();
    fill(main);
    return view.content;
  });
  const turn = main.turn;
  await loading;
  if (main.turn !== turn) return;
  main.inert = false;
  if (!view.content) timeBar.hidden = true;
  main.dataset.view = chosen()?.name ?? "";
  if (!position) focusFirst();
  await view.ready;
  if (main.turn !== turn) return;
  isComplete = true;
  if (position) (openDetails(main, position), restore(main, position));
  focusFirst();
}

const focusFirst = () =>
  [document.body, main].includes(document.activeElement) &&
  main.querySelector("[data-first]")?.focus({ preventScroll: true });

function noProject() {
  if (!place.project)
    return empty(t("No project yet"), t("Run this in a repository, then reload."), "lodemap init");
  const other = ({ id, name }) => h("p", h("a", { href: link(place.view, { project: id, at: null }) }, name));
  return h(
    ".empty",
    h("h2", t("There is no project called {0} that you may read.", place.project)),
    session.projects.length > 0 && h("p", t("These are the ones that you may:")),
    session.projects.map(other),
  );
}

function signInForm() {
  const token = field("token", t("Token"), { type: "password", required: true, "data-first": true });
  return h(
    ".empty",
    h("h2", t("Sign in")),
    refusal && h("p.failure", { role: "alert" }, refusal.message),
    h(
      "p",
      t(
        "Open the address that `lodemap serve` printed, or paste a token. It prints a new one each time it starts.",
      ),
    ),
    form(({ token }) => (signIn(token), draw()), token, h("button", t("Sign in"))),
  );
}

/** Drafts go too, as someone else may use this tab next. */
function signOut() {
  forgetToken();
  sessionStorage.clear();
  toast();
  draw();
}

connection.addEventListener("refused", ({ detail }) => {
  refusal = detail;
  forgetToken();
  draw();
});

onMove((before) => {
  const left = snapshot(main);
  if (isComplete) positions.set(shownEntry, left);
  shownEntry = entry();
  const isSameProject = before.project === place.project;
  if (!isSameProject || before.at !== place.at) toast();
  // Choosing from a list leaves the list where it is.
  const withinView = isSameProject && before.view === place.view && { ...left, open: new Map(), around: [] };
  draw(positions.get(shownEntry) ?? withinView);
});

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("button")) return event.preventDefault();
  const isTaken = event.target.closest("input, textarea, select, dialog") || event.defaultPrevented;
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return;
  if (view.onkey?.(event)) return event.preventDefault();
  const action = {
    "?": showKeys,
    "/": () => main.querySelector("input, textarea")?.focus(),
    ...Object.fromEntries(views().map(({ name }, at) => [(at + 1) % 10, () => (location.hash = link(name))])),
    ...view.keys,
  }[event.key];
  if (action) (event.preventDefault(), action());
});

// The second click of a double click would land on whatever the first one brought up.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

watch({
  isIdle: () => !isComplete || view.isIdle?.(),
  async changed() {
    if (!isComplete || !view.content) return false;
    await Promise.all([drawSlider(timeBar), view.refresh?.()]);
    return true;
  },
  isUnsettled: () => view.isUnsettled?.(),
  returned: () => isComplete && (view.content ? view.refresh?.() : draw()),
});
draw();
