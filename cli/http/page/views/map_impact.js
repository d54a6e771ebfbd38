// The panel beside the map: what a change to the chosen node reaches, and what could not be seen.

import { button, folded, h, section } from "../dom.js";
import { fileLink, placeLink, signalLine } from "../source.js";
import { said, t } from "../words.js";

const MOST_LISTED = 8;

export const gapLine = ({ text, places = [] }) =>
  h(".gap", h("p", said(text)), folded(`gap ${text}`, places, placeLink, 3));

function row({ path, line, certain }) {
  const cut = path.lastIndexOf("/") + 1;
  return h(
    "p.dependent",
    fileLink(path, line || null, null, path.slice(cut) + (line ? `:${line}` : "")),
    h("small", !certain && `${t("inferred")} · `, path.slice(0, cut)),
  );
}

export function impactPanel(impact, depth, lookFurther) {
  const { dependents, dependencies, tests, signals, concepts, gaps, same_file } = impact;
  const listed = (key, title, entries) =>
    section(`${title} · ${entries.length}`, folded(key, entries, row, MOST_LISTED));
  const tested = new Set(tests.map(({ path }) => path));
  const owned = new Set(concepts.flatMap(({ files }) => files));
  const users = [...same_file, ...dependents]
    .filter(({ path }) => !tested.has(path))
    .sort((a, b) => owned.has(b.path) - owned.has(a.path) || b.certain - a.certain);
  const direct = users.filter((each) => each.depth <= 1);
  const indirect = users.filter((each) => each.depth > 1).sort((a, b) => a.depth - b.depth);
  const isCut = dependents.some((each) => each.depth >= depth);
  return [
    section(t("Signals"), signals.map(signalLine)),
    h(
      ".row.reach",
      h(
        "span.faint.grow",
        isCut ? t("Followed for {0} links. More may lie beyond.", depth) : t("Followed to the end."),
      ),
      isCut && button(t("Look further"), lookFurther),
    ),
    section(t("What this could not see"), gaps.map(gapLine)),
    users.length + tests.length === 0 && h("p.faint", t("Nothing is known to depend on it.")),
    listed("direct", t("Used directly by"), direct),
    listed("indirect", t("Reached through those"), indirect),
    listed("tests", t("Tests"), tests),
    listed("uses", t("Uses"), dependencies),
  ];
}
