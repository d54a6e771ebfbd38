// Where the page is: the view, the project, the moment and the view's own arguments. All of it is in the address.

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export let place = read();

const fragment = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;

/** The address of a view, in the same project and moment. */
export const link = (view, fields = {}) =>
  fragment({ view, project: place.project, at: place.at, ...fields });

export function go(fields) {
  location.hash = fragment({ ...place, ...fields });
}

/** Changes the address without drawing the view again. */
export function note(fields) {
  const hash = fragment({ ...place, ...fields });
  place = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  try {
    history.replaceState(history.state, "", hash);
  } catch {
    // Browsers limit how often. The next call catches up.
  }
}

/** Names this entry of the browser's history, the same each time that it is returned to. */
export function entry() {
  if (!history.state?.entry) history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return history.state.entry;
}

export function onMove(listener) {
  addEventListener("hashchange", () => {
    const before = place;
    place = read();
    listener(before);
  });
}
