// A run's server-sent events. A browser has six connections to a server, so a hidden tab gives
// its own up, and goes on from the same event when it is shown.
import { at, get, Refusal, request } from "./api.js";
import { isOver } from "./runs.js";
import { pause, whenVisible } from "./timing.js";

const RETRY_MS = 2000;

/** @param {Response} reply @param {(fields: Record<string, string>) => void} take */
async function readEvents(reply, take) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let unread = "", piece; (piece = (await reader?.read())?.value) !== undefined;) {
    const blocks = (unread + piece).split("\n\n");
    unread = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = block.split("\n").map((line) => /^(\w*): ?(.*)$/s.exec(line)?.slice(1) ?? []);
      take(Object.fromEntries(fields));
    }
  }
}

/** Resolves when the run has ended or is gone, or the reader has left.
 * @param {string} id @param {AbortSignal} signal @param {(event: RunEvent) => void} take */
export async function follow(id, signal, take) {
  let after = "0";
  while (!signal.aborted) {
    await whenVisible();
    const hidden = new AbortController();
    const options = { signal: AbortSignal.any([signal, hidden.signal]) };
    document.addEventListener("visibilitychange", () => hidden.abort(), options);
    try {
      await readEvents(await request(at`/runs/${id}/events?after=${after}`, options), (fields) => {
        after = fields.id ?? after;
        if (fields.data) take({ ...JSON.parse(fields.data), type: fields.event });
      });
      if (isOver(await get(at`/runs/${id}`))) return;
    } catch (error) {
      if (error instanceof Refusal && [401, 403, 404].includes(error.status)) return;
    }
    if (!options.signal.aborted) await pause(RETRY_MS);
    hidden.abort();
  }
}
