// The workspace's members, their roles and their grants.
import { at, send } from "./api.js";
import { addButton, collection } from "./collection.js";
import { h } from "./dom.js";
import { words } from "./format.js";
import { ask, input, select } from "./forms.js";
import { may, me } from "./session.js";
import { badge, chips, heading } from "./widgets.js";

/** @param {Member | null} member @param {() => unknown} reload */
function edit(member, reload) {
  const { actions, repos, channels } = member?.grants ?? {};
  const fields = [
    h(
      "div",
      "pair",
      input("Name", "name", { value: member?.name, readonly: Boolean(member), required: true }),
      select("Role", "role", ["member", "admin", "owner"], member?.role),
      input(
        "GitHub id",
        "github",
        { value: member?.github_id, type: "number", min: 1 },
        "The account's number, not its login.",
      ),
      input("Slack id", "slack", { value: member?.slack_id }, "As in U024BE7LH."),
    ),
    input(
      "Further actions",
      "actions",
      { value: actions?.join(", ") },
      "Beyond the role's, such as agent:run:ship.",
    ),
    h(
      "div",
      "pair",
      input("Restricted repositories", "repos", { value: repos?.join(", ") }),
      input("Channels", "channels", { value: channels?.join(", ") }),
    ),
  ];
  ask(member ? `Edit ${member.name}` : "Add a member", fields, "Save", async (values) => {
    const { name, role, github, slack } = values;
    const grants = Object.fromEntries(
      ["actions", "repos", "channels"].map((x) => [x, words(values[x])]),
    );
    const body = { role, grants, github_id: Number(github), slack_id: slack };
    if (member) await send("PATCH", at`/members/${name}`, body);
    else await send("POST", "/members", { ...body, name, github_id: body.github_id || undefined });
    await reload();
  });
}

/** @param {Member} member */
const grantsOf = ({ grants }) =>
  chips(
    Object.entries(grants).flatMap(([kind, list]) =>
      list.map((x) => (x === "all" ? `all ${kind}` : x)),
    ),
  );

/** @type {Page} */
export async function membersPage() {
  const mayWrite = may("member:write");
  const members = await collection("/members", {
    columns: {
      Name: (/** @type {Member} */ x) => [
        h("span", "name", x.name),
        x.name === me?.member && h("span", "count", "you"),
      ],
      Role: (x) => badge(x.role),
      "GitHub id": (x) => x.github_id ?? chips([]),
      "Slack id": (x) => x.slack_id || chips([]),
      Grants: grantsOf,
    },
    none: null,
    mayWrite,
    pathOf: (x) => at`/members/${x.name}`,
    loss: "Their tokens and runs end, and their secrets and subscriptions are removed.",
    change: ["Edit", (x) => edit(x, reload)],
  });
  const reload = () => members.reload();
  const lead = "One with a GitHub id can sign in with that account.";
  return [
    heading("Members", lead, mayWrite && addButton("Add a member", () => edit(null, reload))),
    members.node,
  ];
}
