// Secrets are written here and never read: the server has no route that gives a value.
import { at, send } from "./api.js";
import { addButton, collection, scopeField } from "./collection.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { ask, checkbox, input, textarea } from "./forms.js";
import { may } from "./session.js";
import { badge, chips, empty, heading, toast, when } from "./widgets.js";

/** @param {Entry} entry */
function reachOf({ class: kind, meta }) {
  if (kind === "model") return badge("model key", "good");
  return meta.hosts?.length
    ? [badge("brokered", "good"), " ", chips(meta.hosts)]
    : badge("runs can read it", "warn");
}

/** @param {Entry | null} entry @param {() => unknown} reload */
function edit(entry, reload) {
  const isFixed = Boolean(entry);
  const fields = [
    input("Name", "name", {
      value: entry?.name,
      readonly: isFixed,
      required: true,
      placeholder: "NPM_TOKEN",
    }),
    textarea(
      "Value",
      "value",
      { class: "masked", rows: 2, required: true, spellcheck: "false", autofocus: isFixed },
      "It cannot be shown again.",
    ),
    scopeField(entry?.scope, isFixed),
    input(
      "Broker it to hosts",
      "hosts",
      { value: entry?.meta.hosts?.join(", "), placeholder: "api.example.com" },
      "A run then gets a placeholder. With none, whoever can start a run can read the value.",
    ),
    checkbox("It is a model's key, for the agent alone", "model", entry?.class === "model"),
  ];
  ask(
    entry ? `Replace ${entry.name}` : "Add a secret",
    fields,
    "Save",
    async ({ hosts, model, ...rest }) => {
      await send("POST", "/secrets", {
        ...rest,
        hosts: hosts ? words(hosts) : undefined,
        model: Boolean(model),
      });
      toast(`Saved ${rest.name}.`);
      await reload();
    },
  );
}

/** @type {Page} */
export async function secretsPage() {
  const mayWrite = may("secret:write");
  const secrets = await collection("/secrets", {
    columns: {
      Name: (/** @type {Entry} */ x) => h("code", "name", x.name),
      Scope: (x) => x.scope,
      Reach: reachOf,
      Updated: (x) => when(x.updated),
    },
    none: empty(
      "No secrets",
      "Begin with a model's key, such as ANTHROPIC_API_KEY. An agent uses it without ever holding it.",
    ),
    mayWrite,
    pathOf: (x) => at`/secrets/${x.id}`,
    loss: "Its value cannot be got back, and new runs go without it.",
    change: ["Replace", (x) => edit(x, reload)],
  });
  const reload = () => secrets.reload();
  const lead = "A value can be replaced or removed, but never read back.";
  return [
    heading("Secrets", lead, mayWrite && addButton("Add a secret", () => edit(null, reload))),
    secrets.node,
  ];
}
