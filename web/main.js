// Reads the address, and shows its page.
import { link, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { frame, restoreTheme } from "./frame.js";
import { listenForKeys } from "./keys.js";
import { approvalsPage } from "./page_approvals.js";
import { credentialsPage } from "./page_credentials.js";
import { mcpPage } from "./page_mcp.js";
import { membersPage } from "./page_members.js";
import { runPage } from "./page_run.js";
import { runsPage } from "./page_runs.js";
import { secretsPage } from "./page_secrets.js";
import { resumeAfterGitHub, signInPage, takeToken } from "./page_sign_in.js";
import { workspacePage } from "./page_workspace.js";
import { enterPreview } from "./run_previews.js";
import { forget, load, me } from "./session.js";
import { failure } from "./widgets.js";

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["runs", runsPage],
  ["runs/", runPage],
  ["approvals", approvalsPage],
  ["secrets", secretsPage],
  ["mcp", mcpPage],
  ["credentials", credentialsPage],
  ["members", membersPage],
  ["workspace", workspacePage],
  ["previews/", enterPreview],
]);

let leaving = new AbortController();

/** An id has no dot or slash, so an address cannot steer a request to another route. */
function readAddress() {
  const found = /^(?:#\/?([a-z-]*)(?:\/([\w-]+))?(?:\?(.*))?)?$/.exec(location.hash);
  const place = found ? found[1] || "runs" : "";
  return { place, id: found?.[2] ?? "", query: new URLSearchParams(found?.[3]) };
}

/** @param {Me} member @param {string} place @param {Visit} visit */
async function showPage(member, place, visit) {
  const main = h("main", { "aria-busy": "true" });
  fill(document.body, frame(member, place, main, visit.signal));
  scrollTo(0, 0);
  try {
    const page = PAGES.get(visit.id ? `${place}/` : place);
    if (!page) throw new Refusal(404, "the dashboard has no such page");
    fill(main, await page(visit));
  } catch (error) {
    fill(main, failure(error, route));
  }
  main.ariaBusy = null;
  const title = main.querySelector("h1, h2")?.textContent?.slice(0, 60);
  if (!visit.signal.aborted) document.title = title ? `${title} · Postern` : "Postern";
}

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const { place, id, query } = readAddress();
  try {
    const problem = place === "sign-in" ? await takeToken(query) : "";
    await load();
    if (signal.aborted) return;
    if (!me || problem) {
      document.title = "Sign in · Postern";
      fill(
        document.body,
        signInPage(problem, () => (place === "sign-in" ? goHome() : route())),
      );
      document.querySelector("input")?.focus();
    } else if (place === "sign-in") goHome();
    else await showPage(me, place, { id, query, signal });
  } catch (error) {
    if (!signal.aborted) fill(document.body, h("main", "alone", failure(error, route)));
  }
}

function goHome() {
  history.replaceState(null, "", "#/runs");
  route();
}

link.addEventListener("signed-out", () => {
  if (!me) return;
  forget();
  route();
});
addEventListener("hashchange", route);
restoreTheme();
listenForKeys();
resumeAfterGitHub();
route();
