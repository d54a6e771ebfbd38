// Builds elements. A string only ever becomes a text node, so nothing stored can turn into markup.

import { openDetails, restore, snapshot } from "./position.js";
import { t } from "./words.js";

const SLOW_MILLISECONDS = 250;
const TOAST_MILLISECONDS = 8000;
const MOST_LISTED = 12;

const builder =
  (create) =>
  (name, ...rest) => {
    const [tag, ...classes] = name.split(".");
    const element = create(tag || "div");
    const hasAttributes = rest[0]?.constructor === Object;
    for (const [key, value] of Object.entries(hasAttributes ? rest.shift() : {})) {
      if (typeof value === "function") element.addEventListener(key.slice(2), value);
      else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
    }
    if (classes.length) element.classList.add(...classes);
    return fill(element, rest);
  };

/** h("button.quiet", { onclick }, "Text"). Children that are null, false or "" are left out. */
export const h = builder((tag) => document.createElement(tag));
export const svg = builder((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export function fill(element, ...children) {
  element.replaceChildren();
  for (const each of children.flat(Infinity))
    if (each != null && each !== false && each !== "") element.append(each);
  return element;
}

/** Replaces the children if they differ, and keeps the focus, the scrolling and what was unfolded. */
export function refill(element, ...children) {
  const [before, fresh] = [snapshot(element), h("div", children)];
  openDetails(fresh, before);
  const [old, made] = [[...element.childNodes], [...fresh.childNodes]];
  if (old.length === made.length && old.every((each, at) => each.isEqualNode(made[at]))) return;
  element.replaceChildren(...made);
  restore(element, before);
}

export const empty = (title, advice, command) =>
  h(".empty", h("h2", title), advice && h("p", advice), command && h("pre", command));

export const failed = (error) =>
  h(".empty.failure", { role: "alert" }, h("h2", error.message), error.hint && h("p.words", error.hint));

const waiting = () => h("p.waiting", t("Working… The first look at a large project takes a while."));

export const section = (title, items, level = "h3") =>
  items.length ? h("section", h(`${level}.label`, title), items) : null;

/** The first few items, and the rest folded away. Those are made only once they are unfolded. */
export function folded(key, items, make, most = MOST_LISTED) {
  if (items.length <= most + 1) return items.map(make);
  const unfold = () => rest.children.length > 1 || rest.append(h("div", items.slice(most).map(make)));
  const rest = h(
    "details",
    { "data-key": key, ontoggle: unfold, onunfold: unfold },
    h("summary", t("and {0} more", items.length - most)),
  );
  return [...items.slice(0, most).map(make), rest];
}

export const form = (submit, ...children) =>
  h(
    "form.row",
    {
      onsubmit: (event) => (
        event.preventDefault(),
        submit(Object.fromEntries(new FormData(event.target)), event.target)
      ),
    },
    children,
  );

export const field = (name, label, more = {}) =>
  h("input", { name, placeholder: label, "aria-label": label, autocomplete: "off", ...more });

export const choice = (label, options, chosen, more = {}) =>
  h(
    "select",
    { "aria-label": label, ...more },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export const button = (text, onclick, key = text, kind = "quiet") =>
  h(`button.${kind}`, { type: "button", onclick, "data-key": key }, text);

/**
 * Shows what `load` builds, or why it could not. Only the latest call for an element counts.
 * `quietly` is for a refresh: what is there stays meanwhile, and also if the server is away.
 * A `load` that gives null leaves the element as it is.
 */
export async function show(element, load, { quietly = false } = {}) {
  const turn = (element.turn = Symbol());
  const isLatest = () => element.turn === turn;
  const slow = quietly ? 0 : setTimeout(() => isLatest() && fill(element, waiting()), SLOW_MILLISECONDS);
  if (!quietly) element.setAttribute("aria-busy", "true");
  const content = await load(isLatest).catch((error) => {
    if (!("status" in error)) reportError(error);
    return quietly && (error.isAway || error.status === 429) && !element.hasAttribute("aria-busy")
      ? null
      : failed(error);
  });
  clearTimeout(slow);
  if (!isLatest()) return;
  element.removeAttribute("aria-busy");
  if (content !== null) refill(element, content);
}

/** A view whose whole body is made by `load`, again whenever the log grows. */
export function live(body, load, content = body) {
  return { content, ready: show(body, load), refresh: () => show(body, load, { quietly: true }) };
}

let toastTimer;

export function toast(...children) {
  const element = fill(document.getElementById("toast"), children);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), TOAST_MILLISECONDS);
}

export const worded = (error) => `${error.message} ${error.hint ?? ""}`;
export const complain = (error) => toast(worded(error));
