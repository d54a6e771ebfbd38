// Scrolls and zooms a picture, by pointer and by keyboard.

import { button, complain, h } from "../dom.js";
import { t } from "../words.js";
import { LEAST_SCALE } from "./layout.js";
import { savePicture } from "./saving.js";

const FITTED = [LEAST_SCALE, 1.25];
const ZOOMED = [0.5, 3];
const STEP = 1.25;
const DRAG_PIXELS = 4;

/** By picture, the zoom that the reader chose. */
const zooms = new Map();

const within = ([least, most], value) => Math.max(least, Math.min(most, value));

export function viewport(key, name, picture, { width, height }) {
  const pane = h(".pane.scrolls", { "data-key": key }, picture);
  let scale = 1;
  function resize(wanted) {
    scale = wanted;
    picture.setAttribute("width", Math.ceil(width * scale));
    picture.setAttribute("height", Math.ceil(height * scale));
  }
  const fitted = () =>
    within(FITTED, Math.min((pane.offsetWidth - 2) / width, (pane.offsetHeight - 2) / height));
  const settle = () => resize(zooms.get(key) ?? fitted());

  /** The point at `x` and `y` of the window stays where it is: by default the focus, or else the middle. */
  function zoom(factor, x, y) {
    const around = (
      pane.contains(document.activeElement) ? document.activeElement : pane
    ).getBoundingClientRect();
    [x, y] = [x ?? around.x + around.width / 2, y ?? around.y + around.height / 2];
    const before = picture.getBoundingClientRect();
    zooms.set(key, within(ZOOMED, scale * factor));
    settle();
    const after = picture.getBoundingClientRect();
    pane.scrollBy(
      after.x + ((x - before.x) * after.width) / before.width - x,
      after.y + ((y - before.y) * after.height) / before.height - y,
    );
  }
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(STEP ** within([-1, 1], -event.deltaY / 50), event.clientX, event.clientY);
  });
  dragToScroll(pane);
  resize(zooms.get(key) ?? 1);
  new ResizeObserver(() => requestAnimationFrame(settle)).observe(pane, { box: "border-box" });

  const keys = { "+": () => zoom(STEP), "-": () => zoom(1 / STEP), f: () => (zooms.delete(key), settle()) };
  const control = (key, label, text) =>
    h(
      "button.quiet",
      { onclick: keys[key], "aria-label": label, title: label, "data-key": key, "data-repeats": true },
      text,
    );
  const controls = h(
    ".zoom",
    control("-", t("Zoom out"), "−"),
    control("+", t("Zoom in"), "+"),
    control("f", t("Fit"), t("Fit")),
    button(t("Save picture"), () => savePicture(pane.parentElement, name).catch(complain)),
  );
  const centre = () => (settle(), (pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2));
  return { pane, controls, settle, centre, keys: { ...keys, "=": keys["+"] } };
}

function dragToScroll(pane) {
  let [last, distance] = [null, 0];
  pane.addEventListener("pointerdown", (event) => {
    distance = 0;
    last = event.pointerType === "mouse" && event.target !== pane ? event : null;
  });
  pane.addEventListener("pointermove", (event) => {
    if (!last || event.buttons !== 1) return;
    const [right, down] = [last.clientX - event.clientX, last.clientY - event.clientY];
    distance += Math.hypot(right, down);
    pane.scrollBy(right, down);
    last = event;
  });
  pane.addEventListener("click", (event) => distance > DRAG_PIXELS && event.stopPropagation(), {
    capture: true,
  });
}
