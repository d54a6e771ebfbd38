// Writing, uploading, replacing and deleting documents.

import { get, sender } from "../api.js";
import { formDialog, labelled, savingForm } from "../dialogs.js";
import { button, complain, fill, h, section, show, toast } from "../dom.js";
import { rendered } from "../markdown.js";
import { go } from "../place.js";
import { t } from "../words.js";

const LARGEST_DOCUMENT = 2_000_000;

export const openDocument = (document) => go({ document, edit: null, q: null, lines: null });

/** For a new document, or for `old`. A draft remembers the version that it was made from. */
export function editor(old) {
  const [send, preview, theirs] = [sender(), h("div"), h("div")];
  const text = h("textarea.editor", { name: "text", rows: 16, required: true, "data-first": Boolean(old) });
  const version = h("input", { type: "hidden", name: "version", value: old?.version });
  const name = h("input", {
    name: "name",
    required: true,
    placeholder: "notes/why-we-use-cents.md",
    "data-first": true,
  });
  text.value = old?.text ?? "";

  async function saveOver(fields) {
    try {
      return await send("PATCH", `/documents/${old.id}`, fields);
    } catch (error) {
      const newer = error.status === 409 && (await get(`/documents/${old.id}`));
      if (!newer || newer.version === fields.version) throw error;
      const replace = () => ((version.value = newer.version), form.requestSubmit());
      fill(
        theirs,
        section(t("The version that was saved meanwhile"), [
          h("pre", newer.text),
          button(t("Replace it with mine"), replace),
        ]),
      );
      throw error;
    }
  }
  const form = savingForm({
    draft: `document ${old?.id ?? ""}`,
    fields: [old ? version : labelled(t("Name"), name), labelled(t("Text, in Markdown"), text)],
    save: old ? saveOver : (fields) => send("POST", "/documents", fields),
    leave: (saved) => openDocument(saved?.id ?? old?.id),
    more: button(t("Preview"), () => show(preview, () => rendered(text.value, old?.name ?? name.value))),
  });
  return [h("h2", old?.title ?? t("Write a document")), form, theirs, preview];
}

/** The bytes go as they are, since the server knows more encodings than a browser guesses. */
function contentOf(file) {
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_DOCUMENT)
      return reject(
        new Error(t("{0} is over the limit of {1} bytes. Split it.", file.name, LARGEST_DOCUMENT)),
      );
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(t("{0} cannot be read.", file.name)));
    reader.readAsDataURL(file);
  });
}

function filePicker(text, key, multiple, take) {
  const input = h("input", {
    type: "file",
    hidden: true,
    multiple,
    "data-key": `${key} file`,
    onchange: () => input.files.length && take([...input.files]).finally(() => (input.value = "")),
  });
  return [button(text, () => input.click(), key), input];
}

/** Each file is tried, and one that is saved already is replaced only after a question. */
export function uploader(report, done) {
  const send = sender();
  return filePicker(t("Upload"), "upload", true, async (files) => {
    const [troubles, taken, saved] = [[], [], []];
    for (const file of files) {
      try {
        const body = { name: file.name, content: await contentOf(file) };
        if ((await send("POST", "/document-check", body)).replaces) taken.push(body);
        else saved.push(await send("POST", "/documents", body));
      } catch (error) {
        troubles.push(h("p.failure", `${error.message} ${error.hint ?? ""}`));
      }
    }
    fill(report, troubles);
    if (!report.isConnected) return;
    if (saved.length) toast(t("Saved: {0}", saved.map(({ name }) => name).join(", ")));
    if (saved.length === files.length) openDocument(saved[0].id);
    else if (taken.length)
      formDialog(t("Replace what is saved under the same name?"), {
        fields: taken.map(({ name }) => h("p", h("code", name))),
        action: t("Replace"),
        save: () => Promise.all(taken.map((body) => send("POST", "/documents", { ...body, replace: true }))),
        done,
      });
    await done();
  });
}

export function replacer({ id, title, version }, done) {
  const send = sender();
  const ask = (file, content) =>
    formDialog(t("Replace the text of {0} with {1}?", title, file.name), {
      action: t("Replace"),
      save: () => send("PATCH", `/documents/${id}`, { version, content }),
      done,
    });
  return filePicker(t("Replace from a file"), "replace", false, ([file]) =>
    contentOf(file).then((content) => ask(file, content), complain),
  );
}

export function deleter({ id, title }, done) {
  const send = sender();
  return button(t("Delete"), () =>
    formDialog(t("Delete {0}?", title), {
      fields: h("p", t("It is erased for good, with its earlier versions.")),
      action: t("Delete"),
      save: () => send("DELETE", `/documents/${id}`),
      done,
    }),
  );
}
