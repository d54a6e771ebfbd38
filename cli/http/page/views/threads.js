// Threads of work: each with its goal, its attempts and what is left.

import { get } from "../api.js";
import { folded, h, section } from "../dom.js";
import { outcome, taskLink } from "../outcomes.js";
import { link, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { t, when } from "../words.js";

export const threadState = ({ unfinished }) => unfinished && badge("open", t("unfinished"));

/** Null if there are none. */
export async function threads() {
  const { threads } = await get("/threads", { limit: 200 });
  if (!threads.length && !place.thread) return null;
  const { thread, rules } = await get("/resume", { thread: place.thread ?? threads[0].id });
  const row = (each) =>
    h(
      "li",
      h(
        "a",
        {
          href: link("tasks", { thread: each.id }),
          "aria-current": each.id === thread?.id && "true",
          "data-key": each.id,
        },
        threadState(each),
        h("span", each.goal),
        h("small", [each.clients.join(", "), t("Tasks: {0}", each.tasks), when(each.updated)].join(" · ")),
      ),
    );
  return h(
    ".split",
    h("ul.list.scrolls", { "data-key": "threads" }, threads.map(row)),
    thread && handover(thread, rules),
  );
}

function handover(thread, rules) {
  const { id, goal, clients, updated, left, last_test: test, attempts, files } = thread;
  const file = ([path, fate]) => h("p", badge(fate), fileLink(path));
  return h(
    "article.card",
    h("h2", goal),
    h("p.faint", threadState(thread), `${clients.join(", ")} · ${when(updated)}`),
    section(t("Left to do"), left ? [h("p.words", left)] : []),
    section(
      t("Last test"),
      test
        ? [
            h("p", outcome({ status: "completed", tests: test.result }), h("code", test.command)),
            test.outdated && h("p.notice", t("Files were changed after it.")),
          ]
        : [],
    ),
    section(t("Attempts"), attempts.length ? [h("ol.attempts", attempts.map(attempt))] : []),
    section(t("Files"), folded("files", Object.entries(files), file)),
    section(
      t("Rules"),
      rules.map(({ text }) => h("p.words", text)),
    ),
    section(t("Hand it to any agent"), [h("pre", `lodemap resume ${id}`)]),
  );
}

const attempt = (task) =>
  h(
    "li",
    h("p", outcome(task), taskLink(task)),
    task.summary && h("p.words", task.summary),
    task.rejection && h("p.failure", h("q", task.rejection)),
    task.still_in_files && h("p.notice", t("It was rejected, but is still in the files.")),
    h("small", [task.actor, when(task.time), ...task.files.slice(0, 3)].join(" · ")),
  );
