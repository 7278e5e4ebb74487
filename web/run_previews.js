// A thread's ports that are served, and the way into one.
import { all, at, Refusal, send } from "./api.js";
import { h, redrawer } from "./dom.js";
import { form, input, submitButton } from "./forms.js";
import { isOver } from "./runs.js";
import { mayManage, maySteer } from "./session.js";
import { button, callout, empty, table } from "./widgets.js";

/** @type {Page} */
export async function enterPreview({ id, query, signal }) {
  const { url } = await send("POST", at`/previews/${id}/credential`, {
    path: query.get("path") ?? "/",
  });
  if (!/^https?:\/\//.test(url)) throw new Refusal(502, "the server gave no web address");
  if (!signal.aborted) location.replace(url);
  return empty("Opening the preview", "It runs the thread's code in your browser.");
}

/** @returns {Panel} */
export function previewsPanel() {
  const [list, adder] = [h("div"), h("div", "inline")];
  const [drawList, drawAdder] = [list, adder].map(redrawer);

  /** @param {Run} thread */
  async function show(thread) {
    const path = at`/threads/${thread.id}/previews`;
    /** @type {Preview[]} */
    const previews = await all(path);
    const remove = (/** @type {Preview} */ { id }) =>
      button("Remove", () => send("DELETE", at`/previews/${id}`).then(() => show(thread)));
    drawList(previews, () =>
      previews.length === 0
        ? empty(
            "No previews",
            "A port on which the thread listens can be served on an address of its own.",
          )
        : table(previews, {
            Port: (x) => h("strong", "", x.port),
            Address: (x) => h("code", "dim", x.url),
            "": (x) => [
              h(
                "a",
                {
                  class: "button",
                  href: at`#/previews/${x.id}`,
                  target: "_blank",
                  rel: "noopener",
                },
                "Open",
              ),
              mayManage("run:write", thread) && remove(x),
            ],
          }),
    );
    const add = (/** @type {Record<string, string>} */ { port }) =>
      send("POST", path, { port: Number(port) }).then(() => show(thread));
    const port = input("Port", "port", {
      type: "number",
      min: 1,
      max: 65535,
      required: true,
      placeholder: "5173",
    });
    drawAdder(
      isOver(thread),
      () => !isOver(thread) && maySteer(thread) && form(add, port, submitButton("Add", "")),
    );
  }

  const warning = callout(
    "warn",
    "A preview runs the thread's code in your browser",
    "There it is outside the sandbox and its allowlist. Type no password into one.",
  );
  return { node: h("div", "stack", warning, list, adder), show };
}
