// The column beside a run: what it is, what it used, and what was decided for it.
import { at } from "./api.js";
import { h, oneLine, outLink } from "./dom.js";
import { commandLine, count } from "./format.js";
import { summaryList } from "./run_summary.js";
import { isOver, lengthOf } from "./runs.js";
import { badge, facts, when } from "./widgets.js";

const DECIDED_MAX = 20;

/** @param {string} title @param {Child[]} body */
const part = (title, ...body) => h("section", "", h("h2", "", title), body);

/** @param {Run} run */
function details(run) {
  const { repository, publication, connection, agent, isolation } = run.record ?? {};
  const pushed = publication?.pushes.findLast((x) => x.outcome === "accepted");
  return facts({
    "Pull request": run.url && outLink(run.url, run.url.replace(/^.*\/pull\/(\d+).*$/, "#$1")),
    "Pushed to": pushed && h("code", "", pushed.branch),
    Publishes: run.target && h("a", { href: at`#/runs/${run.target}` }, run.target),
    Repository: run.repository,
    Base:
      repository?.base &&
      h("code", "", `${repository.branch ?? ""} ${repository.base.slice(0, 7)}`),
    Project: run.project,
    Channel: run.channel,
    Agent: run.agent ?? agent,
    Subscription: connection && `${connection.name}, ${connection.mode}`,
    Isolation: isolation?.kind,
    Tier: run.tier,
    By: run.creator,
    Created: when(run.created),
    Duration: lengthOf(run),
    Attempts: run.attempts > 1 && run.attempts,
    "Exit code": run.exit_code,
  });
}

/** @param {number} used @param {number} most 0 for no budget. */
const spent = (used, most) =>
  most ? [`${count(used)} of ${count(most)}`, h("meter", { value: used, max: most })] : count(used);

/** @param {Run} run */
function tokenUse(run) {
  const usage = run.record?.usage;
  if (!usage)
    return h("p", "dim", isOver(run) ? "None was recorded." : "It is counted at the end.");
  if (!usage.requests) return h("p", "dim", "It made no request to a model.");
  return [
    facts({
      Tokens: spent(usage.input_tokens + usage.output_tokens, usage.max_tokens),
      Input: count(usage.input_tokens),
      "Of that, cached": count(usage.cached_tokens),
      Output: count(usage.output_tokens),
      Requests: spent(usage.requests, usage.max_requests),
      Estimated: usage.estimated_requests > 0 && count(usage.estimated_requests),
    }),
    usage.budget_reached && badge(`budget of ${usage.budget_reached} reached`, "warn"),
  ];
}

/** @param {Asked} asked */
const decision = ({ outcome, what, by }) =>
  h(
    "p",
    "decided",
    badge(outcome, outcome === "approved" ? "good" : outcome === "denied" ? "bad" : ""),
    by && h("span", "dim", ` by ${by}`),
    h("code", "", oneLine(what)),
  );

/** @param {Run} run */
export function factsOf(run) {
  const decided = run.record?.approvals?.filter((x) => x.outcome) ?? [];
  const title = decided.length > DECIDED_MAX ? `The last ${DECIDED_MAX} approvals` : "Approvals";
  const next = summaryList(run, ({ kind }) => kind === "next");
  return [
    part("Details", details(run)),
    next && part("Next, in a terminal", next),
    part("Token use", tokenUse(run)),
    decided.length > 0 && part(title, decided.slice(-DECIDED_MAX).map(decision)),
    run.command &&
      part("Command", h("pre", { tabindex: 0 }, commandLine(run.command).slice(0, 30_000))),
  ];
}
