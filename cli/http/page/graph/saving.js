// Saves a graph as a PNG file, as it looks now, with its title and its legend's colours.

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "opacity"];
const TYPE = ["font-family", "font-weight", "text-anchor"];
const [MARGIN, BAND, LEAST_WIDTH] = [24, 44, 900];
const [SHARPNESS, MOST_PIXELS] = [2, 16_000_000];

/** `canvas` holds the graph, its trail and its legend. */
export async function savePicture(canvas, name) {
  const graph = canvas.querySelector(".graph");
  const { width, height } = graph.viewBox.baseVal;
  const [outerWidth, outerHeight] = [Math.max(LEAST_WIDTH, width + 2 * MARGIN), height + 2 * BAND + MARGIN];
  const scale = Math.min(SHARPNESS, Math.sqrt(MOST_PIXELS / outerWidth / outerHeight));
  const image = Object.assign(new Image(), { src: standalone(graph, width * scale, height * scale) });
  await image.decode();

  const sheet = Object.assign(document.createElement("canvas"), {
    width: outerWidth * scale,
    height: outerHeight * scale,
  });
  const [pen, page] = [sheet.getContext("2d"), getComputedStyle(document.body)];
  pen.scale(scale, scale);
  Object.assign(pen, { fillStyle: page.backgroundColor }).fillRect(0, 0, outerWidth, outerHeight);
  pen.drawImage(image, (outerWidth - width) / 2, BAND, width, height);
  Object.assign(pen, { fillStyle: page.color, font: `600 17px ${page.fontFamily}` }).fillText(
    name,
    MARGIN,
    BAND - 10,
  );
  pen.font = `12px ${page.fontFamily}`;
  let [x, y] = [MARGIN, outerHeight - MARGIN];
  for (const part of [...canvas.querySelectorAll(".legend span:has([data-colour])")].flatMap((each) => [
    ...each.childNodes,
  ])) {
    const look = part instanceof Element && getComputedStyle(part);
    Object.assign(pen, {
      fillStyle: look ? look.backgroundColor : page.color,
      strokeStyle: look.borderTopColor,
    });
    if (look) (pen.fillRect(x, y - 11, 13, 13), pen.strokeRect(x, y - 11, 13, 13));
    else pen.fillText(part.textContent, x, y);
    x += 18 + (look ? 0 : pen.measureText(part.textContent).width);
  }
  Object.assign(document.createElement("a"), { href: sheet.toDataURL(), download: `${name}.png` }).click();
}

/** A picture cannot see the page's style sheets, so it gets their effect as attributes. */
function standalone(graph, width, height) {
  const copy = graph.cloneNode(true);
  const [originals, copies] = [graph, copy].map((each) => each.querySelectorAll("path, rect, circle, text"));
  for (const [at, original] of originals.entries()) {
    const look = getComputedStyle(original);
    for (const name of [...PAINT, ...TYPE]) copies[at].setAttribute(name, look.getPropertyValue(name));
  }
  copy.setAttribute("width", width);
  copy.setAttribute("height", height);
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy).toWellFormed())}`;
}
