// Output as lines. Of a terminal's escapes it heeds bold, faint and the sixteen text colours, and
// drops the rest: nothing can hide text, make a link, or reach a line above.
import { add, h } from "./dom.js";

export const LINES_MAX = 5000;
export const CHARACTERS_MAX = 500_000;
const LINE_MAX = 10_000; // a longer one goes on in the next
const COLOURED_MAX = 50; // stretches in one line

const CONTROL =
  /(\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]|[\r\n\x07])/;
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}|[\]PX^_][^\x07\x1b\n]{0,2000}\x1b?|[ -/]?)$/;

export class Terminal {
  node = h("div", { class: "terminal", tabindex: 0, role: "log", "aria-live": "off" });
  hasDropped = false;
  /** @type {number[]} */
  #lengths = [];
  #characters = 0;
  /** @type {HTMLElement | null} */
  #line = null;
  #isRewound = false;
  #unfinished = "";
  #colour = "";
  #weight = "";

  /** @param {string} text */
  write(text) {
    const whole = this.#unfinished + text;
    this.#unfinished = UNFINISHED.exec(whole)?.[0] ?? "";
    const parts = whole.slice(0, whole.length - this.#unfinished.length).split(CONTROL);
    parts.forEach((part, i) => (i % 2 ? this.#obey(part) : this.#print(part)));
    this.#trim();
  }

  /** A line of Postern's own, in a style that no output can take. @param {string} text */
  note(text) {
    this.#begin("note");
    this.#put(text.slice(0, LINE_MAX), "");
    this.#line = null;
    this.#trim();
  }

  #begin(kind = "") {
    this.#line = this.node.appendChild(h("div", kind));
    this.#lengths.push(0);
    this.#isRewound = false;
  }

  /** @param {number} characters */
  #grow(characters) {
    this.#lengths[this.#lengths.length - 1] += characters;
    this.#characters += characters;
  }

  /** @param {string} text @param {string} style */
  #put(text, style) {
    if (!this.#line) return;
    const isStyled = style && this.#line.childElementCount < COLOURED_MAX;
    add(this.#line, isStyled ? h("span", style, text) : text);
    this.#grow(text.length);
  }

  /** @param {string} text */
  #print(text) {
    for (let at = 0; at < text.length; at += LINE_MAX) {
      const length = this.#lengths.at(-1) ?? 0;
      if (!this.#line || length >= LINE_MAX) this.#begin();
      if (this.#isRewound) {
        this.#line?.replaceChildren();
        this.#grow(-length);
        this.#isRewound = false;
      }
      this.#put(text.slice(at, at + LINE_MAX), `${this.#colour} ${this.#weight}`.trim());
    }
  }

  /** @param {string} control */
  #obey(control) {
    if (control === "\r") this.#isRewound = true;
    else if (control === "\n") {
      if (!this.#line) this.#begin();
      this.#line = null;
    } else if (/^\x1b\[[\d;]*m$/.test(control))
      this.#restyle(control.slice(2, -1).split(";").map(Number));
  }

  /** @param {number[]} codes */
  #restyle(codes) {
    for (let i = 0; i < codes.length; i++) {
      const code = codes[i];
      if (code === 0 || code === 38 || code === 39) this.#colour = "";
      if (code === 0 || code === 22) this.#weight = "";
      if (code === 1 || code === 2) this.#weight = code === 1 ? "bold" : "dim";
      if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97))
        this.#colour = `ansi-${code % 10}`;
      if (code === 38 || code === 48) i += codes[i + 1] === 5 ? 2 : 4;
    }
  }

  #trim() {
    while (this.#lengths.length > LINES_MAX || this.#characters > CHARACTERS_MAX) {
      this.#characters -= this.#lengths.shift() ?? 0;
      this.node.firstChild?.remove();
      this.hasDropped = true;
    }
  }
}

/** @param {string} text */
export const withoutEscapes = (text) =>
  text
    .split(CONTROL)
    .filter((part, i) => i % 2 === 0 || part === "\n")
    .join("");
