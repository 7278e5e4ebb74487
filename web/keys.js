// Shortcuts. An element with data-key is pressed by that key, and j and k walk along data-row.
import { h } from "./dom.js";
import { dialog } from "./forms.js";
import { button } from "./widgets.js";

const HELP = [
  ["j k", "Next and previous run, request or file"],
  ["Enter", "Open it"],
  ["/", "Search the runs"],
  ["1 – 6", "A run's tabs"],
  ["s", "Ship an issue, or publish this run's change"],
  ["c", "Cancel this run, or stop this thread"],
  ["n", "Add a secret, a server or a member"],
  ["Ctrl Enter", "Send a form or a message"],
  ["Esc", "Close a dialog, or leave a field"],
  ["t", "Light or dark"],
];

/** @param {string} selector */
function shown(selector) {
  const nodes = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector));
  return [...nodes].filter((node) => node.offsetParent);
}

export function showHelp() {
  const places = shown("nav [data-key]").map((x) => [x.dataset.key ?? "", `Go to ${x.title}`]);
  const row = (/** @type {string[]} */ [keys, meaning]) => [
    h(
      "dt",
      "",
      keys.split(" ").map((key) => (key === "–" ? key : h("kbd", "", key))),
    ),
    h("dd", "", meaning),
  ];
  dialog("Keyboard shortcuts", (close) => [
    h("dl", "keys", [...HELP, ...places].map(row)),
    h("div", "actions", button("Close", close)),
  ]);
}

/** @param {number} step */
function walk(step) {
  const rows = shown("[data-row]");
  const now = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, now + step))]?.focus();
}

export function listenForKeys() {
  let prefix = "";
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.target instanceof HTMLElement && event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") event.target.blur();
      return;
    }
    const key = prefix + event.key;
    prefix = key === "g" ? "g " : "";
    if (key === "j" || key === "k") return walk(key === "j" ? 1 : -1);
    const target = shown("[data-key]").find((node) => node.dataset.key === key);
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.click();
  });
}
