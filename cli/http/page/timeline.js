// A list of events, each as who did what to which files.

import { h } from "./dom.js";
import { fileLink } from "./source.js";
import { clock, said, t, when } from "./words.js";

const MOST_PATHS = 4;
const LONGEST_OPEN = 160;

export const timeline = (events, lead = () => null) =>
  h(
    "ol.timeline",
    events.map((event) => entry(event, lead(event))),
  );

function entry({ position, time, actor, did, paths, more_paths, words, event }, lead) {
  const isLong = words.length > LONGEST_OPEN || words.includes("\n");
  return h(
    "li",
    { "data-action": event.action ?? "", "data-ok": String(event.ok ?? "") },
    lead,
    h(
      "time",
      { datetime: time, title: when(time) },
      new Date(time).toDateString() === new Date().toDateString() ? clock(time) : when(time),
    ),
    h(
      ".what",
      h("strong", actor),
      ` ${said(did)} `,
      paths.slice(0, MOST_PATHS).map((path) => [fileLink(path), " "]),
      paths.length > MOST_PATHS && h("span.faint", t("and {0} more", paths.length - MOST_PATHS + more_paths)),
      isLong
        ? h(
            "details",
            { "data-key": `event ${position}` },
            h("summary", words.replace(/^<lodemap .*\n/, "").split("\n")[0].slice(0, 100)),
            h("pre", words),
          )
        : words && h("q", words),
    ),
  );
}
