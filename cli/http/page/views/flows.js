// The way through an application: from the page, through a route and its code, to the table.

import { get, project } from "../api.js";
import { empty, field, folded, h, refill, section, show } from "../dom.js";
import { drawGraph, linked } from "../graph/drawing.js";
import { layToFit, measure } from "../graph/layout.js";
import { link, note, place } from "../place.js";
import { fileLink, openFile, placeLink } from "../source.js";
import { said, t } from "../words.js";

const MOST_ROUTES = 24;
const COLOURS = {
  view: 0,
  caller: 0,
  request: 0,
  route: 4,
  handler: 1,
  service: 1,
  mapper: 2,
  model: 2,
  query: 2,
  table: 3,
};

export function flows() {
  const [canvas, list, panel] = [h(".canvas"), h("div"), h("div")];
  let [groups, strays] = [[], []];
  let group, traced, graph, links, known;

  async function load() {
    const { routes, unmatched } = await get("/routes");
    [groups, strays] = [grouped(routes), unmatched];
    group = groups.find(({ id }) => id === place.routes) ?? (place.routes ? null : groups[0]);
    drawList();
    if (!group) {
      [graph, known] = [];
      if (groups.length) return empty(t("Nothing matches"));
      return empty(
        t("No routes were found"),
        t("In a web application, this follows each request from the page to the table."),
      );
    }
    const { flows } = await get("/flows", { route: group.routes.map(({ name }) => name) });
    if (JSON.stringify(flows) === known && canvas.querySelector(".pane")) return null;
    [traced, known] = [flows, JSON.stringify(flows)];
    const { nodes, edges } = merged(flows, group.prefix);
    measure(nodes);
    const room = {
      width: Math.max(320, canvas.clientWidth),
      height: Math.max(280, canvas.clientHeight - 100),
    };
    const { size, edges: laid } = await layToFit(
      [1, 2, 3, 4].map((rows) => staggered(nodes, edges, rows)),
      room,
    );
    links = laid;
    const open = ({ step }) => openFile(step.path, [step]);
    graph = drawGraph({
      key: `flows ${place.project} ${group.id}`,
      label: `${project().name} · ${group.title}`,
      nodes,
      links,
      size,
      choose,
      open,
    });
    graph.nodes = nodes;
    const swatch = (role, text) => h("span", h("i", { "data-colour": COLOURS[role] }), text);
    return [
      h(".tools", h("h2.trail", group.title), graph.controls),
      graph.pane,
      h(
        ".legend",
        [swatch("view", t("client")), swatch("route", said("route")), swatch("service", t("server"))],
        [swatch("query", t("data access")), swatch("table", said("table"))],
        h("span", t("A dashed arrow is inferred. Each route shows its likeliest way.")),
      ),
    ];
  }

  function drawList() {
    const words = (place.q ?? "").toLowerCase().split(/\s+/);
    const fits = ({ id, routes }) =>
      routes.some(({ name }) => words.every((word) => `${id} ${name}`.toLowerCase().includes(word)));
    const row = ({ id, title, routes }) =>
      h(
        "li",
        h(
          "a",
          {
            href: link("flows", { routes: id, q: place.q }),
            "aria-current": id === group?.id && "true",
            "data-key": id,
          },
          h("span.count", String(routes.length)),
          h("code", title),
        ),
      );
    const found = groups.filter(fits);
    refill(
      list,
      found.length > 0 && h("ul.list.scrolls", { "data-key": "routes" }, found.map(row)),
      strays.length > 0 &&
        h(
          "details",
          { "data-key": "strays" },
          h("summary", t("Requests that fit no route: {0}", strays.length)),
          folded("more strays", strays, placeLink),
        ),
    );
  }

  function choose(node) {
    note({ node: node?.id });
    describe();
  }

  function describe() {
    const node = graph?.nodes.find(({ id }) => id === place.node);
    const through = node ? traced.filter(({ steps }) => steps.some((step) => idOf(step) === node.id)) : [];
    const pairs = new Set(
      through.flatMap(({ steps }) => steps.slice(1).map((step, at) => `${idOf(steps[at])}\0${idOf(step)}`)),
    );
    const lit = links?.filter(({ source, target }) => pairs.has(`${source.id}\0${target.id}`)) ?? [];
    graph?.light(
      node,
      lit.map((each) => ({ ...each, isOnward: true })),
    );
    refill(panel, node ? through.map(stepsOf) : graph && summary(traced));
  }

  async function refresh(quietly = true) {
    await show(canvas, load, { quietly });
    quietly ? graph?.settle() : graph?.centre();
    describe();
  }

  const oninput = ({ target }) => (note({ q: target.value }), drawList());
  const filter = field("q", t("Find a route"), { type: "search", value: place.q, oninput });
  return {
    content: h(".map", canvas, h("aside.scrolls", { "data-key": "panel" }, filter, list, panel)),
    ready: refresh(false),
    refresh,
    keys: {
      Escape: () => choose(null),
      ...Object.fromEntries([..."+=-f"].map((key) => [key, () => graph?.keys[key]()])),
    },
  };
}

/** By the file that handles them, those with the most requests first. A long run is cut into several. */
function grouped(routes) {
  const inCode = routes.filter(({ is_description }) => !is_description);
  const byFile = Map.groupBy(
    inCode.length ? inCode : routes,
    ({ handler, path }) => handler.split("#")[0] || path,
  );
  const groups = [];
  for (const [path, own] of byFile) {
    for (let start = 0; start < own.length; start += MOST_ROUTES) {
      const some = own
        .slice(start, start + MOST_ROUTES)
        .map((each) => ({ ...each, name: `${each.method} ${each.url}` }));
      const parts = some[0].url.split("/");
      const differs = parts.findIndex((part, at) => some.some(({ url }) => url.split("/")[at] !== part));
      const prefix = parts.slice(0, differs < 0 ? undefined : differs).join("/");
      const requests = some.filter((each) => each.requests.length).length;
      groups.push({
        id: start ? `${path} ${start}` : path,
        title: prefix || path.split("/").pop(),
        prefix,
        routes: some,
        requests,
      });
    }
  }
  return groups.sort((a, b) => b.requests - a.requests);
}

const isNamed = ({ role }) => role === "route" || role === "table";
const idOf = (step) => (isNamed(step) ? `${step.role} ${step.symbol}` : `${step.role} ${step.path}`);

/** The steps in one file become one node, so that the routes' ways join. */
function merged(flows, prefix) {
  const [nodes, edges] = [new Map(), []];
  for (const { steps } of flows) {
    for (const [at, step] of steps.entries()) {
      const [id, { role, path, symbol }] = [idOf(step), step];
      const file = path
        .split("/")
        .slice(/\/(index|\+page|page|route)\.\w+$/.test(path) ? -2 : -1)
        .join("/");
      const [method, url] = symbol.split(/ (.*)/);
      const [label, caption] =
        role === "route"
          ? [url.slice(prefix.length) || "/", method]
          : [role === "table" ? symbol : file, said(role)];
      nodes.set(id, {
        id,
        label,
        caption,
        title: isNamed(step) ? symbol : path,
        colour: COLOURS[role],
        step,
      });
      if (at)
        edges.push({ source: idOf(steps[at - 1]), target: id, weight: 1, inferred: steps[at - 1].inferred });
    }
  }
  return { nodes: [...nodes.values()], edges };
}

/** A plan in which the routes take turns among some rows, and so do the views, so that many fit side by side. */
function staggered(nodes, edges, rows) {
  const turn = (node) => nodes.filter(({ step }) => step.role === node.step.role).indexOf(node);
  function span({ source, target }) {
    if (target.step.role === "route") return 1 + (turn(target) % rows);
    if (source.step.role === "route") return rows - (turn(source) % rows);
    return source.step.role === "view" && turn(source) > 2 ? 1 + (turn(source) % Math.min(rows, 3)) : 1;
  }
  return { nodes, edges: linked(nodes, edges).map((edge) => ({ ...edge, span: span(edge) })) };
}

function summary(flows) {
  const lacking = (role) => flows.filter(({ steps }) => steps.every((step) => step.role !== role)).length;
  return [
    h("p.faint", t("Click a box to follow the requests that pass through it.")),
    lacking("request") > 0 && h("p.gap", t("Routes to which no request was found: {0}", lacking("request"))),
    lacking("table") > 0 && h("p.gap", t("Routes from which no table was found: {0}", lacking("table"))),
  ];
}

function stepsOf({ route, steps }) {
  const has = (role) => steps.some((step) => step.role === role);
  const row = ({ role, path, start, end, symbol, inferred }) =>
    h(
      "li",
      { "data-colour": COLOURS[role] },
      h("small", said(role), inferred && ` · ${t("inferred")}`),
      fileLink(path, start, end, symbol || path),
    );
  return section(route, [
    !has("request") && h("p.notice", t("No request to it was found outside tests.")),
    h("ol.steps", steps.map(row)),
    !has("table") && h("p.notice", t("No way from it to a table was found.")),
  ]);
}
