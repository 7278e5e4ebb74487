// One file of a change, with the gate's findings at their lines. It is drawn when it is opened.
import { add, h, oneLine } from "./dom.js";
import { count, plural } from "./format.js";
import { badge, button } from "./widgets.js";

/** @import {FilePatch, Row} from "./patch.js" */

export const ROWS_AT_ONCE = 500;
const LINE_MAX = 2000;
const CONTEXT = 3;

/** @param {number} added @param {number} removed */
export const stat = (added, removed) =>
  h("span", "stat", h("span", "good", `+${count(added)}`), h("span", "bad", `−${count(removed)}`));

/** @param {Finding} finding @param {boolean} isAtLine */
function drawFinding({ code, message, line, commit }, isAtLine) {
  const place = !isAtLine && line && ` (line ${line}${commit ? ` in ${commit.slice(0, 7)}` : ""})`;
  return h("div", "finding", badge(code, "bad"), h("span", "", message, place || ""));
}

/** @param {Row} row @param {Finding[]} [findings] */
function drawRow({ kind, text, before, after }, findings) {
  const rest = text.length - LINE_MAX;
  const code = h(
    "code",
    "",
    text.slice(0, LINE_MAX),
    rest > 0 && badge(`${plural(rest, "more character")}`, "warn"),
  );
  return [
    h(
      "div",
      `row ${kind}${findings ? " flagged" : ""}`,
      h("i", "", before),
      h("i", "", after),
      code,
    ),
    findings?.map((x) => drawFinding(x, true)),
  ];
}

/** The first rows of a range and those around a finding, with a button for each gap.
 * @param {Row[]} rows @param {Map<number, Finding[]>} placed @param {number} from @param {number} to
 * @returns {Child[]} */
function drawRange(rows, placed, from, to) {
  const flagged = [...placed.keys()];
  const drawn = [];
  for (let i = from; i < to;) {
    const start = i;
    if (i < from + ROWS_AT_ONCE || flagged.some((x) => Math.abs(x - start) <= CONTEXT)) {
      drawn.push(drawRow(rows[i], placed.get(i++)));
      continue;
    }
    const end = (i = Math.min(to, ...flagged.filter((x) => x > start).map((x) => x - CONTEXT)));
    const open = () => gap.replaceWith(h("div", "", drawRange(rows, placed, start, end)));
    const gap = button(`Show more: ${plural(end - start, "line")} hidden`, open, { class: "gap" });
    drawn.push(gap);
  }
  return drawn;
}

/** A line's number holds for the commit that was judged, so only the last commit's are placed.
 * @param {FilePatch} file @param {Finding[]} findings @param {string | undefined} tip */
function drawBody({ rows }, findings, tip) {
  /** @type {Map<number, Finding[]>} */
  const placed = new Map();
  const loose = findings.filter((finding) => {
    const holds = finding.line && (finding.commit ?? tip) === tip;
    const index = holds ? rows.findIndex((row) => row.after === finding.line) : -1;
    if (index >= 0) placed.set(index, [...(placed.get(index) ?? []), finding]);
    return index < 0;
  });
  return [
    loose.map((x) => drawFinding(x, false)),
    rows.length > 0 ? drawRange(rows, placed, 0, rows.length) : h("p", "dim", "No lines to show."),
  ];
}

/** @param {FilePatch} file @param {Finding[]} findings @param {string | undefined} tip
 * @param {boolean} isOpen */
export function drawFile(file, findings, tip, isOpen) {
  const summary = h(
    "summary",
    { "data-row": true },
    h("code", "", oneLine(file.path)),
    file.notes.map((note) => badge(oneLine(note))),
    findings.length > 0 && badge(plural(findings.length, "finding"), "bad"),
    stat(file.added, file.removed),
  );
  const node = h("details", "box file", summary);
  function open() {
    if (node.childElementCount === 1) add(node, drawBody(file, findings, tip));
    node.open = true;
  }
  node.addEventListener("toggle", () => node.open && open());
  if (isOpen) open();
  function reveal() {
    open();
    summary.focus({ preventScroll: true });
    node.querySelector(".finding")?.scrollIntoView({ block: "center" });
  }
  return { node, reveal };
}
