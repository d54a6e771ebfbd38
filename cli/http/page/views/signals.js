// The signals in force, and leaving, confirming and removing them.

import { get, mayWrite, send } from "../api.js";
import { askFor, choice, complain, dialog, empty, field, form, h, show } from "../dom.js";
import { note, place } from "../place.js";
import { badge, fileLink } from "../source.js";
import { said, t, when } from "../words.js";

const MOST_SHOWN = 300;

export function signals() {
  const body = h("div");
  let types = [];
  const refresh = (quietly = true) => show(body, load, { quietly });
  const change = (...request) => send(...request).then(refresh, complain);

  async function load() {
    const answer = await get("/signals");
    const wanted = (place.q ?? "").toLowerCase();
    const found = answer.signals.filter((each) =>
      [each.type, said(each.type), each.path, each.message, each.author]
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

  function card({ id, type, message, path, line, end, symbol, author, created, strength, stale, orphaned }) {
    const action = (text, onclick) => h("button.quiet", { onclick, "data-key": `${id} ${text}` }, text);
    const reword = async () => {
      const wording = await askFor(t("New wording"), message);
      if (wording) change("PATCH", `/signals/${id}`, { message: wording });
    };
    return h(
      "article.card.signal",
      { "data-kind": type },
      h(
        ".row",
        badge(type),
        fileLink(path, line, end),
        symbol && h("code.faint", symbol),
        stale && badge("stale"),
        orphaned && badge("orphaned"),
      ),
      h("p.words", message),
      h(
        ".row",
        h(
          "span.faint.grow",
          [author, when(created), t("Strength {0}%", Math.round(strength * 100))].join(" · "),
        ),
        mayWrite() && [
          stale && action(t("It still holds"), () => change("POST", `/signals/${id}/confirm`)),
          action(t("Edit"), reword),
          action(t("Remove"), () => confirm(t("Remove this signal?")) && change("DELETE", `/signals/${id}`)),
        ],
      ),
    );
  }

  function leave() {
    const trouble = h("p.failure", { role: "alert" });
    const save = (fields) =>
      send("POST", "/signals", fields).then(
        () => (element.close(), refresh()),
        (error) => (trouble.textContent = `${error.message} ${error.hint}`),
      );
    const inputs = [
      field("target", t("Path, path:line or symbol"), { required: true, autofocus: true }),
      choice(
        t("Kind"),
        types.map((type) => [type, said(type)]),
        "DANGER",
        { name: "type" },
      ),
      field("message", t("What must the next person know?"), { required: true, class: "whole" }),
    ];
    const element = dialog(t("Leave a signal"), form(save, inputs, h("button", t("Save"))), trouble);
  }

  refresh(false);
  const filter = field("q", t("Filter"), {
    type: "search",
    value: place.q,
    oninput: (event) => (note({ q: event.target.value }), refresh()),
  });
  return {
    content: h(
      ".page",
      h(".row", filter, mayWrite() && h("button", { onclick: leave }, t("Leave a signal"))),
      body,
    ),
    refresh,
  };
}
