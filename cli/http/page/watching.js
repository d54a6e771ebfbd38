// Notices when the files or the log change, and when the server is away. A hidden tab asks nothing.

import { call, connection, get, hasToken, project, sender } from "./api.js";
import { fill, h, worded } from "./dom.js";
import { place } from "./place.js";
import { t } from "./words.js";

const PAUSE_MILLISECONDS = 1500;
const PATIENCE_MILLISECONDS = 10_000;
/** The server rests at least this many times as long as it worked for this tab, within a limit. */
const REST = 3;

function repeat(work) {
  async function turn() {
    const started = performance.now();
    if (!document.hidden && hasToken())
      await work().catch((error) => "status" in error || reportError(error));
    const rest = Math.min(REST * (performance.now() - started), PATIENCE_MILLISECONDS);
    setTimeout(turn, Math.max(PAUSE_MILLISECONDS, rest));
  }
  setTimeout(turn, PAUSE_MILLISECONDS);
}

/**
 * Calls `changed` when the log has grown, until that answers true, and each time while `isUnsettled`.
 * Nothing is scanned while `isIdle`. Calls `returned` after an absence of the server.
 */
export function watch({ isIdle, changed, isUnsettled, returned }) {
  const banner = document.getElementById("trouble");
  let head = "";
  connection.addEventListener("away", ({ detail }) => {
    const text = `${worded(detail)} ${t("What you see may be out of date. The page keeps trying.")}`;
    if (banner.textContent !== text) fill(banner, h("p", text));
  });
  connection.addEventListener("refused", () => fill(banner));
  connection.addEventListener("back", () => banner.firstChild && (fill(banner), (head = ""), returned()));
  // Apart from the other questions, which may rightly take minutes.
  repeat(() => call("GET", "/me", {}, undefined, AbortSignal.timeout(PATIENCE_MILLISECONDS)));
  repeat(async () => {
    if (!project() || place.at || isIdle()) return;
    await sender()("POST", "/scan");
    const answer = project() && (await get("/events", { limit: 1 }));
    if (!answer || (answer.head.hash === head && !isUnsettled())) return;
    if (await changed()) head = answer.head.hash;
  });
}
