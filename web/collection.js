// A list of named things that can be added, changed and removed.
import { all, send } from "./api.js";
import { fill, h } from "./dom.js";
import { confirm, input } from "./forms.js";
import { button, table } from "./widgets.js";

/** @param {string} [value] @param {boolean} [readonly] */
export const scopeField = (value = "org", readonly = false) =>
  input(
    "Scope",
    "scope",
    { value, readonly, required: true },
    "org, project:NAME, repo:OWNER/NAME, channel:NAME or user:MEMBER",
  );

/**
 * @template {{name: string}} Item
 * @param {string} path
 * @param {object} kind
 * @param {Record<string, (item: Item) => Child>} kind.columns
 * @param {Child} kind.none Shown in place of an empty table.
 * @param {boolean} kind.mayWrite
 * @param {(item: Item) => string} kind.pathOf
 * @param {string} kind.loss What follows from a removal.
 * @param {[label: string, open: (item: Item) => void]} [kind.change]
 * @param {(items: Item[]) => Child} [kind.above]
 */
export async function collection(path, { columns, none, mayWrite, pathOf, loss, change, above }) {
  const node = h("div", "stack");
  const remove = (/** @type {Item} */ item) =>
    confirm(`Remove ${item.name}?`, loss, "Remove", () =>
      send("DELETE", pathOf(item)).then(reload),
    );
  const actions = (/** @type {Item} */ item) => [
    change && button(change[0], () => change[1](item), { class: "quiet", "data-row": true }),
    button("Remove", () => remove(item), { class: "quiet" }),
  ];
  async function reload() {
    /** @type {Item[]} */
    const items = (await all(path)).sort((a, b) => a.name.localeCompare(b.name));
    const shown = mayWrite ? { ...columns, "": actions } : columns;
    fill(node, above?.(items), items.length > 0 ? table(items, shown) : none);
  }
  await reload();
  return { node, reload };
}

/** @param {string} label @param {() => void} open */
export const addButton = (label, open) =>
  button(label, open, { class: "primary", "data-key": "n" });
