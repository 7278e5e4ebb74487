// A run's change set and the gate's verdict. A refused one is shown like any other.
import { at, get, Refusal, startOf } from "./api.js";
import { drawFile, ROWS_AT_ONCE, stat } from "./diff.js";
import { fill, h, oneLine } from "./dom.js";
import { plural, size } from "./format.js";
import { readPatch } from "./patch.js";
import { summaryList } from "./run_summary.js";
import { isOver } from "./runs.js";
import { site } from "./session.js";
import { button, callout, download, empty, sentence } from "./widgets.js";

const PATCH_BYTES_MAX = 4 * 2 ** 20;
const FILES_MAX = 500;
const OPEN_ROWS_MAX = 2000; // further files start out closed
const ON_REQUEST = "on request";

/** @param {Run} run */
const noChanges = (run) =>
  isOver(run)
    ? empty("No changes", "It left no change set.")
    : empty("No changes yet", "The gate judges the change when a command has ended.");

/** What the run left beside its change. @param {Run} run */
function drawRest(run) {
  const list = summaryList(run, ({ topic }) => topic === "results");
  return list && callout("warn", "The run also left", list);
}

/** @param {Gate} gate @param {Map<string, () => void>} reveals By path. */
function drawVerdict({ verdict, findings, omitted, error }, reveals) {
  if (verdict === "pass") return callout("good", "The gate passed this change");
  if (verdict === "error") return callout("warn", "The gate could not finish", error);
  const items = findings.map(({ path, line, message }) => {
    const place = path && oneLine(path) + (line ? `:${line}` : "");
    const reveal = reveals.get(path ?? "");
    const label =
      place && (reveal ? button(place, reveal, { class: "link" }) : h("code", "", place));
    return h("li", "", label, " ", message);
  });
  const more = omitted ? h("li", "", `and ${omitted} more`) : null;
  return callout("bad", "The gate refused this change", h("ul", "", items, more));
}

/** @param {Run} run */
async function drawChanges(run) {
  const { id } = run;
  /** @type {{gate: Gate, changes?: Totals, tip?: string}} */
  const { gate, changes, tip } = await get(at`/runs/${id}/changes`);
  if (gate.verdict === "empty") return noChanges(run);
  const path = at`/runs/${id}/patch`;
  /** @type {Map<string, () => void>} */
  const reveals = new Map();
  const patch = await startOf(path, PATCH_BYTES_MAX).catch((error) => {
    if (error instanceof Refusal && error.status === 409) return sentence(error);
    throw error;
  });
  if (typeof patch === "string" || !patch.text) {
    const why = typeof patch === "string" ? patch : "No patch was kept of this change.";
    return [drawVerdict(gate, reveals), empty("No patch", why)];
  }

  const files = readPatch(patch.text)
    .map((file) => ({ file, findings: gate.findings.filter((x) => x.path === file.path) }))
    .sort((a, b) => Math.sign(b.findings.length) - Math.sign(a.findings.length));
  let rows = 0;
  const nodes = files.slice(0, FILES_MAX).map(({ file, findings }) => {
    rows += Math.min(file.rows.length, ROWS_AT_ONCE);
    const { node, reveal } = drawFile(file, findings, tip, rows <= OPEN_ROWS_MAX);
    reveals.set(file.path, reveal);
    return node;
  });
  const cut = patch.isWhole
    ? files.length > FILES_MAX && `${FILES_MAX} of its files are shown.`
    : `The first ${size(PATCH_BYTES_MAX)} of the patch are shown.`;
  const totals = changes && [
    `${plural(changes.file_count, "file")} in ${plural(changes.commits, "commit")}`,
    stat(changes.insertions, changes.deletions),
  ];
  return [
    drawVerdict(gate, reveals),
    cut && callout("warn", "This is not the whole change", `${cut} Download it to read the rest.`),
    h("div", "bar", h("span", "", totals), download(path, `${id}.patch`, "Download")),
    nodes,
  ];
}

/** @returns {Panel} */
export function changesPanel() {
  const node = h("div", "changes");
  let drawn = "";

  /** @param {Run} run */
  async function show(run) {
    // A local thread's change is judged only on request, so that is once each time the tab opens.
    const isOnRequest = site.local && run.kind === "thread" && !isOver(run) && run.repository;
    const now = isOnRequest
      ? ON_REQUEST
      : JSON.stringify([run.verdict, run.record?.tip, run.record?.kept, isOver(run)]);
    if (now === drawn) return;
    const hasChange = isOnRequest || (run.verdict && run.verdict !== "empty");
    fill(node, drawRest(run), hasChange ? await drawChanges(run) : noChanges(run));
    drawn = now;
  }
  return { node, show, open: () => drawn === ON_REQUEST && (drawn = "") };
}
