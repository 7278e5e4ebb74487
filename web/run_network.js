// The timeline of what the edge allowed and denied, and of what then failed.
import { at } from "./api.js";
import { fill, h, oneLine } from "./dom.js";
import { count, duration } from "./format.js";
import { checkbox } from "./forms.js";
import { coalesced } from "./timing.js";
import { badge, download, empty } from "./widgets.js";

const ROWS_MAX = 500;
const BARS = 72;
const TICK_MS = 50;

/** @typedef {{decision: Decision, key: string, times: number}} Row */
/** @typedef {{allowed: number, denied: number}} Tally */

/** Repeats become one row. @param {Row[]} rows @param {Decision} decision */
function keep(rows, decision) {
  const key = JSON.stringify({ ...decision, time: 0 });
  const last = rows.at(-1);
  if (last?.key === key) last.times++;
  else if (rows.push({ decision, key, times: 1 }) > ROWS_MAX) rows.shift();
}

/** @param {Row} row @param {number} began */
function drawRow({ decision: d, times }, began) {
  const ms = Math.max(0, Date.parse(d.time) - began);
  const port = d.port && d.port !== 443 ? `:${d.port}` : "";
  const target = h(
    "code",
    "",
    d.method && h("span", "dim", `${d.method} `),
    h("b", "", oneLine((d.host ?? "") + port)),
    oneLine(d.path ?? ""),
  );
  return h(
    "li",
    "",
    h(
      "span",
      { class: "dim offset", title: d.time },
      `+${ms < 60_000 ? `${(ms / 1000).toFixed(1)}s` : duration(ms)}`,
    ),
    h("span", "", badge(d.decision, d.decision === "allowed" ? "dot good" : "dot bad")),
    h(
      "div",
      "",
      target,
      times > 1 && h("span", "count", `×${count(times)}`),
      d.credential && h("span", "count", `with ${d.credential}`),
      d.message && h("div", "dim", d.message),
    ),
  );
}

/** @param {Map<number, Tally>} ticks @param {number} began */
function drawChart(ticks, began) {
  const first = Math.floor(began / TICK_MS);
  const span = [...ticks.keys()].reduce((most, tick) => Math.max(most, tick - first + 1), BARS);
  const bars = Array.from({ length: BARS }, () => ({ allowed: 0, denied: 0 }));
  for (const [tick, { allowed, denied }] of ticks) {
    const bar = bars[Math.max(0, Math.floor(((tick - first) / span) * BARS))];
    bar.allowed += allowed;
    bar.denied += denied;
  }
  const tallest = Math.max(...bars.map((x) => x.allowed + x.denied));
  const block = (/** @type {number} */ value, /** @type {string} */ kind) => {
    const node = h("i", kind);
    node.style.height = `${(100 * value) / tallest}%`;
    return value > 0 && node;
  };
  return [
    h(
      "div",
      "bars",
      bars.map((x) => h("span", "", block(x.denied, "bad"), block(x.allowed, "good"))),
    ),
    h("div", "axis", h("span", "", "start"), h("span", "", `+${duration(span * TICK_MS)}`)),
  ];
}

/** @param {Run} run @param {(label: Child) => void} mark @returns {Panel} */
export function networkPanel(run, mark) {
  // Denials have a list of their own, so that a flood of allowed requests cannot push them out.
  /** @type {{all: Row[], denied: Row[]}} */
  const rows = { all: [], denied: [] };
  /** @type {Map<number, Tally>} */
  const ticks = new Map();
  const total = { allowed: 0, denied: 0, failed: 0 };
  const faults = () =>
    /** @type {const} */ (["denied", "failed"])
      .filter((kind) => total[kind] > 0)
      .map((kind) => `${count(total[kind])} ${kind}`)
      .join(", ");
  const [sum, limit] = [h("span"), h("span", "dim")];
  const chart = h("div", { class: "chart", "aria-hidden": "true" });
  const list = h("ol", "timeline");
  const only = checkbox("Only denied or failed", "denied");
  const file = download(at`/runs/${run.id}/network`, `${run.id}.jsonl`, "Download");
  const box = h(
    "div",
    "box",
    h("div", "bar", sum, only),
    chart,
    list,
    h("div", "bar", limit, file),
  );
  const none = empty(
    "No network decisions",
    "Each request that the run makes is listed here, allowed or denied.",
  );
  const node = h("div", "", none);

  const draw = coalesced(() => {
    mark(faults() !== "" && h("span", "count bad", faults()));
    if (!node.isConnected || rows.all.length === 0) return;
    const began = run.started ?? run.created;
    const shown = only.querySelector("input")?.checked ? rows.denied : rows.all;
    fill(sum, `${count(total.allowed)} allowed, ${faults() || "0 denied"}`);
    fill(chart, drawChart(ticks, began));
    fill(
      list,
      shown.map((row) => drawRow(row, began)),
    );
    fill(limit, shown.length === ROWS_MAX && `These are the last ${ROWS_MAX}.`);
    if (!box.isConnected) fill(node, box);
  });
  only.addEventListener("change", draw);

  /** @param {Decision} decision */
  function note(decision) {
    const kind = decision.decision;
    keep(rows.all, decision);
    if (kind !== "allowed") keep(rows.denied, decision);
    if (kind === "failed") total.failed++;
    const tick = Math.floor(Date.parse(decision.time) / TICK_MS);
    if ((kind !== "allowed" && kind !== "denied") || Number.isNaN(tick)) return;
    const tally = ticks.get(tick) ?? { allowed: 0, denied: 0 };
    ticks.set(tick, tally);
    tally[kind]++;
    total[kind]++;
  }

  let drawnAt = -1;
  return {
    node,
    take({ decisions }) {
      decisions?.forEach(note);
      if (decisions) draw();
    },
    show(now) {
      run = now;
      const seen = total.allowed + total.denied + total.failed;
      if (drawnAt !== seen) draw();
      drawnAt = seen;
    },
  };
}
