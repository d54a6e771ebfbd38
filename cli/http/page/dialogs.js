// Dialogs. One that saves stays open until the server has agreed.

import { button, complain, fill, h, worded } from "./dom.js";
import { keepDraft } from "./drafts.js";
import { t } from "./words.js";

export function dialog(title, ...children) {
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h(
      ".row.head",
      h("h2", title),
      button(t("Close"), () => element.close()),
    ),
    children,
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** They belong to the place at which they were opened. */
export const closeDialogs = () => document.querySelectorAll("dialog").forEach((each) => each.remove());

export const labelled = (text, control) => h("label", h("span", text), control);

/** A form that is sent once at a time, shows why it failed, and keeps its text as the draft of that name. */
export function savingForm({ fields, action = t("Save"), draft, save, leave, more }) {
  const trouble = h("p.failure.words", { role: "alert" });
  let isSaving = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    fill(trouble);
    try {
      const saved = await save(Object.fromEntries(new FormData(element)));
      discard();
      if (element.isConnected) leave(saved);
    } catch (error) {
      element.isConnected ? fill(trouble, worded(error)) : complain(error);
    }
    isSaving = false;
  }
  const onkeydown = (event) =>
    event.key === "Enter" &&
    (event.ctrlKey || event.metaKey) &&
    (event.preventDefault(), element.requestSubmit());
  const cancel = button(t("Cancel"), () => (discard(), leave()));
  const element = h(
    "form.stack",
    { onsubmit, onkeydown },
    fields,
    trouble,
    h(".row", h("button", action), cancel, more),
  );
  const discard = draft ? keepDraft(element, draft) : () => {};
  return element;
}

/** `done` runs after a save, once the dialog has given the focus back. */
export function formDialog(title, { done, ...options }) {
  let isSaved = false;
  const save = (fields) => options.save(fields).then(() => (isSaved = true));
  const element = dialog(
    title,
    savingForm({ ...options, save, leave: () => (element.close(), isSaved && done?.()) }),
  );
  const first = element.querySelector("input, textarea");
  first?.focus();
  if (first?.matches("input")) first.select();
  return element;
}
