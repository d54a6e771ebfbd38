// The page's language. English is written in place, and is the key to its Chinese.

import { OURS, THE_SERVERS } from "./chinese.js";

export const language = () =>
  localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

const filled = (template, values) =>
  template.replace(/\{(\d)\}/g, (_, at) => values[at].toLocaleString(language()));

export const t = (english, ...values) =>
  filled(language() !== "en" && Object.hasOwn(OURS, english) ? OURS[english] : english, values);

const TERMS = /^(DANGER|TODO|SAFE|INSIGHT|completed|failed|cancelled|interrupted)$/;
const PATTERNS = Object.entries(THE_SERVERS).map(([english, chinese]) => [
  new RegExp(
    `^${english
      .replace(/[.()/]/g, "\\$&")
      .replace(/\{\d\}/g, "(.+)")
      .replace(" a ", " an? ")}$`,
  ),
  chinese,
]);

/** A reason, a piece of evidence or a verb that the server worded. One that is not known stays in English. */
export function said(english) {
  for (const [pattern, chinese] of language() === "en" ? [] : PATTERNS) {
    const match = pattern.exec(english);
    if (match)
      return filled(
        chinese,
        match.slice(1).map((part) => (TERMS.test(part) ? THE_SERVERS[part] : part)),
      );
  }
  return english;
}

export const when = (time) =>
  new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });

export const clock = (time) => new Date(time).toLocaleTimeString(language(), { hour12: false });
