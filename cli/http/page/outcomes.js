// How a task came out. Only passing tests make it look like a success.

import { h } from "./dom.js";
import { link } from "./place.js";
import { badge } from "./source.js";
import { t } from "./words.js";

export function outcome({ status, tests, fate }) {
  const isUndone = fate === "rejected" || fate === "reverted";
  const hasMoreToSay = status === "completed" && (tests || isUndone);
  return [
    !hasMoreToSay && badge(status),
    tests === "failed" && badge("failed", t("tests failed")),
    tests === "passed" && badge(isUndone ? "" : "passed", t("tests passed")),
    (isUndone || (fate === "committed" && status !== fate)) && badge(fate),
  ];
}

export const taskLink = (task) =>
  task.kind === "task" ? h("a", { href: link("tasks", { task: task.id }) }, task.title) : task.title;
