// The operations that wait for a person.
import { at, send } from "./api.js";
import { h, oneLine } from "./dom.js";
import { size } from "./format.js";
import { countApprovals } from "./frame.js";
import { badge, button, toast, when } from "./widgets.js";

// A run can withdraw a request and make another. So that it cannot slip one under a click that was
// meant for the first, Approve does nothing for this long after the list has changed.
const SETTLE_MS = 800;

/** @param {Approval} approval @param {boolean} mayDecide @param {() => unknown} refresh */
function card({ id, run, request }, mayDecide, refresh) {
  const decide = (/** @type {boolean} */ approved) => async () => {
    await send("POST", at`/approvals/${id}`, { approved }).finally(refresh);
    toast(approved ? "Approved." : "Denied.");
    await countApprovals();
  };
  const isPart = new Blob([request.input ?? ""]).size < (request.bytes ?? 0);
  const about = h(
    "span",
    "dim",
    h("a", { href: at`#/runs/${run}` }, run),
    request.expires && [" · denied ", when(Date.parse(request.expires)), " if nobody decides"],
  );
  const buttons = mayDecide
    ? [button("Deny", decide(false)), button("Approve", decide(true), { class: "primary approve" })]
    : h("span", "dim", "Its creator or an admin decides.");
  return h(
    "article",
    { class: "approval", tabindex: -1, "data-row": true, "data-id": id },
    h("header", "", badge(request.kind, "warn"), h("code", "", oneLine(request.what))),
    request.input && h("pre", { tabindex: 0 }, request.input),
    isPart && h("p", "dim", `This is not all of it: ${size(request.bytes ?? 0)} would be sent.`),
    h("footer", "", about, h("div", "actions", buttons)),
  );
}

/** Oldest first, so that a new one moves no other. @param {() => unknown} refresh */
export function approvalList(refresh) {
  const node = h("div", "approvals");
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();
  let settling = 0;

  /** @param {boolean} isHeld */
  function hold(isHeld) {
    for (const each of node.querySelectorAll(".approve")) each.toggleAttribute("disabled", isHeld);
  }

  /** @param {Approval[]} approvals @param {(approval: Approval) => boolean} mayDecide */
  function update(approvals, mayDecide) {
    const gone = [...cards.keys()].filter((id) => !approvals.some((x) => x.id === id));
    const fresh = approvals.filter((x) => !cards.has(x.id)).reverse();
    if (gone.length + fresh.length === 0) return;
    for (const id of gone) {
      cards.get(id)?.remove();
      cards.delete(id);
    }
    for (const each of fresh)
      cards.set(each.id, node.appendChild(card(each, mayDecide(each), refresh)));
    hold(true);
    clearTimeout(settling);
    settling = setTimeout(hold, SETTLE_MS, false);
  }
  return { node, update };
}
