// Shows a file's lines, as the log holds them, and the signals on them.

import { get } from "./api.js";
import { dialog, h, show } from "./dom.js";
import { said, t } from "./words.js";

const MOST_LINES = 3000;

export const badge = (kind, text = said(kind)) => h("span.badge", { "data-kind": kind }, text);

export const signalLine = (signal) =>
  h(
    "p.signal",
    { "data-kind": signal.type },
    badge(signal.type),
    " ",
    signal.message,
    " ",
    fileLink(signal.path, signal.line, signal.end),
  );

export function fileLink(path, start, end) {
  if (path.endsWith("/") || path === ".") return h("code", path);
  const open = () => openFile(path, start ? [{ start, end: end ?? start }] : []);
  return h(
    "button.path",
    { onclick: open, "data-key": `${path}:${start}` },
    start ? `${path}:${start}` : path,
  );
}

/** Lines `first` to `last`, with those in `regions` lit, and `words` marked. */
export function excerpt(lines, first, last, { regions = [], words, longest = 500 } = {}) {
  const marked = (text) =>
    words ? text.split(words).map((part, at) => (at % 2 ? h("mark", part) : part)) : text;
  const row = (text, at) => {
    const isLit = regions.some(({ start, end }) => start <= first + at && first + at <= end);
    return h(
      isLit ? "span.line.lit" : "span.line",
      { "data-number": first + at },
      marked(text.slice(0, longest)),
      "\n",
    );
  };
  return h("pre.source", { tabindex: 0 }, lines.slice(first - 1, last).map(row));
}

export async function openFile(path, regions = []) {
  const body = h(".file");
  dialog(path, body).classList.add("wide");
  await show(body, async () => {
    const { text, signals } = await get("/file", { path });
    if (text == null) return h("p.faint", t("The log holds no text of this file."));
    const lines = text.split("\n");
    const first = Math.max(
      1,
      Math.min((regions[0]?.start ?? 1) - MOST_LINES / 3, lines.length - MOST_LINES + 1),
    );
    const last = Math.min(lines.length, first + MOST_LINES - 1);
    const part =
      lines.length > MOST_LINES && h("p.faint", t("Lines {0} to {1} of {2}", first, last, lines.length));
    return [signals.map(signalLine), part, excerpt(lines, first, last, { regions })];
  });
  body.querySelector(`[data-number="${regions[0]?.start}"]`)?.scrollIntoView({ block: "center" });
}
