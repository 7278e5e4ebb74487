// Work that repeats. None of it goes on in a hidden tab.

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function whenVisible() {
  while (document.hidden)
    await new Promise((go) => document.addEventListener("visibilitychange", go, { once: true }));
}

/** A failure is left for the next round; the frame says when the server is away.
 * @param {number} ms @param {AbortSignal} signal @param {() => Promise<unknown>} work */
export async function every(ms, signal, work) {
  for (;;) {
    await pause(ms);
    await whenVisible();
    if (signal.aborted) return;
    await work().catch(console.warn);
  }
}

/** Returns a function that has `work` done soon, once for many calls. Slow work is done less
 * often, which leaves the page time to answer its reader. @param {() => unknown} work */
export function coalesced(work) {
  let isWanted = false;
  let isGoing = false;
  return async () => {
    isWanted = true;
    if (isGoing) return;
    isGoing = true;
    for (let rest = 0; isWanted;) {
      await pause(rest);
      isWanted = false;
      const began = performance.now();
      await Promise.resolve().then(work).catch(console.warn);
      rest = Math.min(1000, Math.max(60, 3 * (performance.now() - began)));
      await pause(60);
    }
    isGoing = false;
  };
}
