// The review's decisions in one project, each kept with the calls that take it back.

import { project, sender } from "../api.js";

/** By project, those of this visit. */
const made = new Map();

const takingBack = ({ corrections }) => corrections.map(({ id }) => ["DELETE", `/corrections/${id}`]);

export function decisions() {
  const send = sender();
  const done = made.get(project().id) ?? made.set(project().id, []).get(project().id);

  /** A step that is gone already, as when someone undid it elsewhere, is no obstacle. */
  async function takeBack(inverse) {
    for (; inverse.length; inverse.pop())
      await send(...inverse.at(-1)).catch((error) => error.status === 404 || Promise.reject(error));
  }

  /** All of it is done, or none. */
  async function decide(item, work) {
    const inverse = [];
    try {
      await work(inverse);
    } catch (error) {
      await takeBack(inverse).catch(() => done.push({ item, inverse }));
      throw error;
    }
    done.push({ item, inverse });
  }

  async function judge(verdict, item, inverse) {
    inverse.push(...takingBack(await send("POST", `/review/${verdict}`, { ids: [item.id] })));
    if (item.kind === "signal") inverse.push(["POST", `/signals/${item.id}/review`, { verdict: "proposed" }]);
  }

  return {
    canUndo: () => done.length > 0,
    judge: (verdict, item) => decide(item, (inverse) => judge(verdict, item, inverse)),
    correct: (action, item, value) =>
      decide(item, async (inverse) => {
        // A proposal becomes a concept before it can be corrected.
        if (item.kind === "proposal") await judge("accept", item, inverse);
        const body = { action, concept: item.concept, values: [value] };
        inverse.push(...takingBack(await send("POST", "/corrections", body)));
      }),
    reword: (item, before, message) =>
      decide(item, async (inverse) => {
        await send("PATCH", `/signals/${item.id}`, { message });
        inverse.push(["PATCH", `/signals/${item.id}`, { message: before }]);
      }),
    /** Gives the item. One that the server refuses to undo is dropped, or it would block the earlier ones. */
    async undo() {
      const last = done.pop();
      await takeBack(last.inverse).catch((error) => {
        if (![400, 409].includes(error.status)) done.push(last);
        throw error;
      });
      return last.item;
    },
  };
}
