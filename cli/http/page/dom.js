// Builds elements. A string only ever becomes a text node, so nothing stored can turn into markup.

import { t } from "./words.js";

/** h("button.quiet", { onclick }, "Text"). Children that are null, false or "" are left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const hasAttributes = rest[0]?.constructor === Object;
  for (const [key, value] of Object.entries(hasAttributes ? rest.shift() : {})) {
    if (typeof value === "function") element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((each) => each != null && each !== false && each !== ""),
  );
  return element;
}

/** Replaces the children, and gives the focus back to the element with the same `data-key`. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export const empty = (title, advice, command) =>
  h(".empty", h("h2", title), advice && h("p", advice), command && h("pre", command));

export const waiting = () => h("p.waiting", t("Working… The first look at a large project takes a while."));

export const section = (title, items) => (items.length ? h("section", h("h3", title), items) : null);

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

/** Shows what `load` builds, or why it could not. Only the latest call for an element counts. */
export async function show(element, load, { quietly = false } = {}) {
  const turn = (element.turn = Symbol());
  const slow = quietly ? 0 : setTimeout(() => element.turn === turn && fill(element, waiting()), 250);
  element.setAttribute("aria-busy", "true");
  const content = await load().catch((error) =>
    h(".empty.failure", { role: "alert" }, h("h2", error.message), h("p", error.hint)),
  );
  clearTimeout(slow);
  if (element.turn !== turn) return;
  element.removeAttribute("aria-busy");
  refill(element, content);
}

let toastTimer;

export function toast(...children) {
  const element = fill(document.getElementById("toast"), children);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 8000);
}

export const complain = (error) => toast(`${error.message} ${error.hint ?? ""}`);

export function dialog(title, ...children) {
  const close = h("button.quiet", { onclick: () => element.close() }, t("Close"));
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h(".row.head", h("h2", title), close),
    children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Asks for one line of text. Gives null if the dialog is closed instead. */
export function askFor(title, value = "", suggestions = []) {
  return new Promise((resolve) => {
    const input = field("answer", title, { value, required: true, autofocus: true, list: "suggestions" });
    const list = h(
      "datalist",
      { id: "suggestions" },
      suggestions.map((each) => h("option", { value: each })),
    );
    const element = dialog(
      title,
      form(({ answer }) => (resolve(answer), element.close()), input, list, h("button", t("Save"))),
    );
    element.addEventListener("close", () => resolve(null));
    input.select();
  });
}
