// What a run prints, as it prints it. What would scroll out at once is never drawn.
import { at } from "./api.js";
import { fill, h } from "./dom.js";
import { isOver } from "./runs.js";
import { CHARACTERS_MAX, LINES_MAX, Terminal } from "./terminal.js";
import { coalesced } from "./timing.js";
import { download, empty } from "./widgets.js";

/** @typedef {{text: string, isNote: boolean}} Piece */

/** @param {RunEvent} event */
function noteOf({ type, text, status, attempts = 0, number, exit_code }) {
  if (type === "notice") return text;
  if (type === "status" && status === "running" && attempts > 1) return `attempt ${attempts}`;
  if (type !== "command" || status === "queued") return "";
  return `command ${number}: ${exit_code ? `exit ${exit_code}` : status}`;
}

/** The end of `pieces` that fits a terminal. @param {Piece[]} pieces */
function lastOf(pieces) {
  /** @type {Piece[]} */
  const kept = [];
  let [lines, characters] = [LINES_MAX + 1, CHARACTERS_MAX + 1];
  for (let i = pieces.length - 1; i >= 0 && lines > 0 && characters > 0; i--) {
    const parts = pieces[i].text
      .slice(-characters)
      .split("\n")
      .slice(-lines - 1);
    const text = parts.join("\n");
    kept.push({ text, isNote: pieces[i].isNote });
    lines -= parts.length - (pieces[i].isNote ? 0 : 1);
    characters -= text.length;
  }
  return kept.reverse();
}

/** @param {Piece[]} pieces */
const lengthOf = (pieces) => pieces.reduce((sum, x) => sum + x.text.length, 0);

/** @param {Run} run @returns {Panel} */
export function outputPanel(run) {
  const terminal = new Terminal();
  const view = terminal.node;
  const [none, limit] = [h("div"), h("span", "dim")];
  const bar = h(
    "div",
    "bar",
    limit,
    download(at`/runs/${run.id}/log`, `${run.id}.log`, "Download"),
  );
  const box = h("div", { class: "box", hidden: true }, view, bar);
  const decoders = new Map(["stdout", "stderr"].map((x) => [x, new TextDecoder()]));
  /** @type {Piece[]} */
  let pending = [];
  let pendingLength = 0;
  let isFollowing = true;
  view.addEventListener("scroll", () => {
    isFollowing = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
  });

  function shed() {
    const before = pendingLength;
    pending = lastOf(pending);
    pendingLength = lengthOf(pending);
    terminal.hasDropped ||= pendingLength < before;
  }

  const draw = coalesced(() => {
    if (!view.isConnected) return;
    shed();
    for (const { text, isNote } of pending.splice(0))
      isNote ? terminal.note(text) : terminal.write(text);
    pendingLength = 0;
    box.hidden = !view.firstChild;
    none.hidden = !box.hidden;
    fill(limit, terminal.hasDropped && "This is the end of a longer output.");
    if (isFollowing) view.scrollTop = view.scrollHeight;
  });

  /** @param {RunEvent} event */
  function take(event) {
    const decoder = decoders.get(event.type);
    const bytes = Uint8Array.from(atob(event.base64 ?? ""), (x) => x.charCodeAt(0));
    const text = decoder ? (event.text ?? decoder.decode(bytes, { stream: true })) : noteOf(event);
    if (!text) return;
    pending.push({ text, isNote: !decoder });
    pendingLength += text.length;
    if (pendingLength > 4 * CHARACTERS_MAX) shed();
    draw();
  }

  /** @param {Run} now */
  function show(now) {
    const why = now.started ? "What it prints appears here at once." : "It waits for a worker.";
    fill(
      none,
      isOver(now) ? empty("No output", "It printed nothing.") : empty("No output yet", why),
    );
    draw();
  }
  return { node: h("div", "", box, none), take, show };
}
