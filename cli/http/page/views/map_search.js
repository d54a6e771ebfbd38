// Finds concepts and files anywhere in the project, and the symbols of the file that is open.

import { get } from "../api.js";
import { field, h, show } from "../dom.js";
import { link, note, place } from "../place.js";
import { badge } from "../source.js";
import { t } from "../words.js";

const MOST_FOUND = 20;
const PAUSE_MILLISECONDS = 150;

export function mapSearch(symbols) {
  const matches = h(".matches");
  let pause;
  const run = () =>
    show(matches, () => found(place.find?.trim().toLowerCase(), symbols()), { quietly: true });
  const input = field("find", t("Find a concept or a file"), {
    type: "search",
    value: place.find,
    oninput() {
      note({ find: input.value });
      clearTimeout(pause);
      pause = setTimeout(() => input.isConnected && run(), PAUSE_MILLISECONDS);
    },
    async onkeydown({ key, isComposing }) {
      if (key !== "Enter" || isComposing) return;
      clearTimeout(pause);
      await run();
      matches.querySelector("a")?.click();
    },
  });
  return { content: [input, matches], run };
}

async function found(words, symbols) {
  if (!words) return [];
  const [{ concepts }, { files, total }] = await Promise.all([
    get("/concepts"),
    get("/files", { words, limit: MOST_FOUND }),
  ]);
  const fits = (text) => words.split(/\s+/).every((word) => text.toLowerCase().includes(word));
  const row = (kind, name, fields, folder) =>
    h("li", h("a", { href: link("map", fields) }, badge("", kind), name, folder && h("small", folder)));
  const fileRow = ({ path, concepts: [concept] }) => {
    const cut = path.lastIndexOf("/") + 1;
    return row(
      t("file"),
      path.slice(cut),
      concept ? { concept, node: path } : { file: path },
      path.slice(0, cut),
    );
  };
  const rows = [
    symbols
      .filter(({ id }) => fits(id))
      .slice(0, MOST_FOUND)
      .map(({ id }) => row(t("symbol"), id, { concept: place.concept, file: place.file, node: id })),
    concepts
      .filter(({ name, aliases }) => [name, ...aliases].some(fits))
      .sort((a, b) => a.name.length - b.name.length)
      .slice(0, MOST_FOUND)
      .map(({ id, name }) => row(t("concept"), name, { node: id })),
    files.map(fileRow),
  ].flat();
  if (!rows.length) return h("p.faint", t("Nothing matches"));
  const more = total > files.length && h("li.faint", t("and {0} more", total - files.length));
  return h("ul.list.scrolls", { "data-key": "matches" }, rows, more);
}
