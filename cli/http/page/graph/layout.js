// Measures nodes, and has Graphviz place them and route their edges. No user's text goes into its input.

import { t } from "../words.js";

export const CAPTION_SIZE = 12;
const LABEL_SIZES = [13, 21];
const LONGEST_LABEL = 28;
const POINTS = 72;
const MARGIN = 14;
const ENOUGH_PLANS = 8;
/** Between layers. */
const GAPS = [30, 70];
/** A picture is never fitted so small that any text is under 11 px. It scrolls instead. */
export const LEAST_SCALE = 11 / CAPTION_SIZE;

let worker;

function graphviz(dot) {
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    const { port1, port2 } = new MessageChannel();
    const fail = (hint) => {
      worker = null;
      reject(Object.assign(new Error(t("The graph could not be laid out.")), { hint, status: 0 }));
    };
    port1.onmessage = ({ data }) => (data.laid ? resolve(data.laid) : fail(data.trouble));
    worker.addEventListener("error", ({ message }) => fail(message), { once: true });
    worker.postMessage(dot, [port2]);
  });
}

/** Gives each node its `shown` label, `font`, `width` and `height`. A larger `size` makes a larger node. */
export function measure(nodes) {
  const ruler = document.createElement("canvas").getContext("2d");
  const family = getComputedStyle(document.body).fontFamily;
  const width = (text, font) => ((ruler.font = `${font}px ${family}`), ruler.measureText(text).width);
  const largest = Math.max(1, ...nodes.map(({ size = 0 }) => size));
  const [least, most] = LABEL_SIZES;
  for (const node of nodes) {
    const [share, letters] = [Math.sqrt((node.size ?? 0) / largest), [...node.label]];
    node.shown =
      letters.length > LONGEST_LABEL ? `…${letters.slice(1 - LONGEST_LABEL).join("")}` : node.label;
    node.font = Math.round(least + (most - least) * share);
    const text = Math.max(width(node.shown, `600 ${node.font}`), width(node.caption, CAPTION_SIZE));
    node.width = Math.ceil(text + 20 + 26 * share);
    node.height = Math.ceil(node.font + CAPTION_SIZE + 13 + 10 * share);
  }
}

/**
 * Lays out the best of some plans, and gives it with its `size`: one that fits the room, with short arrows and many nodes.
 * A plan has `nodes` and `edges`, and may have `rows`. Its nodes get an `x` and a `y`, and its edges a `path`.
 */
export async function layToFit(plans, room) {
  let [best, tried] = [null, 0];
  for (const plan of plans) {
    const size = await lay(plan, room.width, GAPS[0]);
    const excess = (side) => Math.max(0, (LEAST_SCALE * size[side]) / room[side] - 1);
    // Scrolling down is the lesser evil.
    const overflow = 10 * excess("width") + excess("height");
    const tangle = size.arrowLength / plan.nodes.length;
    if (!best || (overflow - best.overflow || tangle - best.tangle) < 0)
      best = { plan, size, overflow, tangle };
    if (++tried >= ENOUGH_PLANS && !best.overflow) break;
  }
  const { plan, size } = best;
  const scale = Math.max(LEAST_SCALE, Math.min(1, room.width / size.width));
  const spare = (room.height / scale - size.height) / size.layers;
  return { ...plan, size: await lay(plan, room.width, Math.min(GAPS[1], GAPS[0] + Math.max(0, spare))) };
}

async function lay({ nodes, edges, rows = [] }, room, gap) {
  const name = new Map(nodes.map((node, at) => [node, `n${at}`]));
  const laid = await graphviz(`digraph {
    graph [nodesep=0.19, ranksep=${gap / POINTS}, ratio=compress, size="${(room - 2 * MARGIN) / POINTS},1000", mclimit=4];
    node [shape=box, fixedsize=true, label="", width=0, height=0]; edge [arrowsize=0.7];
    ${nodes.map((node) => `${name.get(node)} [width=${node.width / POINTS}, height=${node.height / POINTS}]`).join(";")}
    ${rows.map((row, at) => `{rank=same; r${at}; ${row.map((node) => name.get(node)).join(";")}}`).join("")}
    ${rows
      .slice(1)
      .map((_, at) => `r${at} -> r${at + 1} [style=invis, weight=0]`)
      .join(";")}
    ${edges.map(({ source, target, span = 1 }, at) => `${name.get(source)} -> ${name.get(target)} [id=${at}, minlen=${span}]`).join(";")}
  }`);
  const point = (text) => text.split(",").slice(-2).map(Number);
  const places = new Map(laid.objects.filter(({ pos }) => pos).map(({ name, pos }) => [name, point(pos)]));
  const routes = (laid.edges ?? [])
    .filter(({ id }) => id)
    .map(({ id, pos }) => [edges[id], pos.split(" ").map(point)]);
  const corners = nodes.flatMap((node) => {
    const [x, y] = places.get(name.get(node));
    return [-0.5, 0.5].map((side) => [x + side * node.width, y + side * node.height]);
  });
  const [xs, ys] = [0, 1].map((axis) =>
    [...corners, ...routes.flatMap(([, points]) => points)].map((at) => at[axis]),
  );
  const [left, top] = [Math.min(...xs) - MARGIN, Math.max(...ys) + MARGIN];
  const turned = ([x, y]) => [Math.round(x - left), Math.round(top - y)];
  for (const node of nodes) [node.x, node.y] = turned(places.get(name.get(node)));
  // Graphviz gives the arrow's tip first, and then a Bézier curve up to the arrow's base.
  for (const [edge, [tip, start, ...curve]] of routes)
    edge.path = `M${turned(start)}C${curve.map(turned).join(" ")}L${turned(tip)}`;
  const steps = routes.flatMap(([, [, ...points]]) =>
    points.slice(1).map(([x, y], at) => [x - points[at][0], y - points[at][1]]),
  );
  const arrowLength = steps.reduce((sum, step) => sum + Math.hypot(...step), 0) / (routes.length || 1);
  const layers = new Set(nodes.map(({ y }) => y)).size;
  return {
    width: Math.max(...xs) + MARGIN - left,
    height: top - Math.min(...ys) + MARGIN,
    layers,
    arrowLength,
  };
}

/** A path for an edge that had no part in the layout. */
export function directPath({ source, target }) {
  const down = Math.sign(target.y - source.y);
  const towards = (node, other) =>
    node.x + Math.max(-0.4, Math.min(0.4, (other.x - node.x) / 900)) * node.width;
  const [x1, y1] = [towards(source, target), source.y + ((down || 1) * source.height) / 2];
  const [x2, y2] = [towards(target, source), target.y - ((down || -1) * target.height) / 2];
  const bend = Math.max(26, Math.abs(y2 - y1) / 2);
  return `M${x1},${y1}C${x1},${y1 + (down || 1) * bend} ${x2},${y2 - (down || -1) * bend} ${x2},${y2}`;
}
