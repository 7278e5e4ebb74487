// What a review found.
import { h, oneLine, redrawer } from "./dom.js";
import { isOver } from "./runs.js";
import { badge, empty } from "./widgets.js";

const TONES = new Map([
  ["critical", "bad"],
  ["high", "bad"],
  ["medium", "warn"],
]);

/** @param {Review} review */
const drawReview = ({ summary, tally, findings = [] }) => [
  summary && h("p", "prose", summary),
  findings.map(({ severity, title, path, line, body }) =>
    h(
      "article",
      "message",
      h("header", "", badge(severity, TONES.get(severity)), h("strong", "", title)),
      h("code", "dim", oneLine(path), line > 0 && `:${line}`),
      h("p", "prose", body),
    ),
  ),
  findings.length === 0 ? empty("No findings", tally ?? "") : h("p", "dim", tally),
];

/** @returns {Panel} */
export function reviewPanel() {
  const node = h("div", "stack");
  const redraw = redrawer(node);
  return {
    node,
    show: (run) =>
      redraw([run.review, isOver(run)], () => {
        if (run.review?.findings) return drawReview(run.review);
        return isOver(run)
          ? empty("No review", "It ended without one.")
          : empty("No review yet", "The findings appear here when the agent is done.");
      }),
  };
}
