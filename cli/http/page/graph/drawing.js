// Draws nodes and arrows that have been laid out, for a pointer and a keyboard alike.

import { fill, svg } from "../dom.js";
import { CAPTION_SIZE, directPath } from "./layout.js";
import { viewport } from "./viewport.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Gives edges their nodes in place of ids, as one edge for each pair. */
export function linked(nodes, edges) {
  const [byId, pairs] = [new Map(nodes.map((node) => [node.id, node])), new Map()];
  for (const edge of edges) {
    const [source, target, key] = [
      byId.get(edge.source),
      byId.get(edge.target),
      `${edge.source}\0${edge.target}`,
    ];
    if (source && target && source !== target)
      pairs.set(key, { ...edge, source, target, weight: Math.max(edge.weight, pairs.get(key)?.weight ?? 0) });
  }
  return [...pairs.values()];
}

/**
 * Nodes are {id, label, caption, title, colour, signal}, with their places. Links that have no `path` are drawn
 * only while they are lit. `key` names the picture, so that its zoom and scrolling can be kept.
 */
export function drawGraph({ key, label, nodes, links, size, choose, open }) {
  const heaviest = Math.max(2, ...links.map(({ weight }) => weight));
  const arrow = (link, kind) =>
    svg(`path.edge.${kind}`, {
      d: link.path ?? directPath(link),
      "stroke-width": (1 + 2 * Math.sqrt((link.weight - 1) / heaviest)).toFixed(1),
      "stroke-dasharray": link.inferred && "5 4",
      "marker-end": `url(#head-${kind}${kind === "plain" ? link.source.colour : ""})`,
      "data-colour": link.source.colour,
      "data-source": link.source.id,
      "data-target": link.target.id,
    });
  const boxes = new Map(nodes.map((node) => [node, box(node)]));
  const colours = new Set(nodes.map(({ colour }) => colour));
  const litEdges = svg("g");
  const picture = svg(
    "svg.graph",
    { role: "group", "aria-label": label, viewBox: `0 0 ${size.width} ${size.height}` },
    svg(
      "defs",
      arrowhead("inward"),
      arrowhead("outward"),
      [...colours].map((colour) => arrowhead("plain", colour)),
    ),
    svg(
      "g",
      links.filter(({ path }) => path).map((link) => arrow(link, "plain")),
    ),
    litEdges,
    [...boxes.values()],
  );

  /** Tab stops at one node, and the arrow keys go on from there. */
  function stopAt(node) {
    for (const [each, element] of boxes) {
      element.setAttribute("tabindex", each === node ? 0 : -1);
      element.toggleAttribute("data-first", each === node);
    }
  }
  const reveal = (node) => boxes.get(node)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  for (const [node, element] of boxes) {
    element.addEventListener("focus", () => stopAt(node));
    element.addEventListener("click", (event) => event.detail > 1 || choose(node));
    element.addEventListener("dblclick", () => open(node));
    element.addEventListener("keydown", (event) => {
      const move = () => {
        const next = nearest(node, nodes, ARROWS[event.key]) ?? node;
        boxes.get(next).focus({ preventScroll: true });
        reveal(next);
      };
      const action = event.key in ARROWS ? move : { " ": choose, Enter: open }[event.key];
      if (action && !event.altKey && !event.metaKey) (event.preventDefault(), action(node));
    });
  }
  picture.addEventListener("click", ({ target }) => target.closest(".node") || choose(null));
  stopAt(nodes.find(({ signal }) => signal) ?? nodes[0]);

  /** Lights the chosen node and some links. `marks` gives a word for each other node that is to stand out. */
  function light(chosen, lit = [], marks = new Map()) {
    const near = new Set(lit.flatMap(({ source, target }) => [source, target]));
    picture.classList.toggle("lit", Boolean(chosen));
    fill(
      litEdges,
      lit.map((link) => arrow(link, link.target === chosen && !link.isOnward ? "inward" : "outward")),
    );
    for (const [node, element] of boxes) {
      element.dataset.mark =
        node === chosen ? "chosen" : (marks.get(node.id) ?? (near.has(node) ? "near" : ""));
      element.setAttribute("aria-pressed", node === chosen);
    }
    if (boxes.has(chosen)) stopAt(chosen);
  }
  return { ...viewport(key, label, picture, size), light, reveal };
}

const arrowhead = (kind, colour = "") =>
  svg(
    `marker.${kind}`,
    {
      id: `head-${kind}${colour}`,
      "data-colour": colour,
      refX: 8,
      refY: 4.5,
      markerWidth: 10,
      markerHeight: 9,
      markerUnits: "userSpaceOnUse",
      orient: "auto",
    },
    svg("path", { d: "M0,0L10,4.5L0,9L2,4.5Z" }),
  );

function box({ id, shown, caption, title, colour, signal, x, y, width, height, font }) {
  const top = -(font + CAPTION_SIZE + 2) / 2;
  return svg(
    "g.node",
    {
      role: "button",
      transform: `translate(${x},${y})`,
      "aria-label": `${shown} ${caption}${title ? `, ${title}` : ""}`,
      "data-id": id,
      "data-key": `node ${id}`,
      "data-colour": colour,
      "data-kind": signal,
    },
    title && svg("title", title),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 8 }),
    svg("text.name", { y: top + font * 0.82, "font-size": font }, shown),
    " ",
    svg("text.caption", { y: -top - 2, "font-size": CAPTION_SIZE }, caption),
    signal && svg("circle", { cx: width / 2 - 2, cy: 2 - height / 2, r: 6.5 }),
  );
}

function nearest(from, nodes, [right, down]) {
  const ahead = ({ x, y }) => (x - from.x) * right + (y - from.y) * down;
  const aside = ({ x, y }) => Math.abs((x - from.x) * down + (y - from.y) * right);
  // Sideways keeps to the layer, and up or down goes to the next one, so that every node can be reached.
  const cost = (node) => (right ? ahead(node) + 1000 * aside(node) : 1000 * ahead(node) + aside(node));
  return nodes.filter((node) => ahead(node) > 0).sort((a, b) => cost(a) - cost(b))[0];
}
