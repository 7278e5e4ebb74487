// Numbers, times and commands as a person reads them.

/** @param {number} value */
export const count = (value) => Number(value).toLocaleString("en");

/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return plural(bytes, "byte");
  return bytes < 2 ** 20
    ? `${Math.round(bytes / 1024)} KiB`
    : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (seconds < 60) return ms < 1000 ? "<1s" : `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** @param {number} time */
export function relative(time) {
  const minutes = Math.round(Math.abs(Date.now() - time) / 60_000);
  const hours = Math.round(minutes / 60);
  const span =
    minutes < 60 ? `${minutes}m` : hours < 48 ? `${hours}h` : `${Math.round(hours / 24)}d`;
  if (minutes === 0) return "now";
  return time > Date.now() ? `in ${span}` : `${span} ago`;
}

/** @param {string[]} words */
export function commandLine(words) {
  const quote = (/** @type {string} */ word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return words.map(quote).join(" ");
}

/** The items of a list that was typed with commas or spaces. @param {string} text */
export const words = (text) => text.split(/[\s,]+/).filter(Boolean);
