// Signing in. The page stands in for whichever was asked for, so the address stays.
import { h } from "./dom.js";
import { form, input, submitButton } from "./forms.js";
import { brand } from "./frame.js";
import { load, signIn, site } from "./session.js";
import { callout, shellHint } from "./widgets.js";

const PROBLEMS = new Map([
  ["expired", "That sign-in took too long, or began in another browser or at another address."],
  ["denied", "GitHub says that you declined."],
  [
    "github",
    "GitHub did not confirm who you are. If it happens again, tell the server's operator.",
  ],
  ["busy", "There have been too many sign-ins. Try again in a minute, or use a token."],
  ["stranger", "That GitHub account is not a member here. An admin can add its id."],
  ["several", "That GitHub account is a member of several workspaces. Which one do you mean?"],
  ["link", "A team server takes no token from an address. Paste it below, if it is yours."],
  ["stale", "That address is of an earlier postern ui. Open the one that it printed last."],
]);

/** A link could sign its reader in as somebody else, so only `postern ui` takes one.
 * Returns the name of a problem, or "". @param {URLSearchParams} query */
export async function takeToken(query) {
  const token = query.get("token");
  if (token === null) return query.get("problem") ?? "";
  history.replaceState(null, "", "#/sign-in");
  await load();
  if (!site.local) return "link";
  return signIn(token).then(
    () => "",
    () => "stale",
  );
}

/** GitHub sends the browser back to the first page. */
export function resumeAfterGitHub() {
  const wanted = sessionStorage.getItem("wanted");
  if (!wanted?.startsWith("#/") || location.hash !== "#/") return;
  sessionStorage.removeItem("wanted");
  history.replaceState(null, "", wanted);
}

/** @param {Record<string, string>} values */
function goToGitHub({ workspace }) {
  if (!location.hash.startsWith("#/sign-in")) sessionStorage.setItem("wanted", location.hash);
  location.assign(`/auth/github${workspace ? `?${new URLSearchParams({ workspace })}` : ""}`);
}

/** @param {string} problem @param {() => void} done */
export function signInPage(problem, done) {
  const said = PROBLEMS.get(problem);
  const byGitHub = form(
    goToGitHub,
    problem === "several" && input("Workspace", "workspace", { required: true }),
    submitButton("Continue with GitHub"),
  );
  const byToken = form(
    ({ token }) => signIn(token.trim()).then(done),
    input(
      "Token",
      "token",
      { type: "password", required: true, placeholder: "pst_…" },
      "It is exchanged for a session, and is not kept in this browser.",
    ),
    submitButton("Sign in", site.github ? "" : "primary"),
  );
  const card = h(
    "div",
    "sign-in",
    brand(),
    h("h1", "", "Sign in"),
    said && callout(problem === "several" ? "warn" : "bad", "Not signed in", said),
    site.local
      ? [h("p", "dim", "Open the address that this command prints:"), shellHint("postern ui")]
      : [site.github && [byGitHub, h("div", "or", "or")], byToken],
  );
  return h("main", "alone", card);
}
