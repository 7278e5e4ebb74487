// What GitHub grants for each repository, and the logins of subscriptions. Never a token.
import { all, at, get, repositoryPath } from "./api.js";
import { collection } from "./collection.js";
import { fill, h } from "./dom.js";
import { may } from "./session.js";
import {
  badge,
  button,
  chips,
  empty,
  exposureWarning,
  heading,
  sentence,
  shellHint,
  table,
  when,
} from "./widgets.js";

const CHECKED_AT_ONCE = 10; // each check is a request to GitHub

/** @param {Repository} repository @param {HTMLElement} cell */
async function check({ name }, cell) {
  fill(cell, h("span", "dim", "Asking GitHub…"));
  try {
    /** @type {{kind: string, login?: string, granted?: object, unavailable?: string[]}} */
    const {
      kind,
      login,
      granted = {},
      unavailable = [],
    } = await get(`${repositoryPath(name)}/credential`);
    fill(
      cell,
      h(
        "div",
        "",
        badge(
          unavailable.length > 0 ? "limited" : "works",
          unavailable.length > 0 ? "dot warn" : "dot good",
        ),
        h("span", "dim", ` · ${kind} ${login ?? ""}`),
      ),
      chips(
        Object.entries(granted).map((pair) => pair.join(": ")),
        "",
      ),
      unavailable.length > 0 && h("div", "", `Not available: ${unavailable.join(", ")}`),
    );
  } catch (error) {
    fill(cell, h("div", "", badge("failing", "dot bad")), h("div", "", sentence(error)));
  }
}

/** @param {AbortSignal} signal */
async function github(signal) {
  /** @type {Repository[]} */
  const repositories = (await all("/repositories")).sort((a, b) => a.name.localeCompare(b.name));
  if (repositories.length === 0)
    return empty(
      "No repositories",
      "Install the GitHub App on one, and then add it.",
      shellHint(`postern --server ${location.origin} repo add OWNER/NAME`),
    );
  const rows = repositories.map((repository) => {
    const cell = h("div", "credential");
    fill(
      cell,
      h(
        "div",
        "",
        button("Check", () => check(repository, cell)),
      ),
    );
    return { repository, cell };
  });
  (async () => {
    for (const { repository, cell } of rows.slice(0, CHECKED_AT_ONCE))
      if (!signal.aborted) await check(repository, cell);
  })();
  return table(rows, {
    Repository: ({ repository: x }) => [
      h("span", "name", x.name),
      x.status !== "active" && [" ", badge(x.status, "bad")],
    ],
    Project: (x) => x.repository.project,
    Credential: (x) => x.cell,
  });
}

async function subscriptions() {
  const isExposed = (/** @type {Entry} */ x) => x.meta.mode === "exposed";
  const { node } = await collection("/connections", {
    columns: {
      Name: (/** @type {Entry} */ x) => h("span", "name", x.name),
      Agent: (x) => x.meta.agent,
      Member: (x) => x.meta.member,
      Login: (x) => badge(x.meta.mode, isExposed(x) ? "warn" : "good"),
      Updated: (x) => when(x.updated),
    },
    above: (items) => items.filter(isExposed).map((x) => exposureWarning(`“${x.name}”`)),
    none: empty(
      "No subscriptions",
      "An agent can use a plan's login in place of an API key.",
      shellHint(
        `postern --server ${location.origin} connection add codex --from ~/.codex/auth.json`,
      ),
    ),
    mayWrite: may("secret:write"),
    pathOf: (x) => at`/connections/${x.id}`,
    loss: "New runs cannot use it. This does not log out at the provider.",
  });
  return node;
}

/** @type {Page} */
export async function credentialsPage({ signal }) {
  const [forge, logins] = await Promise.all([
    may("credential:read") && may("project:read") && github(signal),
    may("secret:read") && subscriptions(),
  ]);
  return [
    heading("Credentials", "What the server can do on your behalf. No token is ever shown."),
    forge && h("section", "part", h("h2", "", "GitHub"), forge),
    logins && h("section", "part", h("h2", "", "Subscriptions"), logins),
  ];
}
