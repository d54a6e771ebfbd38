// Keeps what was typed into a form until it is saved or discarded, through errors, Back and a reload.

import { project } from "./api.js";
import { h, toast } from "./dom.js";
import { t } from "./words.js";

const PREFIX = "draft ";

/** Fills the form from its draft, if it has one, and gives the function that discards the draft. */
export function keepDraft(form, name) {
  const key = `${PREFIX}${project().id} ${name}`;
  const kept = JSON.parse(sessionStorage.getItem(key));
  for (const [field, value] of Object.entries(kept ?? {}))
    if (form.elements[field]) form.elements[field].value = value;
  if (kept) form.prepend(h("p.notice", t("What you typed before was kept.")));
  form.addEventListener("input", () => {
    try {
      sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(new FormData(form))));
    } catch {
      toast(t("This text is too long for the browser to keep. Save it before you leave."));
    }
  });
  return () => sessionStorage.removeItem(key);
}
