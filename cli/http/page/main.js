// The frame: signing in, the header, the keys that work everywhere, and keeping the view current.

import { call, get, hasToken, project, session, signIn } from "./api.js";
import { choice, dialog, empty, field, form, h, refill, show } from "./dom.js";
import { link, note, onMove, place } from "./place.js";
import { drawSlider } from "./slider.js";
import { ask } from "./views/ask.js";
import { documents } from "./views/documents.js";
import { log } from "./views/log.js";
import { map } from "./views/map.js";
import { review } from "./views/review.js";
import { signals } from "./views/signals.js";
import { tasks } from "./views/tasks.js";
import { language, t } from "./words.js";

const POLL_MILLISECONDS = 1500;
const main = document.querySelector("main");

/** Each view gives its `content`, and may give `keys`, and a `refresh` to call when the log grows. */
const views = () => [
  ["ask", t("Ask"), ask],
  ["map", t("Map"), map],
  ["review", t("Review"), review],
  ["signals", t("Signals"), signals],
  ["tasks", t("Tasks"), tasks],
  ["documents", t("Documents"), documents],
  ["log", t("Log"), log],
];
const chosen = () => views().find(([name]) => name === place.view) ?? views()[0];

let view = {};
let head = "";

async function draw() {
  view = {};
  if (place.token) signIn(place.token);
  note({ token: null });
  drawHeader();
  await show(main, async () => {
    if (!hasToken()) return signInForm();
    try {
      [{ roles: session.roles }, { projects: session.projects }] = await Promise.all([
        call("GET", "/me"),
        call("GET", "/projects"),
      ]);
    } catch (error) {
      if (error.status !== 401) throw error;
      return signInForm(
        t("That token does not work here. `lodemap serve` prints a new one each time it starts."),
      );
    }
    if (!project()) note({ project: session.projects[0]?.id, at: null });
    drawHeader();
    if (!project())
      return empty(t("No project yet"), t("Run this in a repository, then reload."), "lodemap init");
    drawSlider(document.getElementById("time"));
    view = chosen()[2]();
    return view.content;
  });
  main.dataset.view = chosen()[0];
  if (document.activeElement === document.body) main.querySelector("[data-first]")?.focus();
}

function signInForm(trouble) {
  const advice = t("Open the address that `lodemap serve` printed, or paste a token.");
  const token = field("token", t("Token"), { type: "password", required: true, "data-first": true });
  return h(
    ".empty",
    h("h2", t("Sign in")),
    h("p", trouble ?? advice),
    form(({ token }) => (signIn(token), draw()), token, h("button", t("Sign in"))),
  );
}

function drawHeader() {
  const root = document.documentElement;
  const dark =
    (localStorage.getItem("theme") ??
      (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  const toggle = (key, value, text) =>
    h(
      "button.quiet",
      {
        "data-key": key,
        onclick: () => (localStorage.setItem(key, value), key === "theme" ? drawHeader() : draw()),
      },
      text,
    );
  root.lang = language();
  root.dataset.theme = dark ? "dark" : "light";
  document.title = [chosen()[1], project()?.name, "Lodemap"].filter(Boolean).join(" · ");
  const projects = session.projects.map(({ id, name }) => [id, name]);
  const switchProject = (event) =>
    (location.hash = link(place.view, { project: event.target.value, at: null }));
  refill(
    document.querySelector("header"),
    h("button.skip", { onclick: () => main.focus() }, t("Skip to the content")),
    h("span.brand", h("img", { src: "icon.svg", alt: "" }), "Lodemap"),
    project() &&
      choice(t("Project"), projects, project().id, { "data-key": "project", onchange: switchProject }),
    h(
      "nav",
      views().map(([name, title]) =>
        h("a", { href: link(name), "data-key": name, "aria-current": name === chosen()[0] && "page" }, title),
      ),
    ),
    language() === "en" ? toggle("language", "zh-CN", "中文") : toggle("language", "en", "English"),
    dark ? toggle("theme", "light", t("Light")) : toggle("theme", "dark", t("Dark")),
    h("button.quiet", { onclick: showKeys, "data-key": "keys" }, t("Keys")),
  );
}

function showKeys() {
  const keys = [
    ["1 … 7", t("Go to a view")],
    ["/", t("Go to the search box")],
    ["← ↑ ↓ →", t("Move through the map or the review")],
    ["Space, Enter, Esc", t("On the map: show impact, open, go back up")],
    ["a, r, n, m, u", t("In the review: accept, reject, rename, merge, undo")],
  ];
  dialog(
    t("Keys"),
    h(
      "table",
      keys.map(([key, use]) => h("tr", h("td", h("kbd", key)), h("td", use))),
    ),
  );
}

addEventListener("keydown", (event) => {
  const isTaken = event.target.closest("input, textarea, select, dialog") || event.defaultPrevented;
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = {
    "?": showKeys,
    "/": () => main.querySelector("input, textarea")?.focus(),
    ...Object.fromEntries(views().map(([name], at) => [at + 1, () => (location.hash = link(name))])),
    ...view.keys,
  }[event.key];
  if (action) (event.preventDefault(), action());
});

/** A hidden tab asks nothing, so that it lets the resident go idle. */
async function poll() {
  if (!document.hidden && view.refresh && !place.at) {
    const answer = await get("/events", { limit: 1 }).catch(() => null);
    if (answer && answer.head.hash !== head) {
      head = answer.head.hash;
      drawSlider(document.getElementById("time"));
      await view.refresh?.();
    }
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

onMove(draw);
draw().then(poll);
