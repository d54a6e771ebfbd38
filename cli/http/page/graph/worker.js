// Runs Graphviz off the page's thread: DOT in, positions out.

import { Graphviz } from "./graphviz.js";

const loading = Graphviz.load();

onmessage = async ({ data, ports: [port] }) => {
  try {
    port.postMessage({ laid: JSON.parse((await loading).layout(data, "json0", "dot")) });
  } catch (error) {
    port.postMessage({ trouble: String(error) });
  }
};
