// Calls the JSON API with this tab's token.

import { toast } from "./dom.js";
import { place } from "./place.js";
import { t } from "./words.js";

export const session = { roles: {}, projects: [] };

export const signIn = (token) => sessionStorage.setItem("token", token.trim());
export const hasToken = () => Boolean(sessionStorage.getItem("token"));
export const project = () => session.projects.find(({ id, name }) => [id, name].includes(place.project));
export const role = () => session.roles[project()?.id];
export const mayWrite = () => !place.at && role() !== "reader";

const failure = (message, hint, status) => Object.assign(new Error(message), { hint, status });

export async function call(method, path, query = {}, body) {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  const response = await fetch(`api/v1${path}?${new URLSearchParams(given)}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem("token"))}` },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw failure(t("The server does not answer."), t("Start it again with `lodemap serve`."), 0);
  });
  const answer = await response.json().catch(() => ({ error: { message: response.statusText, hint: "" } }));
  if (!response.ok) throw failure(answer.error.message, answer.error.hint, response.status);
  const notices = JSON.parse(decodeURIComponent(response.headers.get("Lodemap-Notices") ?? "[]"));
  if (notices.length) toast(notices.join(" "));
  return answer;
}

const inProject = (path) => `/projects/${project().id}${path}`;

/** Reads as of the page's moment. A `body` is for what may be too long for an address. */
export const get = (path, query, body) =>
  call(body ? "POST" : "GET", inProject(path), { as_of: place.at, ...query }, body);

export const send = (method, path, body) => call(method, inProject(path), {}, body);
