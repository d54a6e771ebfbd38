// The documents: listing them, reading one, and the ways to recall and change them.

import { get, mayWrite, role } from "../api.js";
import { button, empty, field, form, h, section, show } from "../dom.js";
import { rendered } from "../markdown.js";
import { go, link, note, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { t, when } from "../words.js";
import { deleter, editor, replacer, uploader } from "./document_editing.js";
import { recall } from "./document_recall.js";

export function documents() {
  const [list, reading, report] = [h("div"), h("article.card"), h("div", { role: "alert" })];
  const isEditing = Boolean(place.edit) && mayWrite();
  let chosen = place.document;

  async function listed() {
    const { documents } = await get("/documents", { notes: true });
    chosen ??= place.q || isEditing ? undefined : documents[0]?.id;
    return (
      documents.length > 0 &&
      h(
        "ul.list.scrolls",
        { "data-key": "documents" },
        documents.map((each) => row(each, chosen)),
      )
    );
  }
  async function opened() {
    const document = chosen && (await get(`/documents/${encodeURIComponent(chosen)}`));
    if (isEditing) return editor(document);
    if (document)
      return read(document, refresh, () => ((chosen = undefined), note({ document: null }), refresh()));
    if (place.q) return recall(place.q, refresh);
    return empty(
      t("No documents yet"),
      t("Save a decision or a note, and agents are shown it when it matters."),
      "lodemap document add docs/why-we-use-cents.md",
    );
  }
  async function refresh(quietly = true) {
    if (quietly && !reading.isConnected) return;
    await show(list, listed, { quietly });
    if (!reading.querySelector("form")) await show(reading, opened, { quietly });
  }

  const search = form(
    ({ q }) => go({ q, document: null, lines: null, edit: null }),
    field("q", t("Ask the documents"), { type: "search", value: place.q }),
    h("button", t("Recall")),
    mayWrite() && [
      button(t("Write"), () => go({ edit: 1, document: null, q: null, lines: null })),
      uploader(report, refresh),
    ],
  );
  return {
    content: h(".page", search, report, h(".split.documents", list, reading)),
    ready: refresh(false).then(() => reading.querySelector(".lit")?.scrollIntoView({ block: "center" })),
    refresh,
    isUnsettled: () => Boolean(reading.querySelector("[data-unsettled]")),
  };
}

const row = ({ id, title, name, stale, origin }, chosen) =>
  h(
    "li",
    h(
      "a",
      { href: link("documents", { document: id }), "aria-current": id === chosen && "true" },
      stale && badge("stale"),
      h("span", title),
      h("small", name, origin === "repository" && ` · ${t("in the repository")}`),
    ),
  );

async function read(document, changed, deleted) {
  const { id, name, title, tags, added, files, text, version, origin } = document;
  const [start, end] = (place.lines ?? "").split("-").map(Number);
  const described = (path) =>
    h("p", fileLink(path), " ", document.changed.includes(path) && h("span.faint", t("changed since")));
  const actions =
    origin === "repository"
      ? h("p.faint", t("This is a file of the repository. Edit it there."))
      : mayWrite() &&
        h(
          ".row",
          { "data-version": `${id} ${version}` },
          button(t("Edit"), () => go({ document: id, edit: 1, lines: null })),
          replacer(document, changed),
          role() === "admin" && deleter(document, deleted),
        );
  return [
    h("h2", title),
    h(
      "p.faint",
      h("code", name),
      ` · ${when(added)} `,
      tags.map((tag) => h("span.badge", tag)),
    ),
    actions,
    document.summary &&
      !text.replace(/\s+/g, " ").includes(document.summary.replace(/…$/, "")) &&
      h("p", document.summary),
    await rendered(text, name, { title, region: { start, end } }),
    section(t("Files"), files.map(described)),
  ];
}
