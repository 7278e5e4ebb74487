// The parts that pages share.
import { Refusal, ROOT } from "./api.js";
import { h } from "./dom.js";
import { relative } from "./format.js";

const TOAST_MS = 6000;

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return (
    text.replace(/^[a-z](?=[a-z]* )/, (x) => x.toUpperCase()) + (text.endsWith(".") ? "" : ".")
  );
}

/** @param {string} text @param {string} [tone] */
export function toast(text, tone = "") {
  const node = h("div", { class: `toast ${tone}`, role: "status", popover: "manual" }, text);
  document.querySelector(".toast")?.remove();
  document.body.append(node);
  node.showPopover();
  setTimeout(() => node.remove(), TOAST_MS);
}

/** It takes no second press until `act` is done, and tells of a failure.
 * @param {string} label @param {() => unknown} act
 * @param {Record<string, string | boolean>} [attributes] */
export function button(label, act, attributes = {}) {
  const node = h("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await act();
    } catch (error) {
      toast(sentence(error), "bad");
    }
    node.ariaBusy = null;
  });
  return node;
}

/** @param {Child} label @param {string} [tone] good, bad, warn or live */
export const badge = (label, tone = "") => h("span", `badge ${tone}`, label);

/** @param {string[] | undefined} items @param {string} [none] */
export const chips = (items, none = "—") =>
  items?.length
    ? h(
        "span",
        "chips",
        items.map((x) => h("code", "", x)),
      )
    : h("span", "dim", none);

/** @param {number} time */
export function when(time) {
  const date = new Date(time);
  return h("time", { datetime: date.toJSON(), title: date.toLocaleString() }, relative(time));
}
setInterval(() => {
  for (const node of document.querySelectorAll("time"))
    node.textContent = relative(Date.parse(node.dateTime));
}, 20_000);

/** @param {string} tone @param {string} title @param {Child[]} body */
export const callout = (tone, title, ...body) =>
  h("div", `callout ${tone}`, h("strong", "", title), h("div", "", body));

/** @param {string} subject What has the exposed login. */
export const exposureWarning = (subject) =>
  callout(
    "warn exposure",
    "Exposed subscription",
    `${subject} cannot be brokered, so its login goes inside the sandbox. The repository's ` +
      "install and test scripts can read it there.",
  );

/** @param {string} title @param {string} text @param {Child[]} more */
export const empty = (title, text, ...more) =>
  h("div", "empty", h("h2", "", title), h("p", "", text), more);

/** @param {string} text */
export const shellHint = (text) => h("pre", "hint", text);

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  const status = error instanceof Refusal ? error.status : -1;
  const titles = new Map([
    [0, "No connection"],
    [403, "Not allowed"],
    [404, "Not found"],
  ]);
  const node = empty(
    titles.get(status) ?? "That did not work",
    sentence(error),
    status === 403 || status === 404
      ? h("a", { class: "button", href: "#/runs" }, "Go to runs")
      : button("Try again", retry),
  );
  node.classList.add("failure");
  node.role = "alert";
  return node;
}

/** @param {string} title @param {string} lead @param {Child[]} actions */
export function heading(title, lead, ...actions) {
  const text = h("div", "", h("h1", "", title), lead && h("p", "dim", lead));
  return h("header", "heading", text, h("div", "actions", actions));
}

/** On a narrow screen each row becomes a card, whose cells carry their column's name.
 * @template Item
 * @param {Item[]} items @param {Record<string, (item: Item) => Child>} columns
 * @param {string} [kind] */
export function table(items, columns, kind = "") {
  const names = Object.keys(columns);
  const row = (/** @type {Item} */ item) =>
    h(
      "tr",
      "",
      names.map((x) => h("td", { "data-label": x }, columns[x](item))),
    );
  const head = h(
    "thead",
    "",
    h(
      "tr",
      "",
      names.map((x) => h("th", { scope: "col" }, x)),
    ),
  );
  return h("table", `list ${kind}`, head, h("tbody", "", items.map(row)));
}

/** Those with no value are left out. @param {Record<string, Child>} values */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    "facts",
    given.map(([name, value]) => [h("dt", "", name), h("dd", "", value)]),
  );
}

/** @param {string} path Below the API's root. @param {string} name @param {string} label */
export const download = (path, name, label) => h("a", { href: ROOT + path, download: name }, label);
