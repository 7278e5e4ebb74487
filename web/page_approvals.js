// All that waits for a decision, in every run.
import { at, get, list } from "./api.js";
import { approvalList } from "./approvals.js";
import { h } from "./dom.js";
import { may, mayManage } from "./session.js";
import { coalesced, every } from "./timing.js";
import { empty, heading } from "./widgets.js";

const REFRESH_MS = 2000;
const SHOWN_MAX = 200;

/** @type {Page} */
export async function approvalsPage({ signal }) {
  const none = empty(
    "Nothing waits",
    "When a run reaches a host, a push or a tool that its settings say to ask about, it waits here.",
  );
  const more = h("p", "dim", `These are the newest ${SHOWN_MAX}.`);
  const cards = approvalList(coalesced(load));
  /** @type {Map<string, boolean>} */
  const decidable = new Map();

  async function load() {
    const page = await list("/approvals", SHOWN_MAX);
    for (const { run } of page.items)
      if (may("approval:write") && !decidable.has(run))
        decidable.set(
          run,
          may("run:manage") || mayManage("approval:write", await get(at`/runs/${run}`)),
        );
    cards.update(page.items, (x) => decidable.get(x.run) ?? false);
    none.hidden = page.items.length > 0;
    more.hidden = !page.more;
  }

  await load();
  every(REFRESH_MS, signal, load);
  const lead =
    "An approval is for the one operation that waits. The same one asks again next time.";
  return [heading("Approvals", lead), cards.node, more, none];
}
