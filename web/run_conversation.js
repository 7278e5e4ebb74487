// A thread's messages, and the box in which its creator writes the next.
import { at, get, send } from "./api.js";
import { fill, h } from "./dom.js";
import { form, submitButton, textarea } from "./forms.js";
import { isOver } from "./runs.js";
import { maySteer } from "./session.js";
import { withoutEscapes } from "./terminal.js";
import { coalesced } from "./timing.js";
import { badge, empty, when } from "./widgets.js";

const SHOWN_MAX = 200;

/** @param {Run} thread @returns {Panel} */
export function conversationPanel(thread) {
  const path = at`/threads/${thread.id}/messages`;
  const messages = h("div", "stack");
  const none = empty(
    "No messages yet",
    "What is said to the agent, and what it answers, appears here.",
  );
  const cut = h("p", { class: "dim", hidden: true }, `These are the last ${SHOWN_MAX} messages.`);
  const [state, closed] = [h("div"), h("p", "dim")];
  /** The commands that have not ended. @type {Set<number | undefined>} */
  const going = new Set();
  let last = 0;

  /** @param {Message} message */
  function drawMessage({ role, text, created }) {
    const who = role === "user" ? thread.creator : (thread.agent ?? "agent");
    const head = h("header", "", h("strong", "", who), h("span", "dim", when(created)));
    return h("article", `message ${role}`, head, h("p", "prose", withoutEscapes(text).trim()));
  }

  async function load() {
    /** @type {Message[]} */
    let fresh = [];
    for (let page = { items: [], next: String(last) }; page.next;) {
      page = await get(path + at`?after=${page.next}`);
      fresh = [...fresh, ...page.items].slice(-SHOWN_MAX - 1);
    }
    for (const message of fresh.filter((x) => x.number > last)) {
      messages.append(drawMessage(message));
      last = message.number;
    }
    for (; messages.childElementCount > SHOWN_MAX; cut.hidden = false)
      messages.firstChild?.remove();
    none.hidden = messages.childElementCount > 0;
  }

  const reload = coalesced(load);
  const box = form(
    async ({ text }) => {
      await send("POST", path, { text });
      box.reset();
      reload();
    },
    textarea("Message", "text", { required: true, placeholder: "Tell the agent what to do next" }),
    [h("span", "dim", h("kbd", "", "Ctrl"), " ", h("kbd", "", "Enter")), submitButton("Send")],
  );
  none.hidden = box.hidden = true;

  return {
    node: h("div", "stack", cut, messages, none, state, box, closed),
    take({ type, number, status }) {
      if (type !== "command") return;
      if (status === "queued" || status === "running") going.add(number);
      else going.delete(number);
    },
    async show(now) {
      thread = now;
      box.hidden = isOver(now) || !maySteer(now);
      fill(
        closed,
        box.hidden &&
          (isOver(now) ? "This thread has ended." : `Only ${now.creator} can write here.`),
      );
      fill(state, going.size > 0 && !isOver(now) && badge("working", "dot live"));
      await load();
    },
  };
}
