// Tasks, and a live timeline of the chosen one, or else of the newest.

import { get } from "../api.js";
import { empty, h, show } from "../dom.js";
import { link, place } from "../place.js";
import { badge } from "../source.js";
import { timeline } from "../timeline.js";
import { t, when } from "../words.js";

export function tasks() {
  const content = h(".page");
  show(content, load);
  return { content, refresh: () => show(content, load, { quietly: true }) };
}

async function load() {
  const { tasks } = await get("/tasks", { limit: 200 });
  if (!tasks.length) {
    return empty(
      t("No tasks yet"),
      t("Connect your agent, and what it reads, changes and tests appears here as it happens."),
      "lodemap integration install claude\nlodemap log backfill",
    );
  }
  const task = await get(`/tasks/${encodeURIComponent(place.task ?? tasks[0].id)}`);
  const { events, more } = await get("/events", { task: task.id, limit: 500 });
  const row = ({ id, title, status, actor, time }) =>
    h(
      "li",
      h(
        "a",
        { href: link("tasks", { task: id }), "aria-current": id === task.id && "true", "data-key": id },
        badge(status),
        h("span", title || id),
        h("small", `${actor} · ${when(time)}`),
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
    h("ul.list", tasks.map(row)),
    h(
      "article.card",
      h("h2", task.title || task.id),
      h("p.faint", counts),
      more && h("p.faint", t("Only the latest are shown.")),
      timeline(events),
    ),
  );
}
