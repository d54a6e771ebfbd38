// The log: the chain's state, each projection's lag, and the events.

import { call, get, runsServer } from "../api.js";
import { empty, field, form, h, show } from "../dom.js";
import { go, link, place } from "../place.js";
import { timeline } from "../timeline.js";
import { t } from "../words.js";

const PAGE = 100;

export function log() {
  const [events, state, verdict] = [h("div"), h("div"), h("div", { role: "status" })];
  const refresh = (quietly = true) =>
    Promise.all([show(events, listed, { quietly }), show(state, status, { quietly })]);
  const filters = [
    ["type", t("Type, such as signal")],
    ["actor", t("Actor")],
    ["target", t("Path")],
  ];
  const filter = form(
    (fields) => go({ ...fields, until: null }),
    filters.map(([name, label]) => field(name, label, { value: place[name], "data-key": name })),
    h("button", t("Filter")),
  );
  const check =
    runsServer() && h("button", { onclick: () => show(verdict, verified) }, t("Verify the chain"));
  return {
    content: h(".page", h(".columns", h("div", filter, events), h("aside", state, check, verdict))),
    ready: refresh(false),
    refresh,
  };
}

async function listed() {
  const { type, actor, target, until } = place;
  const { events, more } = await get("/events", { type, actor, target, until, limit: PAGE });
  if (!events.length) return empty(t("Nothing matches"));
  const older =
    more && h("button.quiet", { onclick: () => go({ until: events[0].position - 1 }) }, t("Older"));
  const moment = ({ position }) =>
    h(
      "a.position",
      {
        href: link("log", { at: position }),
        title: t("See the page as of this event"),
        "data-key": position,
      },
      String(position),
    );
  return [h(".card", timeline([...events].reverse(), moment)), older];
}

async function status() {
  const { chain, projections, files } = await get("/status", { as_of: null });
  const lag = ({ built, lag, set_aside }) =>
    !built
      ? t("built when needed")
      : set_aside
        ? t("{0} set aside", set_aside)
        : lag
          ? t("{0} behind", lag)
          : t("up to date");
  return [
    h(
      "section",
      h("h2.label", t("Projections")),
      h(
        "table",
        projections.map((each) => h("tr", h("td", each.name), h("td.faint", lag(each)))),
      ),
      h("p.faint", t("A projection catches up when it is next asked.")),
    ),
    h(
      "section",
      h("h2.label", t("Chain")),
      h("p", t("Events: {0} · Files: {1}", chain.position, files)),
      h("p", h("code.faint", `${chain.position}:${chain.hash}`)),
    ),
  ];
}

async function verified() {
  const { ok, events, payloads, problems } = await call("GET", "/log/verify");
  if (ok) return h("p.sound", t("Intact: {0} events and {1} payloads.", events, payloads));
  return [problems.map(({ message }) => h("p.failure", message)), h("pre", "lodemap log recover")];
}
