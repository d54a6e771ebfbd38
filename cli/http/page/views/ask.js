// A task in, the ranked files out, each with its lines and its reasons.

import { get } from "../api.js";
import { empty, form, h, section, show } from "../dom.js";
import { link, note, place } from "../place.js";
import { excerpt, fileLink, openFile, signalLine } from "../source.js";
import { said, t } from "../words.js";

const OPEN_FILES = 3;
const SHOWN_REGIONS = 2;
const SHOWN_LINES = 6;

export function ask() {
  const results = h(".results", { "aria-live": "polite" });
  const label = t("Describe a task, or paste an error");
  const onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing)
      (event.preventDefault(), box.form.requestSubmit());
  };
  const box = h(
    "textarea",
    { name: "q", rows: 1, placeholder: label, "aria-label": label, "data-first": true, onkeydown },
    place.q,
  );
  const run = () => show(results, () => answer(place.q?.trim()));
  run();
  return {
    content: h(
      ".page",
      form(({ q }) => (note({ q }), run()), box, h("button", t("Ask"))),
      results,
    ),
  };
}

async function answer(task) {
  if (!task)
    return empty(
      t("Where do I start?"),
      t(
        "Type a task in English or Chinese. You get what an agent would: the files and lines that matter, and why.",
      ),
    );
  const found = await get("/context", {}, { task });
  if (!found.files.length)
    return empty(t("Nothing matches"), t("Name a function, a file or a message that you saw."));
  const words = wordsOf(task);
  const aside = [
    section(t("Signals"), found.signals.map(signalLine)),
    section(
      t("Concepts"),
      found.concepts.map(({ id, name }) => h("p", h("a", { href: link("map", { concept: id }) }, name))),
    ),
    section(
      t("Earlier tasks"),
      found.tasks.map(({ id, kind, title }) =>
        h("p", kind === "task" ? h("a", { href: link("tasks", { task: id }) }, title) : title),
      ),
    ),
    section(
      t("Documents"),
      found.documents.map((each) =>
        h("p", h("a", { href: link("documents", { document: each.id ?? each.document }) }, each.title)),
      ),
    ),
    h("details", h("summary", t("What an agent is given: {0} tokens", found.tokens)), h("pre", found.text)),
  ];
  const weak = found.match === "weak" && h("p.notice", t("A weak match: these files are only guesses."));
  return h(
    ".columns",
    h(
      "div",
      weak,
      h(
        "ol.files",
        found.files.map((file, at) => ranked(file, at, found.files[0].score, words)),
      ),
    ),
    h("aside", aside),
  );
}

function wordsOf(task) {
  const words = task.slice(0, 2000).match(/[\p{sc=Han}]{2}|\w{4,}/gu) ?? [];
  const telling = words.filter(
    (word) => !/^(with|when|that|this|from|should|does|have|into|self)$/i.test(word),
  );
  return telling.length
    ? new RegExp(`(${telling.sort((a, b) => b.length - a.length).join("|")})`, "i")
    : null;
}

/** The few lines of a region that hold the most of the task's words. */
function densest(lines, start, end, words) {
  const hits = lines
    .slice(start - 1, end)
    .map((line) => (words ? line.slice(0, 500).split(words).length : 0));
  const sums = hits
    .slice(0, Math.max(1, hits.length - SHOWN_LINES + 1))
    .map((_, at) => hits.slice(at, at + SHOWN_LINES).reduce((a, b) => a + b));
  const first = start + Math.max(0, sums.indexOf(Math.max(...sums)));
  return [first, Math.min(end, first + SHOWN_LINES - 1)];
}

function ranked({ path, score, why, regions, tests }, at, best, words) {
  const lines = h("div");
  const load = async () => {
    const text = (await get("/file", { path })).text?.split("\n") ?? [];
    const region = ({ start, end, symbol }) => [
      h(
        "button.region",
        { onclick: () => openFile(path, [{ start, end }, ...regions]) },
        `${start}–${end} `,
        symbol,
      ),
      excerpt(text, ...densest(text, start, end, words), { words }),
    ];
    return [
      regions.slice(0, SHOWN_REGIONS).map(region),
      tests.length > 0 &&
        h(
          "p.faint",
          t("Tests"),
          " ",
          tests.map((test) => [fileLink(test), " "]),
        ),
    ];
  };
  const summary = h(
    "summary",
    h("code", path),
    h("meter", {
      value: score,
      max: best || 1,
      title: t("Score {0}", score),
      "aria-label": t("Score {0}", score),
    }),
    h(
      "span.why",
      why.map((reason) => h("span.badge", said(reason))),
    ),
  );
  return h(
    "li.card",
    h(
      "details",
      { open: at < OPEN_FILES, ontoggle: (event) => event.target.open && !lines.turn && show(lines, load) },
      summary,
      lines,
    ),
  );
}
