// The saved documents: recalling passages from them, and reading one.

import { get } from "../api.js";
import { empty, field, form, h, section, show } from "../dom.js";
import { go, link, place } from "../place.js";
import { badge, excerpt, fileLink } from "../source.js";
import { t, when } from "../words.js";

const MOST_LINES = 5000;

export function documents() {
  const [list, reading] = [h("div"), h("article.card")];
  const body = h("div");
  let known = "";
  async function refresh() {
    const { documents } = await get("/documents");
    const listing = JSON.stringify(documents);
    if (!documents.length) {
      return empty(
        t("No documents yet"),
        t("Save a decision or a note, and agents are shown it when it matters."),
        "lodemap document add docs/why-we-use-cents.md",
      );
    }
    if (listing !== known) {
      known = listing;
      const chosen = place.document ?? (place.q ? "" : documents[0].id);
      show(list, async () =>
        h(
          "ul.list",
          documents.map((each) => row(each, chosen)),
        ),
      );
      show(reading, () => (chosen ? read(chosen) : recall(place.q))).then(() =>
        reading.querySelector(".lit")?.scrollIntoView({ block: "center" }),
      );
    }
    return split;
  }
  const split = h(".split", list, reading);
  show(body, refresh);
  const search = form(
    ({ q }) => go({ q, document: null, lines: null }),
    field("q", t("Ask the documents"), { type: "search", value: place.q, "data-key": "q" }),
    h("button", t("Recall")),
  );
  return { content: h(".page", search, body), refresh: () => show(body, refresh, { quietly: true }) };
}

const row = ({ id, title, name, stale }, chosen) =>
  h(
    "li",
    h(
      "a",
      { href: link("documents", { document: id }), "aria-current": id === chosen && "true" },
      stale && badge("stale"),
      h("span", title),
      h("small", name),
    ),
  );

async function read(id) {
  const { title, summary, tags, added, files, changed, text } = await get(
    `/documents/${encodeURIComponent(id)}`,
  );
  const [start, end] = (place.lines ?? "").split("-").map(Number);
  const lines = text.split("\n");
  const first = Math.max(1, start - MOST_LINES / 2);
  return [
    h("h2", title),
    h(
      "p.faint",
      when(added),
      " ",
      tags.map((tag) => h("span.badge", tag)),
    ),
    summary && h("p", summary),
    section(
      t("Files"),
      files.map((path) =>
        h("p", fileLink(path), " ", changed.includes(path) && h("span.faint", t("changed since"))),
      ),
    ),
    lines.length > MOST_LINES &&
      h(
        "p.faint",
        t("Lines {0} to {1} of {2}", first, Math.min(lines.length, first + MOST_LINES - 1), lines.length),
      ),
    h(
      ".prose",
      excerpt(lines, first, first + MOST_LINES - 1, { regions: [{ start, end }], longest: Infinity }),
    ),
  ];
}

async function recall(question) {
  const { results } = await get("/recall", { question, limit: 10 });
  const passage = ({ document, start, end, heading, title, citation, text }) =>
    h(
      "section",
      h("h3", h("a", { href: link("documents", { document, lines: `${start}-${end}` }) }, heading || title)),
      h("p.words", text),
      h("small.faint", citation),
    );
  return results.length ? results.map(passage) : empty(t("Nothing matches"));
}
