// Tasks, with a live timeline of the chosen one, or else of the newest; and the threads that they make up.

import { get } from "../api.js";
import { empty, h, live } from "../dom.js";
import { outcome } from "../outcomes.js";
import { link, note, place } from "../place.js";
import { timeline } from "../timeline.js";
import { t, when } from "../words.js";
import { threads } from "./threads.js";

export function tasks() {
  const [body, isThreads] = [h("div"), Boolean(place.threads || place.thread)];
  const tab = (text, fields, isCurrent) =>
    h("a", { href: link("tasks", fields), "aria-current": isCurrent && "true" }, text);
  const tabs = h(
    "nav.tabs",
    { "aria-label": t("Tasks") },
    tab(t("Each task"), {}, !isThreads),
    tab(t("Threads"), { threads: 1 }, isThreads),
  );
  async function load(isLatest) {
    const content = await (isThreads ? threads() : eachTask(() => isLatest() && body.isConnected));
    return (
      content ??
      empty(
        t("No tasks yet"),
        t("Connect your agent, and what it reads, changes and tests appears here as it happens."),
        "lodemap integration install claude\nlodemap log backfill",
      )
    );
  }
  return live(body, load, h(".page", tabs, body));
}

async function eachTask(isShown) {
  const { tasks } = await get("/tasks", { limit: 200 });
  if (!tasks.length && !place.task) return null;
  // A newer task takes the place of the one that is shown, unless the reader has gone into that.
  const shown = document.querySelector("article[data-task]");
  const isRead = shown && (document.querySelector("main").scrollTop > 0 || shown.matches(":focus-within"));
  if (!place.task && isRead && isShown()) note({ task: shown.dataset.task });
  const task = await get(`/tasks/${encodeURIComponent(place.task ?? tasks[0].id)}`);
  const { events, more } = await get("/events", { task: task.id, limit: 500 });
  const row = (each) =>
    h(
      "li",
      h(
        "a",
        {
          href: link("tasks", { task: each.id }),
          "aria-current": each.id === task.id && "true",
          "data-key": each.id,
        },
        outcome(each),
        h("span", each.title || each.id),
        h("small", `${each.actor} · ${when(each.time)}`),
      ),
    );
  const counts = t(
    "Read: {0} · Changed: {1} · Steps: {2}",
    task.read.length,
    task.files.length,
    task.steps.length,
  );
  return h(
    ".split",
    h("ul.list.scrolls", { "data-key": "tasks" }, tasks.map(row)),
    h(
      "article.card",
      { "data-task": task.id },
      h("h2", task.title || task.id),
      h(
        "p.faint",
        outcome(task),
        counts,
        task.thread && [" · ", h("a", { href: link("tasks", { thread: task.thread }) }, t("Its thread"))],
      ),
      more && h("p.faint", t("Only the latest are shown.")),
      timeline(events),
    ),
  );
}
