// A task in, the ranked files and functions out, each with its lines and its reasons.

import { get } from "../api.js";
import { empty, form, h, section, show } from "../dom.js";
import { spans, wordsOf } from "../matches.js";
import { outcome, taskLink } from "../outcomes.js";
import { link, note, place } from "../place.js";
import { badge, excerpt, fileLink, openFile, signalLine } from "../source.js";
import { said, t } from "../words.js";
import { threadState } from "./threads.js";

const OPEN_FILES = 3;
const SHOWN_REGIONS = 2;
const SHOWN_LINES = 6;
const SHOWN_FUNCTIONS = 8;

export function ask() {
  const results = h(".results");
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
  const run = (quietly) => show(results, () => answer(place.q?.trim()), { quietly });
  return {
    content: h(
      ".page",
      form(({ q }) => (note({ q }), results.replaceChildren(), run(false)), box, h("button", t("Ask"))),
      results,
    ),
    ready: run(false),
    refresh: () => results.hasAttribute("aria-busy") || run(true),
    // A scan before the first question would only delay its provisional answer.
    isIdle: () => !place.q || results.hasAttribute("aria-busy"),
    isUnsettled: () => Boolean(results.querySelector(".provisional")),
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
  const found = await get("/context", {}, { task, source: true, provisional: true });
  const provisional =
    found.provisional &&
    h(
      "p.card.notice.provisional",
      t("The project is still being indexed, so this is a first answer. It updates by itself."),
    );
  if (!found.files.length)
    return [
      provisional,
      empty(t("Nothing matches"), t("Name a function, a file or a message that you saw.")),
    ];
  const weak = found.match === "weak" && h("p.notice", t("A weak match: these files are only guesses."));
  // Lines are read with the answer, so that they are of the same version as its ranges. The log has none
  // during the first mapping.
  const texts = await Promise.all(found.files.map(({ path }) => (found.provisional ? [] : linesOf(path))));
  const cards = found.files.map((file, at) => card(file, at, texts[at], found, task));
  return h(".columns", h("div", provisional, weak, h("ol.files", cards)), h("aside", beside(found)));
}

const linesOf = (path) =>
  get("/file", { path }).then(
    ({ text }) => text?.split("\n") ?? [],
    (error) => (error.status === 404 ? [] : Promise.reject(error)),
  );

function beside({ symbols, signals, rules, threads, concepts, tasks, documents, tokens, text }) {
  const listed = (title, items, make) => section(title, items.map(make), "h2");
  const ranked = ({ path, symbol, start, end }) =>
    h("li", fileLink(path, start, end, symbol || path), h("small", `${path.split("/").pop()}:${start}`));
  return [
    listed(t("Signals"), signals, signalLine),
    listed(t("Rules"), rules, (rule) => h("p.signal.words", { "data-kind": rule.status }, rule.text)),
    section(
      t("Likeliest functions"),
      symbols.length ? [h("ol.functions", symbols.slice(0, SHOWN_FUNCTIONS).map(ranked))] : [],
      "h2",
    ),
    listed(t("Threads"), threads, (each) =>
      h("p", threadState(each), h("a", { href: link("tasks", { thread: each.id }) }, each.goal)),
    ),
    listed(t("Concepts"), concepts, ({ id, name }) =>
      h("p", h("a", { href: link("map", { concept: id }) }, name)),
    ),
    listed(t("Earlier tasks"), tasks, (each) =>
      h("p", each.kind === "task" && outcome(each), taskLink(each)),
    ),
    listed(t("Documents"), documents, ({ id, title, stale }) =>
      h("p", stale && badge("stale"), h("a", { href: link("documents", { document: id }) }, title)),
    ),
    h(
      "details",
      { "data-key": "given" },
      h("summary", t("What an agent is given: {0} tokens", tokens)),
      h("pre", text),
    ),
  ];
}

/** The few lines of a region that hold the most of the task's words. */
function densest(lines, start, end, words) {
  const hits = lines.slice(start - 1, end).map((line) => spans(line.slice(0, 500), words).length);
  const sums = hits
    .slice(0, Math.max(1, hits.length - SHOWN_LINES + 1))
    .map((_, at) => hits.slice(at, at + SHOWN_LINES).reduce((a, b) => a + b));
  const first = start + Math.max(0, sums.indexOf(Math.max(...sums)));
  return [first, Math.min(end, first + SHOWN_LINES - 1)];
}

/** The words that the reasons name: for a task in Chinese, the English ones by which the code was found. */
const wordsNamed = (why) =>
  why.flatMap((reason) => /^(?:mentions|path has) (.+)/.exec(reason)?.[1].match(/[\p{L}\p{N}_]{2,}/gu) ?? []);

/** It shows the source that an agent is given, or else a few lines of the file's best regions. */
function card({ path, score, why, regions, tests }, at, lines, found, task) {
  const words = wordsOf(task, wordsNamed(why));
  const given = Map.groupBy(
    found.source.filter((each) => each.path === path),
    ({ symbol }) => symbol,
  );
  const title = (symbol, parts) =>
    h(
      "button.region",
      { onclick: () => openFile(path, parts), "data-key": `${path} ${symbol}` },
      `${parts[0].start}–${parts.at(-1).end} `,
      symbol,
    );
  const code = given.size
    ? [...given].map(([symbol, parts]) => [
        title(symbol, parts),
        parts.map(({ start, end }) => excerpt(lines, start, end, { words })),
      ])
    : regions
        .slice(0, SHOWN_REGIONS)
        .map((each) => [
          title(each.symbol, [each]),
          excerpt(lines, ...densest(lines, each.start, each.end, words), { words }),
        ]);
  const summary = h(
    "summary",
    h("code", path),
    h("meter", { value: score, max: found.files[0].score || 1, "aria-label": t("Score {0}", score) }),
    h(
      "span.why",
      why.map((reason) => h("span.badge", said(reason))),
    ),
  );
  const tested =
    tests.length > 0 &&
    h(
      "p.faint",
      t("Tests"),
      " ",
      tests.map((test) => [fileLink(test), " "]),
    );
  return h(
    "li.card",
    h("details", { open: at < OPEN_FILES, "data-key": `card ${path}` }, summary, code, tested),
  );
}
