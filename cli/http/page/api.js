// Calls the JSON API with this tab's token, and tells the frame whether the server could be used.

import { toast } from "./dom.js";
import { place } from "./place.js";
import { errorWords, said, t } from "./words.js";

/** What a proxy answers for a server that is away. */
const AWAY = [502, 503, 504];

export const session = { actor: "", roles: {}, projects: [] };

/** Its events are `away`, `back` and `refused`. The `detail` of the first and last is the error. */
export const connection = new EventTarget();

const token = () => sessionStorage.getItem("token");
export const signIn = (secret) => sessionStorage.setItem("token", secret.trim());
export const hasToken = () => Boolean(token());

export function forgetToken() {
  sessionStorage.removeItem("token");
  Object.assign(session, { actor: "", roles: {}, projects: [] });
}

export const project = () =>
  session.projects.find(({ id }) => id === place.project) ??
  session.projects.find(({ name }) => name === place.project);
export const role = () => session.roles[project()?.id];
export const mayWrite = () => !place.at && role() !== "reader";
export const runsServer = () => session.roles["*"] === "admin";

const tell = (name, detail) => connection.dispatchEvent(new CustomEvent(name, { detail }));

export async function call(method, path, query = {}, body, signal) {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  const sent = token();
  const response = await fetch(`api/v1${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(sent)}` },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response?.ok || !answer) {
    const error = failure(response?.ok ? 0 : (response?.status ?? 0), answer?.error);
    if (error.status === 401 && sent === token()) tell("refused", error);
    if (error.isAway) tell("away", error);
    throw error;
  }
  tell("back");
  const notices = JSON.parse(decodeURIComponent(response.headers.get("Lodemap-Notices") ?? "[]"));
  if (notices.length) toast(notices.map(said).join(" "));
  return answer;
}

function failure(status, body) {
  const isAway = !status || AWAY.includes(status);
  const [message, hint] =
    isAway && !body
      ? [t("The server does not answer."), t("Start it again with `lodemap serve`.")]
      : errorWords(status, body?.message ?? `HTTP ${status}`, body?.hint ?? "");
  return Object.assign(new Error(message), { hint, status, isAway });
}

/** Reads as of the page's moment. A `body` is for what may be too long for an address. */
export const get = async (path, query, body) =>
  call(body ? "POST" : "GET", `/projects/${project().id}${path}`, { as_of: place.at, ...query }, body);

/** Gives a way to write to the project that is shown now, wherever the page is by the time of the call. */
export function sender() {
  const { id } = project();
  return (method, path, body) => call(method, `/projects/${id}${path}`, {}, body);
}
