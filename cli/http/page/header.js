// The header: the project, the views, the language, the theme, the keys and who is signed in.

import { project, session } from "./api.js";
import { dialog } from "./dialogs.js";
import { button, choice, h, refill } from "./dom.js";
import { link, place } from "./place.js";
import { language, t } from "./words.js";

export function drawHeader(views, current, { redraw, signOut }) {
  const root = document.documentElement;
  const theme =
    localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark");
  const toggle = (key, value, text, then) =>
    button(text, () => (localStorage.setItem(key, value), then()), key);
  const again = () => drawHeader(views, current, { redraw, signOut });
  root.lang = language();
  root.dataset.theme = theme || "light";
  document.title = [current?.title, project()?.name, "Lodemap"].filter(Boolean).join(" · ");
  const projects = session.projects.map(({ id, name }) => [id, name]);
  const switchProject = (event) =>
    (location.hash = link(place.view, { project: event.target.value, at: null }));
  const tab = ({ name, title }) =>
    h("a", { href: link(name), "data-key": name, "aria-current": name === current?.name && "page" }, title);
  refill(
    document.querySelector("header"),
    button(t("Skip to the content"), () => document.querySelector("main").focus(), "skip", "skip"),
    h("h1.brand", h("img", { src: "icon.svg", alt: "" }), "Lodemap"),
    project() &&
      choice(t("Project"), projects, project().id, { "data-key": "project", onchange: switchProject }),
    project() && h("nav", { "aria-label": t("Views") }, views.map(tab)),
    h(
      ".settings",
      language() === "en"
        ? toggle("language", "zh-CN", "中文", redraw)
        : toggle("language", "en", "English", redraw),
      theme === "dark"
        ? toggle("theme", "light", t("Light"), again)
        : toggle("theme", "dark", t("Dark"), again),
      button(t("Keys"), showKeys, "keys"),
      session.actor && [
        h(
          "span.who",
          { title: t("Signed in as {0}", session.actor) },
          session.actor,
          " ",
          h("small", roleName()),
        ),
        button(t("Sign out"), signOut, "sign out"),
      ],
    ),
  );
}

const roleName = () =>
  ({ reader: t("reader"), writer: t("writer"), admin: t("admin") })[session.roles[project()?.id]];

export function showKeys() {
  const keys = [
    ["1 … 9, 0", t("Go to a view")],
    ["/", t("Go to the search box")],
    ["← ↑ ↓ →", t("Move through the map or the review")],
    ["Space, Enter, Esc", t("On the map: show impact, open, go back up")],
    ["+, -, f", t("On the map: zoom in, zoom out, fit")],
    ["a, r, n, m, u", t("In the review: accept, reject, rename, merge, undo")],
    ["Ctrl+Enter", t("Save")],
  ];
  dialog(
    t("Keys"),
    h(
      "table",
      keys.map(([key, use]) => h("tr", h("td", h("kbd", key)), h("td", use))),
    ),
  );
}
