// The list of runs. Its filters are in the address.
import { all, at, list } from "./api.js";
import { h, redrawer } from "./dom.js";
import { options } from "./forms.js";
import { shipIssue } from "./run_actions.js";
import { GOING, lengthOf, statusOf, titleOf, verdictOf } from "./runs.js";
import { may, site } from "./session.js";
import { every } from "./timing.js";
import { button, empty, heading, sentence, shellHint, table, toast, when } from "./widgets.js";

const PAGE = 50;
const REFRESH_MS = 3000;

/** @returns {Promise<Record<string, string[]>>} */
async function choices() {
  if (site.local)
    return {
      status: ["running", "idle", "finished", "failed", "interrupted"],
      kind: ["run", "thread", "review"],
    };
  const repositories = may("project:read") ? await all("/repositories") : [];
  return {
    status: [...GOING, "finished", "failed", "cancelled", "superseded", "rejected"],
    kind: ["run", "thread", "ship", "review", "comment", "publish"],
    repository: repositories.map((x) => x.name).sort(),
  };
}

/** @param {Run[]} runs */
const runTable = (runs) =>
  table(
    runs,
    {
      Status: statusOf,
      Run: (run) =>
        h(
          "a",
          { href: at`#/runs/${run.id}`, id: `run-${run.id}`, class: run.kind, "data-row": true },
          titleOf(run),
        ),
      Change: verdictOf,
      Repository: ({ repository: name }) =>
        name && h("span", { title: name }, site.local ? name.split("/").at(-1) : name),
      By: (run) => run.creator,
      Created: (run) => when(run.created),
      Duration: lengthOf,
    },
    "runs",
  );

const noRuns = () =>
  empty(
    "No runs yet",
    "Start one from a repository, and it appears here as it goes.",
    shellHint(`postern ${site.local ? "" : `--server ${location.origin} `}run -- make test`),
  );

/** @param {Run} run @param {string} text */
const matches = (run, text) =>
  [run.id, titleOf(run), run.repository, run.creator].join("\n").toLowerCase().includes(text);

/** @type {Page} */
export async function runsPage({ query, signal }) {
  const body = h("div");
  const redraw = redrawer(body);
  let most = PAGE;
  let asked = 0;
  /** @type {{items: Run[], more: boolean}} */
  let page = { items: [], more: false };

  function draw() {
    const runs = page.items.filter((x) => matches(x, query.get("q")?.toLowerCase() ?? ""));
    const clear = h("a", { class: "button", href: "#/runs" }, "Clear the filters");
    const none = () => empty("No run matches", "Search looks at the runs that are loaded.", clear);
    redraw([runs, runs.map(lengthOf), page.more, query.size], () => [
      runs.length > 0 ? runTable(runs) : query.size > 0 ? none() : noRuns(),
      page.more &&
        button("Load older runs", () => load((most += PAGE)), { class: "more", id: "more" }),
    ]);
  }

  async function load(count = most) {
    const turn = ++asked;
    const filters = Object.fromEntries([...query].filter(([name]) => name !== "q"));
    const got = await list("/runs", count, filters);
    if (turn !== asked) return;
    page = got;
    draw();
  }

  /** @param {Event} event */
  function filter(event) {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    if (value) query.set(name, value);
    else query.delete(name);
    history.replaceState(null, "", query.size > 0 ? `#/runs?${query}` : "#/runs");
    if (name === "q") draw();
    else load((most = PAGE)).catch((error) => toast(sentence(error), "bad"));
  }

  const [offered] = await Promise.all([choices(), load()]);
  every(REFRESH_MS, signal, load);
  const search = h("input", {
    type: "search",
    name: "q",
    value: query.get("q") ?? "",
    placeholder: "Search",
    "aria-label": "Search",
    "data-key": "/",
    input: filter,
  });
  const menus = Object.entries(offered).map(([name, values]) =>
    h(
      "select",
      { name, "aria-label": name, change: filter },
      h("option", { value: "" }, `Any ${name}`),
      options(values, query.get(name) ?? ""),
    ),
  );
  const mayShip = offered.repository?.length > 0 && may("run:write") && may("run:publish");
  return [
    heading(
      "Runs",
      "",
      mayShip && button("Ship an issue", shipIssue, { class: "primary", "data-key": "s" }),
    ),
    h("div", "filters", search, menus),
    body,
  ];
}
