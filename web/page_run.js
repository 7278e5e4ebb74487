// One run: its head, what waits, its tabs and its facts, all kept up by its events.
import { all, at, get } from "./api.js";
import { approvalList } from "./approvals.js";
import { fill, h, redrawer } from "./dom.js";
import { actionsOf } from "./run_actions.js";
import { artifactsPanel } from "./run_artifacts.js";
import { changesPanel } from "./run_changes.js";
import { conversationPanel } from "./run_conversation.js";
import { factsOf } from "./run_facts.js";
import { networkPanel } from "./run_network.js";
import { outputPanel } from "./run_output.js";
import { previewsPanel } from "./run_previews.js";
import { reviewPanel } from "./run_review.js";
import { summaryList } from "./run_summary.js";
import { isOver, lengthOf, statusOf, titleOf, verdictOf } from "./runs.js";
import { mayManage, site } from "./session.js";
import { follow } from "./stream.js";
import { tabs } from "./tabs.js";
import { coalesced, every } from "./timing.js";
import { callout, exposureWarning } from "./widgets.js";

const REFRESH_MS = 3000;

/** @param {Run} run @param {() => unknown} refresh */
const headOf = (run, refresh) => [
  h("div", "crumbs", h("a", { href: "#/runs" }, "Runs"), "/", h("code", "", run.id)),
  h(
    "header",
    "heading",
    h("div", "title", h("h1", run.kind, titleOf(run)), statusOf(run), verdictOf(run)),
    h("div", "actions", actionsOf(run, refresh)),
  ),
];

// The reason is shown below, and the Changes tab has the verdict and the other results.
const SHOWN_ELSEWHERE = ["error", "verdict", "results"];

/** @param {Run} run */
function noticesOf(run) {
  const { status, record, reason = record?.error } = run;
  const warnings = summaryList(
    run,
    ({ kind, topic }) => kind === "warning" && !SHOWN_ELSEWHERE.includes(topic),
  );
  const isBad = status === "failed" || status === "rejected";
  return [
    record?.connection?.mode === "exposed" &&
      exposureWarning(`This run's subscription, “${record.connection.name}”,`),
    reason && callout(isBad ? "bad" : "", isBad ? "It could not be done" : "Reason", reason),
    warnings && callout("warn", "Warnings", warnings),
  ];
}

/** @param {Run} run @param {(tab: string, label: Child) => void} mark */
function panelsOf(run, mark) {
  const isTeamThread = run.kind === "thread" && !site.local;
  /** @type {Record<string, Panel>} */
  const panels = {};
  if (isTeamThread) panels.conversation = conversationPanel(run);
  if (run.kind === "review" && !site.local) panels.review = reviewPanel();
  panels.output = outputPanel(run);
  panels.network = networkPanel(run, (label) => mark("network", label));
  if (run.kind !== "review") panels.changes = changesPanel();
  panels.artifacts = artifactsPanel();
  if (isTeamThread && site.previews) panels.previews = previewsPanel();
  return panels;
}

/** @type {Page} */
export async function runPage({ id, query, signal }) {
  /** @type {Run} */
  let run = await get(at`/runs/${id}`);
  const [head, notices, side] = [h("div"), h("div", "notices"), h("aside", "run-facts")];
  const [drawHead, drawNotices, drawSide] = [head, notices, side].map(redrawer);
  const refresh = coalesced(async () => {
    if (signal.aborted) return;
    run = await get(at`/runs/${id}`);
    draw();
    const waiting = run.status === "running" ? await all("/approvals") : [];
    approvals.update(
      waiting.filter((x) => x.run === id),
      () => mayManage("approval:write", run),
    );
  });
  const approvals = approvalList(refresh);
  const panels = panelsOf(run, (name, label) => fill(strip.marks[name], label));
  const first = query.get("tab") ?? (run.verdict === "refuse" ? "changes" : "");
  const strip = tabs(panels, first, () => run);

  function draw() {
    drawHead([run.status, run.verdict, run.url, run.exit_code], () => headOf(run, refresh));
    drawNotices(run, () => noticesOf(run));
    drawSide([run, lengthOf(run)], () => factsOf(run));
    const files = run.record?.changes?.file_count;
    if (files && panels.changes) fill(strip.marks.changes, h("span", "count", files));
    strip.refresh();
  }

  draw();
  every(REFRESH_MS, signal, async () => isOver(run) || refresh());
  follow(id, signal, (event) => {
    Object.values(panels).forEach((panel) => panel.take?.(event));
    if (["status", "approval", "command", "message"].includes(event.type)) refresh();
  }).then(refresh);
  return [head, notices, approvals.node, h("div", "run-body", strip.node, side)];
}
