// Decides what a dense graph shows: which edges, and in which layer each node lies. Users go above what they use.

/** A second edge is drawn if it has at least this share of the weight of the node's first. */
const LEAST_SHARE = 0.3;

/**
 * Gives the `rows` from the top, none wider than `room`, and the `edges` to draw, which all point down.
 * They are each node's strongest, less those that a longer way implies.
 */
export function inLayers(nodes, links, room, edgesANode) {
  const order = usersFirst(nodes, links);
  const place = new Map(order.map((node, at) => [node, at]));
  const down = links.filter(({ source, target }) => place.get(source) < place.get(target));
  const edges = strongest(
    order,
    down.sort((a, b) => b.weight - a.weight),
    edgesANode,
  );
  const linked = new Set(edges.flatMap(({ source, target }) => [source, target]));
  const [rows, level] = [[], new Map()];
  const used = (row = []) => row.reduce((sum, node) => sum + node.width + 20, 0);
  function put(node, at) {
    while (rows[at] && used(rows[at]) + node.width > room) at++;
    (rows[at] ??= []).push(node);
    level.set(node, at);
  }
  for (const node of order.filter((each) => linked.has(each)).reverse()) {
    const below = edges.filter(({ source }) => source === node).map(({ target }) => level.get(target));
    // What uses nothing here lies just low enough, and not at the very bottom.
    put(node, below.length ? Math.max(...below) + 1 : Math.max(0, rows.length - 2));
  }
  rows.reverse();
  const first = rows.length;
  for (const node of nodes.filter((each) => !linked.has(each))) put(node, first);
  return { rows, edges };
}

/** Eades, Lin and Smyth's order, in which little weight points backwards. Graphviz breaks cycles without weights. */
function usersFirst(nodes, links) {
  const [front, back, left] = [[], [], new Set(nodes)];
  while (left.size) {
    const sums = new Map([...left].map((node) => [node, { node, inward: 0, outward: 0 }]));
    links = links.filter(({ source, target }) => left.has(source) && left.has(target));
    for (const { source, target, weight } of links) {
      sums.get(source).outward += weight;
      sums.get(target).inward += weight;
    }
    const lead = ({ inward, outward }) => outward / (inward + outward);
    const sink = [...sums.values()].find(({ outward }) => !outward);
    const { node } =
      sink ?? [...sums.values()].reduce((best, each) => (lead(each) > lead(best) ? each : best));
    sink ? back.unshift(node) : front.push(node);
    left.delete(node);
  }
  return [...front, ...back];
}

function strongest(order, heaviestFirst, edgesANode) {
  const [kept, reach] = [[], new Map()];
  for (const node of [...order].reverse()) {
    const own = heaviestFirst.filter(({ source }) => source === node).slice(0, edgesANode);
    const strong = own.filter(({ weight }) => weight >= LEAST_SHARE * own[0].weight);
    kept.push(...strong.filter((edge) => !strong.some(({ target }) => reach.get(target).has(edge.target))));
    reach.set(node, new Set(strong.flatMap(({ target }) => [target, ...reach.get(target)])));
  }
  // What is used shows its chief user, if it matters to that user.
  const matters = (edge) =>
    edge.weight >= LEAST_SHARE * heaviestFirst.find(({ source }) => source === edge.source).weight;
  for (const edge of heaviestFirst)
    if (!kept.some(({ target }) => target === edge.target) && matters(edge)) kept.push(edge);
  // Only a node with no link at all stands alone.
  const isAlone = (node) => !kept.some(({ source, target }) => source === node || target === node);
  for (const edge of heaviestFirst) if (isAlone(edge.target)) kept.push(edge);
  return kept;
}
