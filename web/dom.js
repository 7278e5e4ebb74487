// All of the page is built here, and a string only ever becomes a text node.

// What takes no room or reorders its neighbours, but for the joiners inside an emoji.
const UNSEEN =
  /(?![\t\n]|(?<=\p{ExtPict}\ufe0f?)\u200d\p{ExtPict}|(?<=\p{ExtPict})\ufe0f)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]/gu;
const MARKS_MAX = 8; // in one string; the rest are spelled out with no element of their own

/** @param {string} character */
function spell(character) {
  return `‹U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`;
}

/** @param {ParentNode} parent @param {string} text */
function addText(parent, text) {
  let at = 0;
  let marks = 0;
  for (const found of text.matchAll(UNSEEN)) {
    if (marks++ === MARKS_MAX) break;
    parent.append(text.slice(at, found.index), h("span", "unseen", spell(found[0])));
    at = found.index + found[0].length;
  }
  parent.append(marks ? text.slice(at).replace(UNSEEN, spell) : text);
}

/** For a path or the like, in which a tab or a line break is a surprise too. @param {string} text */
export function oneLine(text) {
  return text.replace(/[\t\n]/g, spell);
}

/** @param {ParentNode} parent @param {Child[]} children */
export function add(parent, ...children) {
  for (const child of children) {
    if (Array.isArray(child)) child.forEach((each) => add(parent, each));
    else if (child instanceof Node) parent.append(child);
    else if (child || child === 0) addText(parent, String(child));
  }
}

/** @param {ParentNode} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  add(parent, children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | number | boolean | undefined | EventListener>} attributes
 *   Its classes, or its attributes. A function listens for the event of that name.
 * @param {Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  const node = document.createElement(tag);
  const given = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(given)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false)
      node.setAttribute(name, value === true ? "" : String(value));
  }
  add(node, children);
  return node;
}

/** A link to an address that a run may have chosen. @param {string} url @param {string} label */
export function outLink(url, label) {
  return url.startsWith("https://")
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label)
    : h("span", "", url);
}

/**
 * Returns a function that redraws `parent` only if `state` has changed, so that a refresh takes
 * away neither a selection nor the focus.
 * @param {HTMLElement} parent
 * @returns {(state: unknown, draw: () => Child) => void}
 */
export function redrawer(parent) {
  let drawn = "";
  return (state, draw) => {
    const now = JSON.stringify([state]);
    if (now === drawn) return;
    drawn = now;
    const focused = parent.contains(document.activeElement) ? document.activeElement?.id : "";
    fill(parent, draw());
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  };
}
