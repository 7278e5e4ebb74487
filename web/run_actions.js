// What one can do to a run, and how an issue is shipped.
import { all, at, repositoryPath, send } from "./api.js";
import { fill, h } from "./dom.js";
import { ask, checkbox, confirm, input, select, textarea } from "./forms.js";
import { isOver } from "./runs.js";
import { mayManage } from "./session.js";
import { button, exposureWarning, toast } from "./widgets.js";

export async function shipIssue() {
  /** @type {[Repository[], Project[]]} */
  const [repositories, projects] = await Promise.all([all("/repositories"), all("/projects")]);
  const names = repositories.map((x) => x.name).sort();
  const menu = select("Repository", "repository", names);
  const warning = h("div");
  function warn() {
    const chosen = repositories.find((x) => x.name === menu.querySelector("select")?.value);
    const { connection, accept_exposure } =
      projects.find((x) => x.name === chosen?.project)?.options ?? {};
    const subject = `This project accepts exposure. A subscription such as “${connection}” that`;
    fill(warning, connection && accept_exposure && exposureWarning(subject));
  }
  menu.addEventListener("change", warn);
  warn();
  const fields = [
    h(
      "p",
      "",
      "The agent works on the issue. If the gate passes its change, a pull request is opened.",
    ),
    menu,
    input("Issue number", "number", { type: "number", min: 1, required: true, autofocus: true }),
    textarea("Further instructions", "prompt", { placeholder: "Optional" }),
    warning,
  ];
  ask("Ship an issue", fields, "Ship", async ({ repository, number, prompt }) => {
    const path = repositoryPath(repository) + at`/issues/${number}/ship`;
    const run = await send("POST", path, { prompt: prompt || undefined });
    location.hash = at`#/runs/${run.id}`;
  });
}

/** @param {Run} run @param {() => unknown} refresh */
function publish(run, refresh) {
  const fields = [
    h(
      "p",
      "",
      "The commits that the gate passed are pushed to a branch, and a pull request is opened.",
    ),
    input("Title", "title", { maxlength: 250, placeholder: "Optional" }),
    input("Branch", "branch", { placeholder: `postern/${run.id}` }),
    checkbox("Open it as a draft", "draft"),
  ];
  ask("Ship this change", fields, "Ship", async ({ title, branch, draft }) => {
    const made = await send("POST", at`/runs/${run.id}/publication`, {
      title: title || undefined,
      branch: branch || undefined,
      draft: draft ? true : undefined,
    });
    if (made.id !== run.id) return void (location.hash = at`#/runs/${made.id}`);
    toast("Published.");
    refresh();
  });
}

/** @param {Run} run @param {() => unknown} refresh */
function end(run, refresh) {
  const post = (/** @type {string} */ path) => () => send("POST", path, {}).then(refresh);
  if (run.kind === "thread") {
    const text = "It ends for good. Its change is kept.";
    confirm("Stop this thread?", text, "Stop thread", post(at`/threads/${run.id}/stop`));
  } else {
    const text = "Its processes are killed. What has already left for GitHub is not called back.";
    confirm("Cancel this run?", text, "Cancel run", post(at`/runs/${run.id}/cancel`));
  }
}

/** @param {Run} run @param {() => unknown} refresh */
export function actionsOf(run, refresh) {
  const isThread = run.kind === "thread";
  const hasWork =
    run.verdict === "pass" && run.kind !== "publish" && (isThread || (isOver(run) && !run.url));
  return [
    !isOver(run) &&
      mayManage("run:write", run) &&
      button(isThread ? "Stop" : "Cancel", () => end(run, refresh), { id: "end", "data-key": "c" }),
    hasWork &&
      mayManage("run:publish", run) &&
      button("Ship", () => publish(run, refresh), {
        id: "ship",
        class: "primary",
        "data-key": "s",
      }),
  ];
}
