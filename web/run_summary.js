// The lines of `postern show` that the dashboard has no view of its own for.
import { h, oneLine } from "./dom.js";

/** @param {SummaryLine} line */
const drawLine = ({ pieces }) =>
  h(
    "li",
    "",
    pieces.map(({ style, text }) =>
      style === "command" ? [h("code", "", oneLine(text)), " "] : oneLine(text),
    ),
  );

/**
 * A list of the run's summary lines that `wanted` picks, or null if it picks none.
 * @param {Run} run @param {(line: SummaryLine) => boolean} wanted
 */
export function summaryList({ summary = [] }, wanted) {
  const lines = summary.filter(wanted);
  return lines.length ? h("ul", "summary-lines", lines.map(drawLine)) : null;
}
