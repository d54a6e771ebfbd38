// The review of the branch that is checked out: its risks, what changed, and the command that tests it.

import { get, project } from "../api.js";
import { empty, field, folded, form, h, live, section } from "../dom.js";
import { go, place } from "../place.js";
import { badge, fileLink, placeLink } from "../source.js";
import { said, t } from "../words.js";

export function changes() {
  const body = h("div");
  const compare = form(
    ({ base }) => go({ base }),
    field("base", t("A branch, commit or range; by default the main branch"), { value: place.base }),
    h("button", t("Compare")),
  );
  return live(body, load, h(".page", compare, body));
}

async function load() {
  if (!project().checkouts.some(({ present }) => present))
    return empty(
      t("This server has no folder of the project."),
      t("Run this where the branch is checked out."),
      "lodemap changes",
    );
  if (place.at)
    return empty(t("A branch is compared as it is now."), t("Go back to now to see its changes."));
  const { base, base_commit, findings, test_command, tests, routes, symbols, files, gaps } = await get(
    "/changes",
    {
      base: place.base,
    },
  );
  const unseen = section(
    t("What this could not see"),
    gaps.map((gap) => h("p.gap", said(gap))),
    "h2",
  );
  if (!files.length) return [empty(t("Nothing differs from {0}.", base)), unseen];
  const removed = new Set(files.filter(({ change }) => change === "removed").map(({ path }) => path));
  const where = (path, line, text) =>
    removed.has(path) ? h("code", text ?? path) : fileLink(path, line || null, null, text);
  const finding = ({ risk, path, line, text, places }) =>
    h(
      "article.card.signal",
      { "data-kind": risk },
      h(".row", badge(risk, said(`${risk} risk`)), where(path, line)),
      h("p", said(text)),
      folded(`${path} ${text}`, places, placeLink, 5),
    );
  const named = ({ path, name, change, line }) =>
    h("p", change === "removed" ? h("code", name) : where(path, line, name), " ", changeBadge(change));
  const byFile = Map.groupBy(symbols, ({ path }) => path);
  const file = ({ path, change, former_path }) =>
    h(
      "li",
      h("p", changeBadge(change), where(path), former_path && h("small", ` ← ${former_path}`)),
      h(".symbols", folded(`symbols ${path}`, byFile.get(path) ?? [], named, 6)),
    );
  return h(
    ".columns",
    h(
      "div",
      h("h2", t("Compared with {0}", base), " ", h("code.faint", base_commit.slice(0, 10))),
      findings.length
        ? folded("findings", findings, finding, 50)
        : h("p.card.sound", t("No risk was found.")),
      section(`${t("Files")} · ${files.length}`, [
        h(
          ".card",
          folded("files", files, (each) => h("ul.changed", file(each)), 50),
        ),
      ]),
    ),
    h(
      "aside",
      section(t("Test it with"), test_command ? [h("pre", test_command)] : []),
      section(
        `${t("Tests")} · ${tests.length}`,
        folded("tests", tests, (path) => h("p", fileLink(path))),
      ),
      section(t("Routes"), folded("routes", routes, named)),
      unseen,
    ),
  );
}

const changeBadge = (change) =>
  badge(
    change,
    {
      added: t("added"),
      modified: t("changed"),
      removed: t("removed"),
      renamed: t("renamed"),
      signature: t("new signature"),
    }[change],
  );
