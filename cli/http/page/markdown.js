// Shows Markdown. The server parses it, and only the elements that are listed here are ever made.

import { call } from "./api.js";
import { h } from "./dom.js";
import { fileLink, longExcerpt } from "./source.js";
import { t } from "./words.js";

const LONGEST_MARKDOWN = 200_000;
const TAGS = new Set(
  "p ul ol li blockquote pre code em strong s hr br table thead tbody tr th td".split(" "),
);
const OUTSIDE = /^(https?|mailto):/i;
const NOT_MARKDOWN = /\.(txt|rst|adoc|org)$/i;

/** `name` is the document's path. A first heading that only repeats `title` is left out, and `region` is lit. */
export async function rendered(text, name, { title, region = {} } = {}) {
  if (text.length > LONGEST_MARKDOWN || NOT_MARKDOWN.test(name))
    return h(".prose", longExcerpt(text, { regions: [region], longest: Infinity }));
  const { elements } = await call("POST", "/markdown", {}, { text });
  const above = [];
  function build(node) {
    if (typeof node === "string") return node;
    const { tag, address = "", lines, first_number: start } = node;
    const children = (node.children ?? []).map(build);
    const isLit =
      lines && lines[0] <= region.end && region.start <= lines[1] && !/^(.l|table|tbody|thead)$/.test(tag);
    const attributes = { class: isLit && "lit", start };
    if (/^h[1-6]$/.test(tag)) {
      // Its headings go below the page's own, and skip no level.
      while (above.at(-1) >= tag) above.pop();
      return h(`h${Math.min(6, 2 + above.push(tag))}`, attributes, children);
    }
    if (tag === "image") return linked(address, name, [t("Picture: {0}", children.join("") || address)]);
    if (tag === "a") return linked(address, name, children);
    return TAGS.has(tag) ? h(tag, attributes, children) : children;
  }
  const isTitle = (node, at) => !at && /^h[1-6]$/.test(node.tag) && node.children?.join("") === title;
  return h(".markdown", elements.filter((node, at) => !isTitle(node, at)).map(build));
}

function linked(address, name, children) {
  if (OUTSIDE.test(address))
    return h("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, children);
  if (!address || address.startsWith("#")) return children;
  try {
    const path = decodeURIComponent(new URL(address, `file:///${encodeURI(name)}`).pathname.slice(1));
    return path && !path.endsWith("/") ? fileLink(path, null, null, children) : children;
  } catch {
    return children;
  }
}
