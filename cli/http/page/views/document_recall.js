// The passages that answer a question, and the offer of a model where there is none.

import { call, get, runsServer } from "../api.js";
import { button, empty, h, worded } from "../dom.js";
import { marked, wordsOf } from "../matches.js";
import { link } from "../place.js";
import { said, t } from "../words.js";

/** It outlasts the view, as the download does. */
const installing = { isRunning: false, error: null };

export async function recall(question, refresh) {
  const { results, note, install } = await get("/recall", { question, limit: 10 });
  const words = wordsOf(question);
  const passage = ({ document, start, end, heading, title, citation, text }) =>
    h(
      "section.passage",
      h("h2", h("a", { href: link("documents", { document, lines: `${start}-${end}` }) }, heading || title)),
      h("p.words", marked(text, words)),
      h("small.faint", citation),
    );
  return [
    note &&
      h(
        ".offer",
        { "data-unsettled": note.includes("no vector yet") || installing.isRunning },
        note.split(/ (?=Design notes left out)/).map((each) => h("p", said(each))),
        install && offer(refresh),
      ),
    results.length ? results.map(passage) : empty(t("Nothing matches")),
  ];
}

function offer(refresh) {
  if (!runsServer()) return h("p.faint", t("Whoever runs this server can install it."));
  if (installing.isRunning)
    return h("p", { role: "status" }, t("Downloading the model. This can take a few minutes."));
  async function start() {
    if (installing.isRunning) return;
    Object.assign(installing, { isRunning: true, error: null });
    refresh();
    installing.error = await call("POST", "/embeddings").then(
      () => null,
      (error) => error,
    );
    installing.isRunning = false;
    refresh();
  }
  return [
    installing.error && h("p.failure", { role: "alert" }, worded(installing.error)),
    h(
      ".row",
      button(t("Install the model"), start, "install", "plain"),
      h("small", t("About 500 MB are downloaded once from Hugging Face. It runs on the server's machine.")),
    ),
  ];
}
