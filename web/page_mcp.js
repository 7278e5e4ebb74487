// The workspace's MCP servers. The values of their header fields are write-only.
import { at, send } from "./api.js";
import { addButton, collection, scopeField } from "./collection.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { ask, input, select, textarea } from "./forms.js";
import { may } from "./session.js";
import { chips, empty, heading } from "./widgets.js";

/** @param {string} text */
function readFields(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  const pairs = lines.map((line) => /^\s*([^\s:]+):\s*(.*?)\s*$/.exec(line)?.slice(1) ?? []);
  if (pairs.some((pair) => pair.length === 0))
    throw new Error("a header field is written as Name: value");
  return Object.fromEntries(pairs);
}

/** @param {Entry | null} entry @param {() => unknown} reload */
function edit(entry, reload) {
  const meta = entry?.meta ?? {};
  const had = meta.headers?.join(", ");
  const fields = [
    input("Name", "name", { value: entry?.name, readonly: Boolean(entry), required: true }),
    input("Address", "url", {
      value: meta.url,
      type: "url",
      required: true,
      placeholder: "https://mcp.example.com/mcp",
    }),
    h(
      "div",
      "pair",
      select("Transport", "transport", ["http", "sse"], meta.transport),
      input("Profiles", "profiles", { value: meta.profiles?.join(", "), placeholder: "Optional" }),
    ),
    scopeField(entry?.scope, Boolean(entry)),
    textarea(
      "Header fields",
      "headers",
      {
        rows: 2,
        required: Boolean(had),
        spellcheck: "false",
        placeholder: "Authorization: Bearer …",
      },
      had
        ? `Give ${had} again: a value cannot be read back.`
        : "One on each line. The values stay outside the sandbox.",
    ),
    h(
      "div",
      "pair",
      input("Only these tools", "tools", { value: meta.tools?.join(", "), placeholder: "All" }),
      input("Ask before these", "ask", { value: meta.ask?.join(", "), placeholder: "None" }),
    ),
  ];
  ask(entry ? `Replace ${entry.name}` : "Add an MCP server", fields, "Save", async (values) => {
    const lists = ["tools", "ask", "profiles"].map((x) => [
      x,
      values[x].trim() ? words(values[x]) : undefined,
    ]);
    await send("POST", "/mcp", {
      ...values,
      ...Object.fromEntries(lists),
      headers: readFields(values.headers),
    });
    await reload();
  });
}

/** @type {Page} */
export async function mcpPage() {
  const mayWrite = may("mcp:write");
  const servers = await collection("/mcp", {
    columns: {
      Name: (/** @type {Entry} */ x) => h("span", "name", x.name),
      Address: (x) => h("code", "", x.meta.url),
      Scope: (x) => x.scope,
      Fields: (x) => chips(x.meta.headers),
      Tools: (x) => chips(x.meta.tools, "all"),
      "Asks for": (x) => chips(x.meta.ask),
    },
    none: empty(
      "No MCP servers",
      "Add a remote server, and the agents in its scope can call its tools.",
    ),
    mayWrite,
    pathOf: (x) => at`/mcp/${x.id}`,
    loss: "New runs go without it, and its header fields cannot be got back.",
    change: ["Replace", (x) => edit(x, reload)],
  });
  const reload = () => servers.reload();
  const lead = "Remote tools for agents. A run never holds a server's credentials.";
  return [
    heading("MCP servers", lead, mayWrite && addButton("Add a server", () => edit(null, reload))),
    servers.node,
  ];
}
