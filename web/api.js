// Requests to the server. The session's cookie goes with each, and no script can read it.

export const ROOT = "/api/v1";

/** `status` is 0 if the server did not answer. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Has the events "signed-out", "lost" and "reached". */
export const link = new EventTarget();

/** A tag for a path, whose values each stay one segment.
 * @param {TemplateStringsArray} parts @param {(string | number)[]} values */
export const at = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @param {string} name OWNER/NAME */
export function repositoryPath(name) {
  const [owner, rest] = name.split("/");
  return at`/repositories/${owner}/${rest}`;
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const reply = await fetch(ROOT + path, options).catch((error) => {
    if (options?.signal?.aborted) throw error;
    link.dispatchEvent(new Event("lost"));
    throw new Refusal(0, "the server does not answer");
  });
  link.dispatchEvent(new Event(reply.status === 502 ? "lost" : "reached"));
  if (reply.ok) return reply;
  if (reply.status === 401) link.dispatchEvent(new Event("signed-out"));
  const problem = await reply.json().catch(() => null);
  throw new Refusal(reply.status, problem?.error?.message ?? `the server answered ${reply.status}`);
}

/** @param {string} path */
export const get = async (path) => (await request(path)).json();

/** @param {string} method @param {string} path @param {object} [body] */
export async function send(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: body && JSON.stringify(body) })).json();
}

/** The first items of a list, and whether it has more.
 * @param {string} path @param {number} most @param {Record<string, string>} [filters] */
export async function list(path, most, filters = {}) {
  /** @type {any[]} */
  const items = [];
  const query = new URLSearchParams(filters);
  for (;;) {
    query.set("limit", String(Math.min(200, most - items.length)));
    const page = await get(`${path}?${query}`);
    items.push(...page.items);
    if (!page.next || items.length >= most) return { items, more: Boolean(page.next) };
    query.set("after", page.next);
  }
}

/** @param {string} path */
export const all = async (path) => (await list(path, Infinity)).items;

/** The start of a text, and whether that is all of it. @param {string} path @param {number} most */
export async function startOf(path, most) {
  const reader = (await request(path)).body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let bytes = 0; reader && bytes <= most;) {
    const { value } = await reader.read();
    if (!value) return { text, isWhole: true };
    text += decoder.decode(value.subarray(0, most - bytes), { stream: true });
    bytes += value.length;
  }
  await reader?.cancel();
  return { text, isWhole: false };
}
