// What waits for a person's word, decided from the keyboard. A decision is only ever about the item on the screen.

import { get, mayWrite } from "../api.js";
import { formDialog } from "../dialogs.js";
import { button, choice, complain, empty, field, fill, h, refill, section, show, toast } from "../dom.js";
import { go, link, note, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { said, t } from "../words.js";
import { decisions } from "./review_decisions.js";
import { messageField } from "./signals.js";

const KINDS = ["signal", "proposal", "concept", "relation", "file"];
const BATCH = 200;
/** After a letter that did nothing, those that follow within this time are taken for the rest of a word. */
const WORD_MILLISECONDS = 700;
const MOVES = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

export function review() {
  const [body, decided] = [h("div"), decisions()];
  let [items, total, messages, waitingRules, at, isBusy, deafUntil] = [[], 0, new Map(), 0, 0, false, 0];

  async function load(isLatest, wanted) {
    const [answer, { signals }, { rules }] = await Promise.all([
      get("/review", { kind: place.kind || KINDS, limit: BATCH }),
      get("/proposed-signals"),
      get("/rules"),
    ]);
    if (!isLatest()) return null;
    const shown = items[at]?.id;
    ({ items, total } = answer);
    messages = new Map(signals.map(({ id, message }) => [id, message]));
    waitingRules = rules.filter(({ status }) => status === "proposed").length;
    const found = items.findIndex(({ id }) => id === (wanted ?? shown ?? place.item));
    at = found < 0 ? Math.max(0, Math.min(at, items.length - 1)) : found;
    // Someone else decided it, so a key that is on its way was meant for another item.
    if (shown && found < 0 && !isBusy) deafUntil = performance.now() + WORD_MILLISECONDS;
    return drawn();
  }
  const reveal = () => body.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  function select(number) {
    at = Math.max(0, Math.min(items.length - 1, number));
    note({ item: items[at]?.id });
    refill(body, drawn());
    reveal();
  }

  /** `work` gives the item to show next, if not the following one. Nothing else is taken until it shows. */
  async function act(work) {
    isBusy = true;
    body.setAttribute("aria-busy", "true");
    const next = await work().catch(complain);
    if (body.isConnected) await show(body, (isLatest) => load(isLatest, next?.id), { quietly: true });
    isBusy = false;
    if (body.isConnected) select(at);
  }
  const tell = (what, item) =>
    body.isConnected &&
    toast(
      `${what}: ${said(item.title)} `,
      button(t("Undo"), () => attempt("u"), "undo", "plain"),
    );
  const judge = (verdict, what) => (item) =>
    act(async () => void (await decided.judge(verdict, item), tell(what, item)));
  const undo = () =>
    act(async () => {
      const item = await decided.undo();
      toast(`${t("Undone")}: ${said(item.title)}`);
      return item;
    });

  /** The dialog opens at once, so that what is typed next goes into it. */
  const ask = (title, what, item, options) =>
    formDialog(title, {
      draft: `${what} ${item.id}`,
      ...options,
      done: () => act(async () => void tell(what, item)),
    });
  function rename(item) {
    const before = messages.get(item.id);
    if (item.kind === "signal")
      return ask(t("New wording"), t("Reworded"), item, {
        fields: messageField(before),
        save: ({ message }) => decided.reword(item, before, message),
      });
    const title = t("New name for {0}", item.concept);
    return ask(title, t("Renamed"), item, {
      fields: field("name", title, { value: item.concept, required: true }),
      save: ({ name }) => decided.correct("rename", item, name),
    });
  }
  function merge(item) {
    const [title, others] = [t("Merge {0} into", item.concept), h("datalist", { id: "concepts" })];
    ask(title, t("Merged"), item, {
      fields: [field("name", title, { required: true, list: "concepts" }), others],
      save: ({ name }) => decided.correct("merge", item, name),
    });
    const option = ({ name }) => name !== item.concept && h("option", { value: name });
    get("/concepts").then(({ concepts }) => fill(others, concepts.map(option)), complain);
  }

  const isConcept = (item) => ["concept", "proposal"].includes(item?.kind);
  const actions = {
    a: [t("Accept"), judge("accept", t("Accepted")), Boolean],
    r: [t("Reject"), judge("reject", t("Rejected")), Boolean],
    n: [t("Rename"), rename, (item) => isConcept(item) || item?.kind === "signal"],
    m: [t("Merge"), merge, isConcept],
    u: [t("Undo"), undo, decided.canUndo],
  };
  const isPossible = (key) => mayWrite() && actions[key][2](items[at]);
  const attempt = (key) =>
    body.isConnected && !isBusy && isPossible(key) && (actions[key][1](items[at]), true);

  function onkey({ key, repeat }) {
    const isDeaf = performance.now() < deafUntil;
    if (key in MOVES && !isBusy && !(isDeaf && key.length === 1)) return (select(at + MOVES[key]), true);
    if (key in actions && !isDeaf && !repeat && attempt(key)) return true;
    const isLetter = /^\p{L}$/u.test(key) || key in MOVES || (isDeaf && key.length === 1);
    if (isLetter) deafUntil = performance.now() + WORD_MILLISECONDS;
    return isLetter;
  }

  const actionButton = (key) =>
    h(
      key === "a" ? "button" : "button.quiet",
      { onclick: () => attempt(key), disabled: !isPossible(key), "data-key": key },
      actions[key][0],
      " ",
      h("kbd", key),
    );

  function drawn() {
    const item = items[at];
    const rules =
      waitingRules > 0 &&
      h("p.card", h("a", { href: link("rules") }, t("Rules that wait for your word: {0}", waitingRules)));
    if (!item)
      return [
        rules,
        empty(t("Nothing to review"), t("New concepts, uncertain links and proposed signals wait here.")),
        decided.canUndo() && actionButton("u"),
      ];
    const row = (each, number) =>
      h(
        "li",
        {
          role: "option",
          id: `item-${each.id}`,
          "aria-selected": String(number === at),
          onclick: () => isBusy || select(number),
        },
        badge(each.kind),
        h("span", said(each.title)),
      );
    const list = h(
      "ul.list.scrolls",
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
      h(".row", Object.keys(actions).map(actionButton)),
      section(
        t("Evidence"),
        item.evidence.map((line) => h("p", said(line))),
      ),
      section(
        t("Files"),
        item.files.map((path) => h("p", fileLink(path))),
      ),
    );
    return [rules, h(".split", list, evidence)];
  }

  const kinds = [["", t("Every kind")], ...KINDS.map((kind) => [kind, said(kind)])];
  const filter = choice(t("Kind"), kinds, place.kind ?? "", {
    // The focus must not come back here, where a decision's letter would choose another kind.
    onchange: (event) => go({ kind: event.target.value, item: null }),
  });
  return {
    content: h(".page", h(".row", filter), body),
    ready: show(body, load).then(reveal),
    refresh: () => isBusy || show(body, load, { quietly: true }),
    onkey,
  };
}
