// Shows a file's lines, as the log holds them, and the signals on them.

import { get } from "./api.js";
import { dialog } from "./dialogs.js";
import { h, show } from "./dom.js";
import { marked } from "./matches.js";
import { said, t } from "./words.js";

const MOST_LINES = 3000;

export const badge = (kind, text = said(kind)) => h("span.badge", { "data-kind": kind }, text);

export const signalLine = (signal) =>
  h(
    "p.signal",
    { "data-kind": signal.type },
    badge(signal.type),
    signal.stale && badge("stale"),
    " ",
    h("span.words", signal.message),
    " ",
    signal.scope === "folder" || signal.scope === "glob"
      ? h("code", signal.path)
      : fileLink(signal.path, signal.line, signal.end),
  );

/** A long path wraps after a slash. */
const breakable = (text) =>
  typeof text === "string" ? text.split(/(?<=\/)/).map((part) => [part, h("wbr")]) : text;

export function fileLink(path, start, end, text = start ? `${path}:${start}` : path) {
  if (path.endsWith("/") || path === ".") return h("code", path);
  const open = () => openFile(path, start ? [{ start, end: end ?? start }] : []);
  return h(
    "button.path",
    { type: "button", onclick: open, "data-key": `${path}:${start}-${end}`, title: path },
    breakable(text),
  );
}

/** For the server's `path:line`, which a reason may follow. */
export function placeLink(place) {
  const [, where, inferred] = /^(.*?)( \(inferred\))?$/s.exec(place);
  const [, path = where, line, reason] = /^(.*?):(\d+)(?: (.*))?$/s.exec(where) ?? [];
  const remarks = [reason && said(reason), inferred && t("inferred")].filter(Boolean);
  return h("p", fileLink(path, Number(line) || null), " ", h("span.faint", remarks.join(" · ")));
}

/** Lines `first` to `last`, with those in `regions` lit, and `words` marked. */
export function excerpt(lines, first, last, { regions = [], words, longest = 500 } = {}) {
  if (!lines.length) return null;
  const row = (text, at) => {
    const isLit = regions.some(({ start, end }) => start <= first + at && first + at <= end);
    const number = { "data-number": first + at };
    return h(isLit ? "span.line.lit" : "span.line", number, marked(text.slice(0, longest), words), "\n");
  };
  return h(
    "pre.source.scrolls",
    { tabindex: 0, "data-key": `lines ${first}` },
    lines.slice(first - 1, last).map(row),
  );
}

/** As much of a text as a browser shows quickly, around the first of `regions`. */
export function longExcerpt(text, options) {
  const lines = text.split("\n");
  const first = Math.max(
    1,
    Math.min((options.regions[0]?.start || 1) - MOST_LINES / 3, lines.length - MOST_LINES + 1),
  );
  const last = Math.min(lines.length, first + MOST_LINES - 1);
  return [
    lines.length > MOST_LINES && h("p.faint", t("Lines {0} to {1} of {2}", first, last, lines.length)),
    excerpt(lines, first, last, options),
  ];
}

export async function openFile(path, regions = []) {
  const body = h(".file");
  dialog(path, body).classList.add("wide");
  await show(body, async () => {
    const { text, signals } = await get("/file", { path });
    if (text == null) return h("p.faint", t("The log holds no text of this file."));
    return [signals.map(signalLine), longExcerpt(text, { regions })];
  });
  body.querySelector(`[data-number="${regions[0]?.start}"]`)?.scrollIntoView({ block: "center" });
}
