// The page's language. English is written in place, and is the key to its Chinese.

import { ANSWERS } from "./chinese/answers.js";
import { ERRORS, HINTS, STATUSES } from "./chinese/errors.js";
import { PAGE } from "./chinese/page.js";

export const language = () =>
  localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

const filled = (template, values) =>
  template.replace(/\{(\d)\}/g, (_, at) => values[at].toLocaleString(language()));

export const t = (english, ...values) =>
  filled(language() !== "en" && Object.hasOwn(PAGE, english) ? PAGE[english] : english, values);

/** Words of the server's own that stand within a sentence. Anything else there may be a user's name. */
const TERMS = /^(DANGER|TODO|SAFE|INSIGHT|completed|failed|cancelled|interrupted|reader|writer|admin)$/;

/** Gives a function from an English sentence to its Chinese, or to null. The first pattern that fits is used. */
function translator(table) {
  const patterns = Object.entries(table).map(([english, chinese]) => {
    const literal = english.split(/\{\d\}/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    return [new RegExp(`^${literal.join("(.*)").replace(" a ", " an? ")}$`, "s"), chinese];
  });
  return (english) => {
    for (const [pattern, chinese] of patterns) {
      const parts = pattern.exec(english)?.slice(1);
      if (parts)
        return filled(
          chinese,
          parts.map((part) => (TERMS.test(part) ? ANSWERS[part] : part)),
        );
    }
    return null;
  };
}

const [ofAnswer, ofError, ofHint] = [ANSWERS, ERRORS, HINTS].map(translator);

/** A reason, a piece of evidence or a verb that the server worded. One that is not known stays in English. */
export const said = (english) => (language() !== "en" && ofAnswer(english)) || english;

/** An error's message and hint. One that is not known is told by its kind, with the server's words after it. */
export function errorWords(status, message, hint) {
  if (language() === "en") return [message, hint];
  const [known, advice] = [ofError(message), ofHint(hint) ?? hint];
  return known ? [known, advice] : [STATUSES[status] ?? STATUSES[500], `${message} ${advice}`];
}

export const when = (time) =>
  new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });

export const clock = (time) => new Date(time).toLocaleTimeString(language(), { hour12: false });
