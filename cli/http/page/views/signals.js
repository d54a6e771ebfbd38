// The signals in force, and leaving, confirming and removing them.

import { get, mayWrite, sender } from "../api.js";
import { formDialog, labelled } from "../dialogs.js";
import { button, choice, complain, empty, field, h, live } from "../dom.js";
import { note, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { said, t, when } from "../words.js";

const MOST_SHOWN = 300;

export const messageField = (message) =>
  labelled(
    t("What must the next person know?"),
    h("textarea", { name: "message", rows: 4, required: true }, message),
  );

export function signals() {
  const [body, send] = [h("div"), sender()];
  let types = ["DANGER", "TODO", "SAFE", "INSIGHT"];
  const done = () => view.refresh();

  async function load() {
    const answer = await get("/signals");
    const wanted = (place.q ?? "").toLowerCase();
    const found = answer.signals.filter((each) =>
      [each.type, said(each.type), each.path, each.message, each.author, each.editor]
        .join(" ")
        .toLowerCase()
        .includes(wanted),
    );
    types = Object.keys(answer.types);
    if (!answer.signals.length) {
      return empty(
        t("No signals yet"),
        t("A signal warns whoever next edits a file, person or agent."),
        'lodemap secrete src/pay.py "Amounts are in cents" --type DANGER',
      );
    }
    const more = found.length > MOST_SHOWN && h("p.faint", t("and {0} more", found.length - MOST_SHOWN));
    return found.length ? [found.slice(0, MOST_SHOWN).map(card), more] : empty(t("Nothing matches"));
  }

  function reword({ id, message }) {
    let seen = message;
    async function save(fields) {
      const now = (await get("/signals")).signals.find((each) => each.id === id)?.message ?? seen;
      if (now !== seen) {
        seen = now;
        throw new Error(t("Someone reworded it meanwhile. Save again to replace their words:\n{0}", now));
      }
      return send("PATCH", `/signals/${id}`, fields);
    }
    formDialog(t("New wording"), { draft: `signal ${id}`, fields: messageField(message), save, done });
  }

  function card(signal) {
    const {
      id,
      type,
      message,
      path,
      line,
      end,
      symbol,
      scope,
      author,
      editor,
      created,
      strength,
      stale,
      orphaned,
    } = signal;
    const confirm = () => send("POST", `/signals/${id}/confirm`).catch(complain).then(done);
    const remove = () =>
      formDialog(t("Remove this signal?"), {
        fields: h("p.words", message),
        action: t("Remove"),
        save: () => send("DELETE", `/signals/${id}`),
        done,
      });
    const facts = [
      author,
      when(created),
      editor && t("reworded by {0}", editor),
      t("Strength {0}%", Math.round(strength * 100)),
    ];
    return h(
      "article.card.signal",
      { "data-kind": type },
      h(
        ".row",
        badge(type),
        scope === "folder" || scope === "glob" ? h("code", path) : fileLink(path, line, end),
        symbol && h("code.faint", symbol),
        stale && badge("stale"),
        orphaned && badge("orphaned"),
      ),
      h("p.words", message),
      h(
        ".row",
        h("span.faint.grow", facts.filter(Boolean).join(" · ")),
        mayWrite() && [
          stale && !orphaned && button(t("It still holds"), confirm, `confirm ${id}`),
          button(t("Edit"), () => reword(signal), `edit ${id}`),
          button(t("Remove"), remove, `remove ${id}`),
        ],
      ),
    );
  }

  const leave = () =>
    formDialog(t("Leave a signal"), {
      draft: "signal",
      fields: [
        labelled(
          t("Path, path:line or symbol"),
          h("input", { name: "target", required: true, autocomplete: "off" }),
        ),
        labelled(
          t("Kind"),
          choice(
            t("Kind"),
            types.map((type) => [type, said(type)]),
            "DANGER",
            { name: "type" },
          ),
        ),
        messageField(),
      ],
      save: (fields) => send("POST", "/signals", fields),
      done,
    });

  const filter = field("q", t("Filter"), {
    type: "search",
    value: place.q,
    oninput: (event) => (note({ q: event.target.value }), done()),
  });
  const top = h(".row", filter, mayWrite() && button(t("Leave a signal"), leave, "leave", "plain"));
  const view = live(body, load, h(".page", top, body));
  return view;
}
