// The map: concepts open into files, and files into symbols. A click shows what depends on one.

import { get } from "../api.js";
import { empty, field, fill, h, section, show } from "../dom.js";
import { drawGraph } from "../graph.js";
import { go, link, place } from "../place.js";
import { badge, fileLink, openFile, signalLine } from "../source.js";
import { said, t, when } from "../words.js";

const MOST_NODES = 90;
const MOST_LISTED = 12;
const DAY = 86_400_000;
/** Days before the level's latest change within which a change counts as ever warmer. */
const AGES = [365, 90, 30, 7];
const URGENCY = ["DANGER", "TODO", "INSIGHT", "SAFE"];

export function map() {
  const content = h(".map");
  const level = place.file ? symbols : place.concept ? files : concepts;
  show(content, async () => drawn(await level())).then(() => {
    if (document.activeElement === document.body) content.querySelector(".node")?.focus();
  });
  return { content, keys: { Escape: () => go(place.file ? { file: null } : { concept: null }) } };
}

/** A level has nodes, edges, a way to `open` a node, and the ids that an impact `affects`. */
async function concepts() {
  const { concepts, edges } = await get("/map");
  return {
    nodes: coloured(
      concepts.map((each) => ({
        ...each,
        label: each.name,
        target: each.name,
        about: t("Files: {0}", each.files),
      })),
    ),
    edges,
    open: ({ id }) => go({ concept: id }),
    affects: (impact) => impact.concepts.map(({ id }) => id),
  };
}

async function files() {
  const { files, edges } = await get("/files", { concept: place.concept, limit: 1000 });
  const name = (path, parts) => path.split("/").slice(-parts).join("/");
  const label = (path) =>
    [1, 2, 3]
      .map((parts) => name(path, parts))
      .find((end, at) => files.every((other) => other.path === path || name(other.path, at + 1) !== end)) ??
    path;
  const largest = files.sort((a, b) => b.size - a.size);
  return {
    nodes: coloured(
      largest.map((each) => ({
        ...each,
        id: each.path,
        label: label(each.path),
        target: each.path,
        about: each.path,
      })),
    ),
    edges,
    open: ({ id }) => go({ file: id }),
    affects: (impact) => impact.dependents.map(({ path }) => path),
  };
}

async function symbols() {
  const { file, symbols, signals } = await get("/file", { path: place.file });
  const unique = [...new Map(symbols.map((each) => [each.name, each])).values()];
  const names = new Set(unique.map(({ name }) => name));
  const parent = (name) =>
    [name.slice(0, Math.max(0, name.lastIndexOf(".")))].find((outer) => names.has(outer)) ?? file.path;
  const node = (each) => ({
    ...each,
    id: each.name,
    label: parent(each.name) === file.path ? each.name : each.name.split(".").pop(),
    about: `${each.kind} ${each.start}–${each.end}`,
    activity: {
      signals: Object.fromEntries(
        signals.filter(({ line, end }) => each.start <= line && end <= each.end).map(({ type }) => [type, 1]),
      ),
    },
  });
  const whole = {
    ...file,
    id: file.path,
    label: file.path.split("/").pop(),
    target: file.path,
    about: file.path,
  };
  return {
    nodes: coloured([whole, ...unique.sort((a, b) => b.end - b.start - (a.end - a.start)).map(node)]),
    edges: unique.map(({ name }) => ({ source: name, target: parent(name), weight: 1 })),
    open: (each) => openFile(file.path, each.start ? [each] : []),
    affects: () => [],
  };
}

/** Those with signals come first, so that a crowded level never hides a warning. */
function coloured(nodes) {
  const latest = Math.max(0, ...nodes.map(({ activity }) => Date.parse(activity.changed) || 0));
  for (const node of nodes) {
    const kinds = Object.keys(node.activity.signals);
    node.signal = URGENCY.find((kind) => kinds.includes(kind)) ?? kinds[0];
    node.heat = AGES.filter((days) => latest - Date.parse(node.activity.changed) <= days * DAY).length;
    node.title = [node.label, node.about, ...kinds.map(said)].join(", ");
  }
  return nodes.sort((a, b) => Boolean(b.signal) - Boolean(a.signal));
}

function drawn(level) {
  if (!level.nodes.length)
    return [
      trail(),
      empty(
        t("Nothing to draw yet"),
        t("Concepts are made from the folders of source files. You can also make one:"),
        "lodemap correction add create Billing src/billing",
      ),
    ];
  const panel = h(
    ".impact",
    { "aria-live": "polite" },
    h("p.faint", t("Click a node to see what depends on it. Double-click to open it, and scroll to zoom.")),
  );
  const matches = h(".matches");
  function choose(node) {
    graph.light(node.id);
    const head = [h("h2", node.label), h("p.faint", node.about), node.summary && h("p", node.summary)];
    const changed = node.activity.changed && h("p.faint", t("Last changed {0}", when(node.activity.changed)));
    const result = h("div");
    fill(panel, head, changed, h("button", { onclick: () => level.open(node) }, t("Open")), result);
    show(result, async () => {
      const impact = await get("/impact", { target: node.target, depth: 1 });
      if (result.isConnected) graph.light(node.id, new Set(level.affects(impact)));
      return told(impact);
    });
  }
  const graph = drawGraph(t("Map"), level.nodes.slice(0, MOST_NODES), level.edges, {
    choose,
    open: level.open,
  });
  const oninput = ({ target: { value } }) => {
    const found = value.trim()
      ? level.nodes.filter((node) =>
          `${node.label} ${node.id}`.toLowerCase().includes(value.trim().toLowerCase()),
        )
      : [];
    fill(
      matches,
      found
        .slice(0, MOST_LISTED)
        .map((node) => h("button.path", { onclick: () => choose(node) }, node.label)),
    );
  };
  const hidden =
    level.nodes.length > MOST_NODES &&
    h("span", t("The largest {0} of {1}; search finds the rest.", MOST_NODES, level.nodes.length));
  return [
    h(".canvas", trail(), graph.element, legend(hidden)),
    h("aside", field("find", t("Find on the map"), { type: "search", oninput }), matches, panel),
  ];
}

const trail = () =>
  h(
    "nav.trail",
    { "aria-label": t("Map") },
    h("a", { href: link("map") }, t("Concepts")),
    place.concept && h("a", { href: link("map", { concept: place.concept }) }, place.concept),
    place.file && h("span", place.file),
  );

const legend = (hidden) =>
  h(
    ".legend",
    h(
      "span",
      t("Changed long ago"),
      [0, 1, 2, 3, 4].map((heat) => h("i", { "data-heat": heat })),
      t("lately"),
    ),
    h(
      "span",
      URGENCY.map((kind) => badge(kind)),
    ),
    h("span", h("i.affected"), t("Depends on the chosen node")),
    hidden,
  );

function told({ dependents, dependencies, tests, signals, concepts }) {
  const listed = (title, entries) => {
    const rows = (some) => some.map(({ path }) => h("p", fileLink(path)));
    const rest = h(
      "details",
      { ontoggle: () => rest.children.length > 1 || rest.append(...rows(entries.slice(MOST_LISTED))) },
      h("summary", t("and {0} more", entries.length - MOST_LISTED)),
    );
    return section(`${title} · ${entries.length}`, [
      ...rows(entries.slice(0, MOST_LISTED)),
      ...(entries.length > MOST_LISTED ? [rest] : []),
    ]);
  };
  const tested = new Set(tests.map(({ path }) => path));
  const owned = new Set(concepts.flatMap(({ files }) => files));
  const users = dependents
    .filter(({ path }) => !tested.has(path))
    .sort((a, b) => owned.has(b.path) - owned.has(a.path));
  return [
    section(t("Signals"), signals.map(signalLine)),
    dependents.length ? listed(t("Used by"), users) : h("p.faint", t("Nothing is known to depend on it.")),
    listed(t("Tests"), tests),
    listed(t("Uses"), dependencies),
  ];
}
