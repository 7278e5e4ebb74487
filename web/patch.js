// Reads a patch of git's. No DOM.

/** @typedef {{kind: string, text: string, before?: number, after?: number}} Row */
/** @typedef {{path: string, notes: string[], rows: Row[], added: number, removed: number}} FilePatch */

/** @type {Record<string, string>} */
const ESCAPES = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Undoes git's quoting, in which bytes are octal. @param {string} name */
function unquote(name) {
  if (!name.startsWith('"')) return name;
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) => {
    if (!octal) return ESCAPES[letter] ?? letter;
    return decoder.decode(Uint8Array.from(octal.slice(1).split("\\"), (x) => parseInt(`${x}`, 8)));
  });
}

/** Both names are the same, unless a later line tells of a rename. @param {string} names */
const pathOf = (names) => unquote(names.slice((names.length + 1) / 2)).slice("b/".length);

/** @param {FilePatch} file @param {string} line */
function readHeader(file, line) {
  const [, what, value] =
    /^((?:rename|copy) (?:from|to)|(?:new|deleted) file mode|new mode) (.*)$/s.exec(line) ?? [];
  if (line === "GIT binary patch" || line.startsWith("Binary files ")) file.notes.push("binary");
  if (!what) return;
  if (what.endsWith(" to")) file.path = unquote(value);
  else if (what.endsWith(" from")) file.notes.push(`from ${unquote(value)}`);
  else if (what === "deleted file mode") file.notes.push("deleted");
  else if (what === "new mode") file.notes.push(`mode ${value}`);
  else file.notes.push({ 100755: "new, executable", 120000: "new symbolic link" }[value] ?? "new");
}

/** @param {string} text */
export function readPatch(text) {
  /** @type {FilePatch[]} */
  const files = [];
  let [before, after] = [0, 0];
  for (const line of text.split("\n")) {
    const file = files.at(-1);
    const hunk = line[0] === "@" && /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (line.startsWith("diff --git ")) {
      const path = pathOf(line.slice("diff --git ".length));
      files.push({ path, notes: [], rows: [], added: 0, removed: 0 });
    } else if (!file || !line) continue;
    else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.rows.push({ kind: "hunk", text: line });
    } else if (file.rows.length === 0) readHeader(file, line);
    else if (line[0] === "+") {
      file.rows.push({ kind: "added", text: line.slice(1), after: after++ });
      file.added++;
    } else if (line[0] === "-") {
      file.rows.push({ kind: "removed", text: line.slice(1), before: before++ });
      file.removed++;
    } else if (line[0] === "\\") file.rows.push({ kind: "hunk", text: line });
    else file.rows.push({ kind: "same", text: line.slice(1), before: before++, after: after++ });
  }
  return files;
}
