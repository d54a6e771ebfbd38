// Marks the words of a question in a text.

import { h } from "./dom.js";

const LONGEST_QUESTION = 2000;
const PLAIN = /^(with|when|that|this|from|should|does|have|into|self|what|where|which)$/i;
const PLAIN_HAN = /[的了吗呢吧]/;

/**
 * Chinese has no spaces, so every pair of neighbouring characters counts, and a character that stands alone.
 * `more` are words to mark however short they are.
 */
export function wordsOf(question, more = []) {
  const runs =
    question.slice(0, LONGEST_QUESTION).match(/\p{sc=Han}+|[[\p{L}\p{N}_]--\p{sc=Han}]{4,}/gv) ?? [];
  const pairs = ([...run]) => (run[1] ? run.slice(1).map((each, at) => run[at] + each) : run);
  const words = runs.flatMap((run) => (/\p{sc=Han}/u.test(run) ? pairs(run) : run));
  const telling = [
    ...new Set([...words.filter((word) => !PLAIN.test(word) && !PLAIN_HAN.test(word)), ...more]),
  ];
  const longestFirst = telling.sort((a, b) => b.length - a.length).join("|");
  // Looking ahead finds matches that overlap.
  return telling.length ? new RegExp(`(?=(${longestFirst}))`, "giu") : null;
}

export function spans(text, words) {
  const found = [];
  for (const { index, 1: word } of words ? text.matchAll(words) : []) {
    const last = found.at(-1);
    if (last && index <= last[1]) last[1] = Math.max(last[1], index + word.length);
    else found.push([index, index + word.length]);
  }
  return found;
}

export function marked(text, words) {
  let done = 0;
  const parts = spans(text, words).map(([start, end]) => [
    text.slice(done, start),
    h("mark", text.slice(start, (done = end))),
  ]);
  return [parts, text.slice(done)];
}
