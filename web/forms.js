// Forms and dialogs. A dialog is removed when it closes, with all that was typed into it.
import { fill, h } from "./dom.js";
import { button, sentence } from "./widgets.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {(values: Record<string, string>) => unknown} Submit */

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
const labelled = (label, control, help) =>
  h("label", "field", h("span", "", label), control, help && h("small", "", help));

/** @param {string} label @param {string} name @param {Attributes} [more] @param {string} [help] */
export const input = (label, name, more, help) =>
  labelled(label, h("input", { name, autocomplete: "off", spellcheck: "false", ...more }), help);

/** @param {string} label @param {string} name @param {Attributes} [more] @param {string} [help] */
export const textarea = (label, name, more, help) =>
  labelled(label, h("textarea", { name, rows: 3, autocomplete: "off", ...more }), help);

/** @param {string[]} values @param {string} [chosen] */
export const options = (values, chosen) =>
  values.map((value) => h("option", { value, selected: value === chosen }, value));

/** @param {string} label @param {string} name @param {string[]} values @param {string} [chosen] */
export const select = (label, name, values, chosen) =>
  labelled(label, h("select", { name }, options(values, chosen)));

/** @param {string} label @param {string} name @param {boolean} [checked] */
export const checkbox = (label, name, checked) =>
  h("label", "check", h("input", { type: "checkbox", name, checked }), label);

/** @param {string} label @param {string} [kind] */
export const submitButton = (label, kind = "primary") =>
  h("button", { type: "submit", class: kind }, label);

/** It shows a refusal in place, and keeps what was typed.
 * @param {Submit} submit @param {Child} fields @param {Child} buttons */
export function form(submit, fields, buttons) {
  const problem = h("p", { class: "problem", role: "alert" });
  const node = h("form", "", fields, problem, h("div", "actions", buttons));
  node.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) node.requestSubmit();
  });
  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    fill(problem);
    try {
      await submit(Object.fromEntries([...new FormData(node)].map(([k, v]) => [k, String(v)])));
    } catch (error) {
      fill(problem, sentence(error));
    }
    node.ariaBusy = null;
  });
  return node;
}

/** @param {string} title @param {(close: () => void) => Child} draw */
export function dialog(title, draw) {
  const node = h("dialog", { "aria-label": title, close: () => node.remove() });
  fill(
    node,
    h("h2", "", title),
    draw(() => node.close()),
  );
  document.body.append(node);
  node.showModal();
}

/** @param {string} title @param {Child} fields @param {string} verb @param {Submit} submit
 * @param {string} [kind] */
export function ask(title, fields, verb, submit, kind) {
  dialog(title, (close) =>
    form(
      async (values) => {
        await submit(values);
        close();
      },
      fields,
      [button("Back", close), submitButton(verb, kind)],
    ),
  );
}

/** @param {string} title @param {string} text @param {string} verb @param {() => unknown} act */
export const confirm = (title, text, verb, act) =>
  ask(title, h("p", "", text), verb, act, "primary danger");
