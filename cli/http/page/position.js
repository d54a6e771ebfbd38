// Where a reader is within some elements: the focus, the scrolling and what is unfolded.
// An element is known again by its `data-key`, address or name, and its number among those that share it.

const KEYED = "[data-key], a[href], [name]";

function keyed(root) {
  const [found, counts] = [new Map(), new Map()];
  for (const element of root.querySelectorAll(KEYED)) {
    const key = element.dataset.key ?? element.getAttribute("href") ?? element.getAttribute("name");
    counts.set(key, (counts.get(key) ?? 0) + 1);
    found.set(`${key} ${counts.get(key)}`, element);
  }
  return found;
}

export function snapshot(root) {
  const state = { focus: null, scrolled: new Map(), open: new Map(), around: [] };
  const active = document.activeElement;
  for (const [key, element] of keyed(root)) {
    if (element === (active?.matches("summary") ? active.parentElement : active)) state.focus = key;
    if (element.matches("details")) state.open.set(key, element.open);
    if (element.matches(".scrolls")) state.scrolled.set(key, [element.scrollLeft, element.scrollTop]);
  }
  for (let outer = root; outer; outer = outer.parentElement) state.around.push([outer, outer.scrollTop]);
  return state;
}

/** Sends `unfold` at once, since the browser's own `toggle` comes too late for restoring the scrolling. */
export function openDetails(root, { open }) {
  for (const [key, element] of open.size ? keyed(root) : []) {
    if (!open.has(key)) continue;
    element.open = open.get(key);
    if (element.open) element.dispatchEvent(new Event("unfold"));
  }
}

export function restore(root, { focus, scrolled, around }) {
  const elements = keyed(root);
  for (const [key, [left, top]] of scrolled) elements.get(key)?.scrollTo(left, top);
  for (const [outer, top] of around) if (outer.scrollTop !== top) outer.scrollTop = top;
  const focused = elements.get(focus);
  (focused?.matches("details") ? focused.firstElementChild : focused)?.focus({ preventScroll: true });
}
