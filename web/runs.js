// How a run is named and summed up, in the list and on its page.
import { commandLine, duration } from "./format.js";
import { badge } from "./widgets.js";

export const GOING = ["admitting", "queued", "running", "idle"];
const TITLE_MAX = 300;
const REFUSED_EXIT = 123;

/** @param {Run} run */
export const isOver = (run) => !GOING.includes(run.status);

/** @param {Run} run */
export function titleOf(run) {
  const topic = run.number ? `#${run.number}` : "a change";
  if (run.kind === "ship") return `Ship ${topic}`;
  if (run.kind === "review") return `Review ${topic}`;
  if (run.kind === "comment") return `Answer a comment on ${topic}`;
  if (run.kind === "publish") return `Publish ${run.target}`;
  if (run.kind === "thread") return run.agent ? `Thread with ${run.agent}` : "Thread";
  return (
    commandLine(run.command ?? [])
      .slice(0, TITLE_MAX)
      .replace(/[ \t\n]+/g, " ") || run.id
  );
}

/** @param {Run} run */
export function statusOf({ status, exit_code, verdict }) {
  const isRefused = exit_code === REFUSED_EXIT && verdict === "refuse";
  if (status === "finished" && exit_code && !isRefused)
    return badge(`exit ${exit_code}`, "dot bad");
  if (status === "finished") return badge(status, isRefused ? "dot" : "dot good");
  if (status === "running") return badge(status, "dot live");
  return badge(status, ["failed", "rejected", "interrupted"].includes(status) ? "dot bad" : "dot");
}

/** @param {Run} run */
export function verdictOf({ verdict, url }) {
  if (verdict === "refuse") return badge("refused", "bad");
  if (verdict === "error") return badge("gate error", "warn");
  return verdict === "pass" && badge(url ? "published" : "passed", "good");
}

/** @param {Run} run */
export function lengthOf(run) {
  const end = run.ended ?? (run.status === "running" ? Date.now() : 0);
  return run.started && end ? duration(end - run.started) : "";
}
