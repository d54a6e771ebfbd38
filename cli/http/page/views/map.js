// The map: concepts open into files, and files into symbols. A click shows what depends on one.

import { get, project } from "../api.js";
import { button, choice, empty, h, refill, show } from "../dom.js";
import { drawGraph, linked } from "../graph/drawing.js";
import { inLayers } from "../graph/layers.js";
import { layToFit, measure } from "../graph/layout.js";
import { go, link, note, place } from "../place.js";
import { said, t, when } from "../words.js";
import { impactPanel } from "./map_impact.js";
import { level as loadLevel } from "./map_levels.js";
import { mapSearch } from "./map_search.js";

const MOST_NODES = 150;
/** At first there is a node for so many square pixels, or fewer if they do not fit, within these bounds. */
const [PIXELS_A_NODE, FEWEST_FIRST, MOST_FIRST] = [21_000, 16, 48];
/** Each is the share of the width that a layer's nodes may take, beside passing arrows, and the arrows from a node. */
const DENSITIES = [
  [0.9, 2],
  [0.7, 2],
  [0.9, 1],
  [0.7, 1],
];
const USUAL_DEPTH = 3;
const COLOURS = 6;
const DAY = 86_400_000;
/** Days before the level's latest change within which a change counts as ever warmer. */
const AGES = [365, 90, 30, 7];
const URGENCY = ["DANGER", "TODO", "INSIGHT", "SAFE"];

export function map() {
  const [canvas, about, reach] = [h(".canvas"), h("div"), h("div")];
  let level, graph, links, known;
  const search = mapSearch(() => (level?.whole ? level.nodes : []));
  const chosen = () => level.nodes.find(({ id }) => id === place.node) ?? level.whole;

  async function load(isLatest) {
    const loaded = await loadLevel();
    if (!isLatest()) return null;
    const state = JSON.stringify([loaded, place.colour]);
    if (state === known && canvas.querySelector(".pane")) return null;
    level = loaded;
    if (!level.nodes.length) return [h(".tools", trail(level)), nothingToDraw(level)];
    const room = {
      width: Math.max(320, canvas.clientWidth),
      height: Math.max(280, canvas.clientHeight - 100),
    };
    const { nodes, size, ...plan } = await layToFit(plans(loaded, room), room);
    if (!isLatest()) return null;
    [known, links] = [state, plan.links];
    const swatches = paint(nodes);
    const key = `map ${[place.project, place.concept, place.file, place.all]}`;
    const label = [project().name, place.file ?? level.name].filter(Boolean).join(" · ");
    graph = drawGraph({ key, label, nodes, links, size, choose, open: level.open });
    const recolour = ({ target }) => (note({ colour: target.value }), refresh());
    return [
      h(
        ".tools",
        trail(level),
        counted(level, nodes.length),
        !level.whole && colouring(recolour),
        graph.controls,
      ),
      graph.pane,
      legend(swatches, nodes),
    ];
  }

  function choose(node) {
    note({ node: node?.id, depth: null });
    describe(false);
  }

  function describe(quietly) {
    const node = chosen();
    const touching = links?.filter(({ source, target }) => source === node || target === node);
    const light = (marks) => graph?.light(node === level.whole ? null : node, touching, marks);
    if (!quietly || !node) light();
    refill(about, node ? heading(node, level) : advice());
    const depth = Number(place.depth) || USUAL_DEPTH;
    async function load(isLatest) {
      if (!node) return [];
      const impact = await get("/impact", { target: node.target, depth });
      const reached = [...impact.same_file, ...impact.dependents].sort((a, b) => b.depth - a.depth);
      const marks = reached.flatMap((each) =>
        level.affects(each, impact).map((id) => [id, each.depth > 1 ? "indirect" : "direct"]),
      );
      if (isLatest()) light(new Map(marks));
      return impactPanel(impact, depth, () => (note({ depth: depth + USUAL_DEPTH }), describe(true)));
    }
    if (!quietly) refill(reach);
    return show(reach, load, { quietly });
  }

  async function refresh(quietly = true) {
    await show(canvas, load, { quietly });
    if (!level || !canvas.isConnected) return;
    graph?.settle();
    if (!quietly) (graph?.centre(), graph?.reveal(chosen()));
    await Promise.all([describe(quietly), search.run()]);
  }

  const zoom = (key) => [key, () => graph?.keys[key]()];
  function goUp() {
    if (place.file) go({ file: null, node: place.concept && place.file, all: null });
    else if (place.concept) go({ concept: null, node: place.concept, all: null });
    else if (level) choose(null);
  }
  const aside = h(
    "aside.scrolls",
    { "data-key": `panel ${place.node}` },
    search.content,
    h(".impact", about, reach),
  );
  return {
    content: h(".map", canvas, aside),
    ready: refresh(false),
    refresh,
    keys: { Escape: goUp, ...Object.fromEntries([..."+=-f"].map(zoom)) },
  };
}

function* plans(level, { width, height }) {
  const ranked = byImportance(level);
  measure(ranked);
  const first = Math.max(FEWEST_FIRST, Math.min(MOST_FIRST, (width * height) / PIXELS_A_NODE));
  const counts = place.all
    ? [MOST_NODES]
    : [1, 0.88, 0.76, 0.64].map((share) => Math.max(FEWEST_FIRST, share * first));
  for (const count of new Set(counts.map((each) => Math.min(ranked.length, Math.round(each))))) {
    const nodes = ranked.filter(({ id }, at) => at < count || id === place.node);
    for (const [share, edgesANode] of place.all ? DENSITIES.slice(2) : DENSITIES) {
      const links = linked(nodes, level.edges);
      yield { nodes, links, ...inLayers(nodes, links, share * width, edgesANode) };
    }
  }
}

/** The largest and most linked first. Those with signals come before all, so that no warning is hidden. */
function byImportance({ nodes, edges }) {
  const sums = new Map();
  for (const { source, target, weight } of edges)
    for (const id of [source, target]) sums.set(id, (sums.get(id) ?? 0) + weight);
  for (const node of nodes) {
    const kinds = Object.keys(node.activity.signals);
    node.signal = URGENCY.find((kind) => kinds.includes(kind)) ?? kinds[0];
    node.title = [node.about, ...kinds.map(said)].filter(Boolean).join(", ");
  }
  const worth = ({ id, size }) => Math.sqrt(size + 1) * (1 + (sums.get(id) ?? 0));
  return [...nodes].sort((a, b) => Boolean(b.signal) - Boolean(a.signal) || worth(b) - worth(a));
}

/** Colours the nodes, and gives the legend's entries for that. */
function paint(nodes) {
  const swatch = (colour) => h("i", { "data-colour": colour });
  if (place.colour === "change" && !place.file) {
    const latest = Math.max(0, ...nodes.map(({ activity }) => Date.parse(activity.changed) || 0));
    for (const node of nodes)
      node.colour = `heat${AGES.filter((days) => latest - Date.parse(node.activity.changed) <= days * DAY).length}`;
    return h(
      "span",
      t("Changed long ago"),
      [0, 1, 2, 3, 4].map((heat) => swatch(`heat${heat}`)),
      t("lately"),
    );
  }
  const count = (group) => nodes.filter((node) => node.group === group).length;
  const every = [...new Set(nodes.map(({ group }) => group))].filter(Boolean);
  const groups = every.sort((a, b) => count(b) - count(a)).slice(0, COLOURS);
  for (const node of nodes) node.colour = groups.indexOf(node.group);
  return [
    groups.map((group, at) => h("span", swatch(at), group)),
    nodes.some(({ colour }) => colour < 0) && h("span", swatch(-1), t("other")),
  ];
}

const colouring = (onchange) =>
  choice(
    t("Colour"),
    [
      ["", t("Colour by folder")],
      ["change", t("Colour by last change")],
    ],
    place.colour ?? "",
    { "data-key": "colour", onchange },
  );

function counted({ nodes, total = nodes.length }, drawn) {
  if (drawn === total && !place.all) return null;
  return [
    h("small", t("{0} of {1} drawn", drawn, total)),
    button(place.all ? t("Fewer") : t("More"), () => go({ all: place.all ? null : 1 }), "all"),
  ];
}

const nothingToDraw = ({ whole }) =>
  whole
    ? empty(t("This file has no symbols."))
    : empty(
        t("Nothing to draw yet"),
        t("Concepts are made from the folders of source files. You can also make one:"),
        "lodemap correction add create Billing src/billing",
      );

const trail = ({ name }) =>
  h(
    "nav.trail",
    { "aria-label": t("Map") },
    h("a", { href: link("map") }, t("Concepts")),
    place.concept && h("a", { href: link("map", { concept: place.concept }) }, name ?? place.concept),
    place.file && h("span", place.file),
  );

const legend = (swatches, nodes) =>
  h(
    ".legend",
    swatches,
    nodes.some(({ signal }) => signal) && h("span", h("i.dot"), t("signal")),
    h("span", h("i.direct"), t("depends on the chosen one"), h("i.indirect"), t("indirectly")),
  );

const advice = () => [
  h("h2", t("How to read it")),
  h(
    "p",
    t("An arrow points at what is used, so the foundations lie at the bottom. A larger box holds more code."),
  ),
  h(
    "p",
    t(
      "Only the strongest arrows are drawn. Click a box for all of its own, and for what a change to it reaches.",
    ),
  ),
  h("p.faint", t("Double-click to open it. Drag to move, and zoom with + and -, or Ctrl and the wheel.")),
];

const heading = (node, level) => [
  h(
    ".row",
    h("h2.grow", node.label),
    button(t("Open"), () => level.open(node), `open ${node.id}`, "plain"),
  ),
  h("p.faint", node.about ?? node.caption),
  node.summary && h("p", node.summary),
  node.activity.changed && h("p.faint", t("Last changed {0}", when(node.activity.changed))),
];
