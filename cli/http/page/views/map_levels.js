// What each level of the map holds: concepts, a concept's files, or a file's symbols.
// A level has nodes, edges, a way to `open` a node, and the ids that a dependent file `affects`.

import { get } from "../api.js";
import { go, place } from "../place.js";
import { openFile } from "../source.js";
import { t } from "../words.js";

const MOST_FILES = 1000;
/** A folder that holds this share of the files is told apart by the folders within it. */
const MOST_OF_ALL = 0.75;
const MOST_OF_ONE = 0.7;

export const level = () => (place.file ? symbols() : place.concept ? files() : concepts());

const fileCount = (count) => (count === 1 ? t("1 file") : t("{0} files", count));
const weighed = (edges) => edges.map((edge) => ({ ...edge, weight: Math.max(1, edge.links) }));

async function concepts() {
  const [{ concepts, edges }, listed] = await Promise.all([get("/map"), get("/concepts")]);
  const paths = new Map(listed.concepts.map(({ id, files }) => [id, files]));
  const folderOf = folders([...paths.values()].flat());
  const node = (each) => {
    const [folder, count] = commonest((paths.get(each.id) ?? []).map(folderOf));
    return {
      ...each,
      label: each.name,
      caption: fileCount(each.files),
      group: count >= MOST_OF_ONE * each.files ? folder : t("several folders"),
      target: `concept:${each.id}`,
    };
  };
  return {
    nodes: concepts.map(node),
    edges: weighed(edges),
    open: ({ id }) => go({ concept: id, node: null, all: null, find: null }),
    affects: ({ path }, impact) =>
      impact.concepts.filter(({ files }) => files.includes(path)).map(({ id }) => id),
  };
}

async function files() {
  const [{ files, edges, total }, { concepts }] = await Promise.all([
    get("/files", { concept: place.concept, limit: MOST_FILES }),
    get("/concepts"),
  ]);
  const ending = (path, parts) => path.split("/").slice(-parts).join("/");
  const isOwn = (path, parts) =>
    files.every((other) => other.path === path || !other.path.endsWith(`/${ending(path, parts)}`));
  const folderOf = folders(files.map(({ path }) => path));
  const node = (each) => ({
    ...each,
    id: each.path,
    label: ending(each.path, [1, 2, 3].find((parts) => isOwn(each.path, parts)) ?? Infinity),
    caption: each.size < 1000 ? `${each.size} B` : `${Math.round(each.size / 1000)} kB`,
    group: folderOf(each.path),
    about: each.path,
    target: each.path,
  });
  return {
    name: concepts.find(({ id }) => id === place.concept)?.name,
    total,
    nodes: files.map(node),
    edges: weighed(edges),
    open: ({ id }) => go({ file: id, node: null, all: null, find: null }),
    affects: ({ path }) => [path],
  };
}

async function symbols() {
  const [{ file, symbols, signals, edges }, { concepts }] = await Promise.all([
    get("/file", { path: place.file, edges: true }),
    get("/concepts"),
  ]);
  const unique = [...new Map(symbols.map((each) => [each.name, each])).values()];
  const owners = new Set(
    unique.filter(({ name }) => name.includes(".")).map(({ name }) => name.split(".")[0]),
  );
  const node = (each) => {
    const within = signals.filter(({ line, end }) => line && each.start <= line && end <= each.end);
    const owner = each.name.split(".")[0];
    return {
      ...each,
      id: each.name,
      label: symbols.some(({ name }) => name === owner) ? each.name.replace(`${owner}.`, "") : each.name,
      caption: `${each.start}–${each.end}`,
      size: each.end - each.start + 1,
      group: owners.has(owner) ? owner : "",
      about: `${each.kind} ${each.name}`,
      activity: { signals: Object.fromEntries(within.map(({ type }) => [type, 1])) },
    };
  };
  const whole = {
    ...file,
    id: file.path,
    label: file.path.split("/").pop(),
    about: file.path,
    target: file.path,
  };
  return {
    name: concepts.find(({ id }) => id === place.concept)?.name,
    whole,
    nodes: unique.map(node),
    edges: weighed(edges),
    open: (each) => openFile(file.path, each.start ? [each] : []),
    affects: ({ path, symbols }) => (path === file.path ? symbols : []),
  };
}

function commonest(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0] ?? ["", 0];
}

/** Gives the function from a path to the folder by which it is coloured. */
function folders(paths) {
  let trunk = "";
  const folderOf = (path) => {
    const start = path.startsWith(trunk) ? trunk.length : 0;
    return path.slice(0, path.indexOf("/", start) + 1 || start);
  };
  for (;;) {
    const [folder, count] = commonest(paths.map(folderOf));
    if (folder.length <= trunk.length || count < MOST_OF_ALL * paths.length) return folderOf;
    trunk = folder;
  }
}
