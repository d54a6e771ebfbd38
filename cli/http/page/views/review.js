// What waits for a person's word, decided from the keyboard. Every decision can be undone.

import { get, mayWrite, project, send } from "../api.js";
import { askFor, choice, complain, empty, h, refill, section, show, toast } from "../dom.js";
import { go, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { said, t } from "../words.js";

const KINDS = ["signal", "proposal", "concept", "relation", "file"];
const BATCH = 200;

/** By project, the decisions of this visit, each with the calls that take it back. */
const undoable = new Map();

export function review() {
  const body = h("div");
  const done = undoable.get(project().id) ?? undoable.set(project().id, []).get(project().id);
  let [items, total, at, queue] = [[], 0, 0, Promise.resolve()];

  async function load(wanted) {
    ({ items, total } = await get("/review", { kind: place.kind || KINDS, limit: BATCH }));
    const found = items.findIndex(({ id }) => id === wanted);
    at = found < 0 ? Math.min(at, items.length - 1) : found;
    return drawn();
  }
  function draw(content = drawn()) {
    refill(body, content);
    body.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }
  /** Keys that are pressed quickly act in turn, each on the item that the one before left chosen. */
  const inTurn = (action) => () => (queue = queue.then(action).catch(complain));
  const move = (by) => inTurn(() => ((at = Math.max(0, Math.min(items.length - 1, at + by))), draw()));
  const deciding = (action) =>
    inTurn(async () => {
      if (!mayWrite() || !items[at]) return;
      const [item, inverse] = [items[at], []];
      try {
        const told = await action(item, inverse);
        if (told) toast(`${told}: ${item.title} `, h("button", { onclick: undo }, t("Undo")));
      } finally {
        if (inverse.length) (done.push({ item, inverse }), draw(await load(item.id)));
      }
    });
  const undo = inTurn(async () => {
    if (!mayWrite() || !done.length) return;
    const { item, inverse } = done.at(-1);
    while (inverse.length) (await send(...inverse.at(-1)), inverse.pop());
    done.pop();
    toast(`${t("Undone")}: ${item.title}`);
    draw(await load(item.id));
  });
  const actions = {
    a: [t("Accept"), deciding((item, inverse) => judge("accept", item, inverse).then(() => t("Accepted")))],
    r: [t("Reject"), deciding((item, inverse) => judge("reject", item, inverse).then(() => t("Rejected")))],
    n: [t("Rename"), deciding(rename)],
    m: [t("Merge"), deciding(merge)],
    u: [t("Undo"), undo],
  };
  const button = (key, possible = true) =>
    h(
      key === "a" ? "button" : "button.quiet",
      { onclick: actions[key][1], disabled: !mayWrite() || !possible, "data-key": key },
      actions[key][0],
      " ",
      h("kbd", key),
    );

  function drawn() {
    const item = items[at];
    if (!item)
      return [
        empty(t("Nothing to review"), t("New concepts, uncertain links and proposed signals wait here.")),
        done.length > 0 && button("u"),
      ];
    const row = (each, number) =>
      h(
        "li",
        {
          role: "option",
          id: `item-${each.id}`,
          "aria-selected": String(number === at),
          onclick: () => ((at = number), draw()),
        },
        badge(each.kind),
        h("span", said(each.title)),
      );
    const list = h(
      "ul.list",
      {
        role: "listbox",
        tabindex: 0,
        "aria-label": t("Review"),
        "aria-activedescendant": `item-${item.id}`,
        "data-key": "list",
      },
      items.map(row),
    );
    const evidence = h(
      "article.card",
      h("h2", said(item.title)),
      h(
        "p.faint",
        t("{0} of {1}", at + 1, total),
        " · ",
        t("Confidence {0}%", Math.round(item.confidence * 100)),
      ),
      h(
        ".row",
        button("a"),
        button("r"),
        button("n"),
        button("m", item.kind !== "signal"),
        button("u", done.length > 0),
      ),
      section(
        t("Evidence"),
        item.evidence.map((line) => h("p", said(line))),
      ),
      section(
        t("Files"),
        item.files.map((path) => h("p", fileLink(path))),
      ),
    );
    return h(".split", list, evidence);
  }

  queue = show(body, load);
  const kinds = [["", t("Every kind")], ...KINDS.map((kind) => [kind, said(kind)])];
  const filter = choice(t("Kind"), kinds, place.kind ?? "", {
    "data-key": "kind",
    onchange: (event) => go({ kind: event.target.value }),
  });
  const keys = Object.fromEntries(Object.entries(actions).map(([key, [, action]]) => [key, action]));
  return {
    content: h(".page", h(".row", filter), body),
    keys: { ...keys, j: move(1), k: move(-1), ArrowDown: move(1), ArrowUp: move(-1) },
  };
}

const takingBack = ({ corrections }) => corrections.map(({ id }) => ["DELETE", `/corrections/${id}`]);

async function judge(verdict, item, inverse) {
  inverse.push(...takingBack(await send("POST", `/review/${verdict}`, { ids: [item.id] })));
  if (item.kind === "signal") inverse.push(["POST", `/signals/${item.id}/review`, { verdict: "proposed" }]);
}

/** A proposal becomes a concept before it can be corrected. */
async function correct(action, item, value, inverse) {
  if (item.kind === "proposal") await judge("accept", item, inverse);
  inverse.push(
    ...takingBack(await send("POST", "/corrections", { action, concept: item.concept, values: [value] })),
  );
}

async function rename(item, inverse) {
  if (item.kind === "signal") {
    const { message } = (await get("/proposed-signals")).signals.find(({ id }) => id === item.id);
    const wording = await askFor(t("New wording"), message);
    if (!wording) return null;
    await send("PATCH", `/signals/${item.id}`, { message: wording });
    inverse.push(["PATCH", `/signals/${item.id}`, { message }]);
  } else {
    const name = await askFor(t("New name for {0}", item.concept), item.concept);
    if (!name) return null;
    await correct("rename", item, name, inverse);
  }
  return t("Renamed");
}

async function merge(item, inverse) {
  if (item.kind === "signal") return null;
  const others = (await get("/concepts")).concepts
    .map(({ name }) => name)
    .filter((name) => name !== item.concept);
  const into = await askFor(t("Merge {0} into", item.concept), "", others);
  if (!into) return null;
  await correct("merge", item, into, inverse);
  return t("Merged");
}
