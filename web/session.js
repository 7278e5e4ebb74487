// Who is signed in, and what to offer them. The server decides what they may really do.
import { get, Refusal, request } from "./api.js";

/** @type {Site} */
export let site;
/** @type {Me | null} */
export let me = null;

export async function load() {
  if (me) return;
  site = await get("/session");
  if (site.signed_in) me = await get("/me");
}

export function forget() {
  me = null;
}

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Refusal(401, "that is not a token");
  await request("/session", { method: "POST", headers: { Authorization: `Bearer ${token}` } });
  forget();
  await load();
  if (!me)
    throw new Refusal(401, "the browser did not keep the cookie, which needs HTTPS or localhost");
}

/** @param {string} action */
export const may = (action) => me?.actions.includes(action) ?? false;

/** @param {string} action @param {Run} run */
export const mayManage = (action, run) =>
  may(action) && (run.creator === me?.member || may("run:manage"));

/** @param {Run} thread */
export const maySteer = (thread) => may("run:write") && thread.creator === me?.member;
