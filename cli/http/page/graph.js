// Draws labelled nodes and their edges with D3's force layout, for a pointer and a keyboard alike.

const HEIGHT = 26;
const GAP = 12;
const LONGEST_LABEL = 30;
const EDGES_A_NODE = 2;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Nodes are {id, label, title, heat from 0 to 4, signal}; edges are {source, target, weight}, by id.
 * Only each node's strongest edges show until it is chosen, which keeps a large project readable.
 */
export function drawGraph(label, nodes, edges, { choose, open }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const links = edges
    .map((edge) => ({ ...edge, source: byId.get(edge.source), target: byId.get(edge.target) }))
    .filter(({ source, target }) => source && target && source !== target);
  const backbone = strongest(links);
  lay(nodes, [...backbone]);

  const element = document.createElementNS(d3.ns.prefix.svg, "svg");
  const svg = d3
    .select(element)
    .attr({ class: "graph", role: "group", "aria-label": label, viewBox: bounds(nodes) });
  const canvas = svg.append("g");
  const zoom = d3.behavior
    .zoom()
    .scaleExtent([0.5, 8])
    .on("zoom", () => canvas.attr("transform", `translate(${zoom.translate()})scale(${zoom.scale()})`));
  svg.call(zoom).on("dblclick.zoom", null);
  const lines = canvas
    .selectAll("line")
    .data(links)
    .enter()
    .append("line")
    .classed("strong", (link) => backbone.has(link));
  lines.attr({ x1: (l) => l.source.x, y1: (l) => l.source.y, x2: (l) => l.target.x, y2: (l) => l.target.y });
  const pills = canvas
    .selectAll("g")
    .data(nodes)
    .enter()
    .append("g")
    .attr({
      class: "node",
      role: "button",
      tabindex: (_, at) => (at ? -1 : 0),
      transform: (node) => `translate(${node.x},${node.y})`,
      "aria-label": (node) => node.title,
      "data-id": (node) => node.id,
      "data-heat": (node) => node.heat,
      "data-kind": (node) => node.signal,
    });
  pills
    .append("rect")
    .attr({
      x: (node) => -node.width / 2,
      y: -HEIGHT / 2,
      width: (node) => node.width,
      height: HEIGHT,
      rx: HEIGHT / 2,
    });
  pills
    .append("text")
    .attr("dy", "0.35em")
    .text((node) => node.shown);
  pills.append("title").text((node) => node.title);

  function focus(node) {
    pills
      .attr("tabindex", (each) => (each === node ? 0 : -1))
      .filter((each) => each === node)
      .node()
      ?.focus();
  }
  pills.on("click", (node) => d3.event.defaultPrevented || choose(node)).on("dblclick", open);
  pills.on("keydown", (node) => {
    const { key } = d3.event;
    const action =
      key in ARROWS
        ? () => focus(nearest(node, nodes, ARROWS[key]) ?? node)
        : { " ": choose, Enter: open }[key];
    if (action) (d3.event.preventDefault(), action(node));
  });

  /** Lights a node, its edges, and the nodes with the ids in `affected`. */
  function light(id, affected = new Set()) {
    const touches = (link) => link.source.id === id || link.target.id === id;
    const near = new Set(links.filter(touches).flatMap((link) => [link.source, link.target]));
    svg.classed("lit", byId.has(id));
    lines.classed({ inward: (link) => link.target.id === id, outward: (link) => link.source.id === id });
    pills.classed({
      chosen: (node) => node.id === id,
      near: (node) => near.has(node),
      affected: (node) => node.id !== id && affected.has(node.id),
    });
  }
  return { element, light, focus: (id) => focus(byId.get(id) ?? nodes[0]) };
}

function strongest(links) {
  const counts = new Map();
  const isAmongFirst = ({ source }) =>
    counts.set(source, (counts.get(source) ?? 0) + 1).get(source) <= EDGES_A_NODE;
  return new Set([...links].sort((a, b) => b.weight - a.weight).filter(isAmongFirst));
}

/** From a fixed start and in a fixed number of steps, so that a project looks the same each time. */
function lay(nodes, links) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
    font: `13px ${getComputedStyle(document.body).fontFamily}`,
  });
  nodes.forEach((node, at) => {
    node.shown = node.label.length > LONGEST_LABEL ? `…${node.label.slice(1 - LONGEST_LABEL)}` : node.label;
    node.width = ruler.measureText(node.shown).width + 24;
    [node.x, node.y] = [Math.cos, Math.sin].map((turn) => 40 * Math.sqrt(at + 1) * turn(at * 2.4));
  });
  const force = d3.layout
    .force()
    .nodes(nodes)
    .links(links)
    .size([0, 0])
    .charge(-520)
    .gravity(0.22)
    .linkDistance(90)
    .linkStrength(0.25)
    .start();
  for (let step = 0; step < 200; step++) force.tick();
  force.stop();
  for (const node of nodes) node.x *= 1.3;
  for (let step = 0; step < 300 && pushApart(nodes); step++);
}

/** Moves overlapping labels off each other, and says whether there were any. */
function pushApart(nodes) {
  let moved = false;
  for (const [at, a] of nodes.entries()) {
    for (const b of nodes.slice(at + 1)) {
      const overlap = {
        x: (a.width + b.width) / 2 + GAP - Math.abs(a.x - b.x),
        y: HEIGHT + GAP - Math.abs(a.y - b.y),
      };
      if (overlap.x < 1 || overlap.y < 1) continue;
      const axis = overlap.x < overlap.y ? "x" : "y";
      const shift = (overlap[axis] / 2) * (a[axis] < b[axis] ? -1 : 1);
      a[axis] += shift;
      b[axis] -= shift;
      moved = true;
    }
  }
  return moved;
}

function bounds(nodes) {
  const [left, right] = d3.extent(nodes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]));
  const [top, bottom] = d3.extent(nodes, ({ y }) => y);
  const [width, height] = [Math.max(right - left + 40, 760), Math.max(bottom - top + 70, 520)];
  return [(left + right - width) / 2, (top + bottom - height) / 2, width, height].join(" ");
}

function nearest(from, nodes, [right, down]) {
  const ahead = ({ x, y }) => (x - from.x) * right + (y - from.y) * down;
  const cost = (node) => ahead(node) + 2 * Math.abs((node.x - from.x) * down + (node.y - from.y) * right);
  return nodes.filter((node) => ahead(node) > 0).sort((a, b) => cost(a) - cost(b))[0];
}
