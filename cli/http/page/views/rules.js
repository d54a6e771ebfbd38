// The standing rules: accepting those that a prompt proposed, adding and removing.

import { get, mayWrite, sender } from "../api.js";
import { formDialog, labelled } from "../dialogs.js";
import { button, complain, empty, h, live, section, toast } from "../dom.js";
import { link } from "../place.js";
import { t, when } from "../words.js";

export function rules() {
  const [body, send] = [h("div"), sender()];
  const done = () => view.refresh();

  async function load() {
    const { rules } = await get("/rules");
    if (!rules.length)
      return empty(
        t("No rules yet"),
        t("Tell an agent “always”, “never” or “from now on”, and the rule waits here."),
      );
    const having = (status) => rules.filter((rule) => rule.status === status).map(card);
    return [
      section(t("Waiting for your word"), having("proposed"), "h2"),
      section(t("Accepted"), having("accepted"), "h2"),
    ];
  }

  function card({ id, text, said, paths, commands, status, task, via }) {
    const accept = () =>
      send("POST", "/review/accept", { ids: [id] })
        .then(() => toast(t("Accepted")), complain)
        .then(done);
    const remove = () =>
      formDialog(t("Remove this rule?"), {
        fields: h("p.words", text),
        action: t("Remove"),
        save: () => send("DELETE", `/rules/${id}`),
        done,
      });
    const scopes = [...paths, ...commands];
    return h(
      "article.card.signal",
      { "data-kind": status },
      h("p.words", text),
      h(
        ".row",
        h(
          "span.faint.grow",
          scopes.length ? scopes.map((scope) => [h("code", scope), " · "]) : `${t("Everywhere")} · `,
          [via, when(said)].filter(Boolean).join(" · "),
          task && [" · ", h("a", { href: link("tasks", { task }) }, t("Where it was said"))],
        ),
        mayWrite() && [
          status === "proposed" && button(t("Accept"), accept, `accept ${id}`, "plain"),
          button(t("Remove"), remove, `remove ${id}`),
        ],
      ),
    );
  }

  const add = () =>
    formDialog(t("Add a rule"), {
      draft: "rule",
      fields: [
        labelled(t("The rule"), h("textarea", { name: "text", rows: 3, required: true })),
        labelled(t("The file, folder or pattern that it is about, if any"), h("input", { name: "path" })),
      ],
      save: ({ text, path }) => send("POST", "/rules", { text, path: path.trim() ? [path.trim()] : [] }),
      done,
    });
  const top = h(
    ".row",
    h("p.faint.grow", t("Agents are told a rule when their work touches it. Only accepted ones are shared.")),
    mayWrite() && button(t("Add a rule"), add, "add", "plain"),
  );
  const view = live(body, load, h(".page", top, body));
  return view;
}
