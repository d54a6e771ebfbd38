// The slider that moves the page back in time. It shows on the log, and on every view while the page is in the past.

import { get } from "./api.js";
import { complain, fill, h, refill } from "./dom.js";
import { go, place } from "./place.js";
import { t, when } from "./words.js";

const PAUSE_MILLISECONDS = 300;

export async function drawSlider(bar) {
  bar.setAttribute("aria-label", t("Go back in time"));
  bar.hidden = !place.at && place.view !== "log";
  bar.classList.toggle("past", Boolean(place.at));
  if (bar.hidden || bar.querySelector("input:active")) return;
  try {
    const [latest, first] = await Promise.all([events({}), events({ type: "project.registered" })]);
    refill(bar, slider(first.events[0]?.position ?? 1, latest.events[0].position));
  } catch (error) {
    if (!error.isAway && error.status !== 401) complain(error);
  }
}

const events = (filter) => get("/events", { as_of: null, limit: 1, ...filter });

function slider(first, last) {
  const label = h("output");
  let pause;
  async function describe() {
    const position = input.value;
    const [event] = (await events({ until: position })).events;
    if (position !== input.value || !event) return;
    fill(
      label,
      position < last
        ? t("As of event {0}, {1}. Nothing can be changed here.", Number(position), when(event.time))
        : t("Now"),
    );
    input.setAttribute("aria-valuetext", label.textContent);
  }
  const later = (action) => () => (clearTimeout(pause), (pause = setTimeout(action, PAUSE_MILLISECONDS)));
  const input = h("input", {
    type: "range",
    min: first,
    max: last,
    value: place.at ?? last,
    "aria-label": t("Go back in time"),
    "data-key": "slider",
    oninput: later(() => describe().catch(complain)),
    onchange: later(() => go({ at: input.value < last ? input.value : null })),
  });
  describe().catch(complain);
  const back = place.at && h("button", { onclick: () => go({ at: null }) }, t("Back to now"));
  return [h("strong", t("Go back in time")), input, label, back];
}
