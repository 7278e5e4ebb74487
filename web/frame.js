// What surrounds every page once one has signed in.
import { link, list, send } from "./api.js";
import { fill, h } from "./dom.js";
import { showHelp } from "./keys.js";
import { may, site } from "./session.js";
import { every } from "./timing.js";
import { button } from "./widgets.js";

const COUNT_MS = 5000;
const PLACES = [
  { name: "runs", title: "Runs", key: "r", needs: ["run:read"] },
  { name: "approvals", title: "Approvals", key: "a", needs: ["run:read"] },
  { name: "secrets", title: "Secrets", key: "s", needs: ["secret:read"] },
  { name: "mcp", title: "MCP servers", key: "m", needs: ["mcp:read"] },
  {
    name: "credentials",
    title: "Credentials",
    key: "c",
    needs: ["credential:read", "secret:read"],
  },
  { name: "members", title: "Members", key: "p", needs: ["member:read"] },
  { name: "workspace", title: "Workspace", key: "w", needs: ["workspace:write"] },
];

const waiting = h("span", "count warn");
const offline = h(
  "div",
  { class: "offline", role: "status", hidden: true },
  "The server does not answer. Trying again…",
);
link.addEventListener("lost", () => (offline.hidden = false));
link.addEventListener("reached", () => (offline.hidden = true));

export const brand = () =>
  h("span", "brand", h("img", { src: "/assets/icon.svg", alt: "" }), "Postern");

export function restoreTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

/** To go back to the system's theme is to follow it again. */
function switchTheme() {
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  restoreTheme();
}

export async function countApprovals() {
  const { items, more } = await list("/approvals", 99);
  fill(waiting, items.length > 0 && `${items.length}${more ? "+" : ""}`);
}

async function signOut() {
  await send("DELETE", "/session");
  link.dispatchEvent(new Event("signed-out"));
}

/** @param {Me} me @param {string} place @param {HTMLElement} main @param {AbortSignal} signal */
export function frame(me, place, main, signal) {
  const links = PLACES.filter((x) => x.needs.some(may)).map(({ name, title, key }) =>
    h(
      "a",
      {
        href: `#/${name}`,
        title,
        "data-key": `g ${key}`,
        "aria-current": name === place && "page",
      },
      title,
      name === "approvals" && waiting,
    ),
  );
  if (may("run:read")) {
    countApprovals().catch(console.warn);
    every(COUNT_MS, signal, countApprovals);
  }
  const who = site.local ? "This machine" : `${me.role} of ${me.workspace}`;
  const account = h(
    "div",
    "account",
    h("div", "who", h("strong", "", me.member), h("span", "dim", who)),
    button("Theme", switchTheme, { class: "quiet", "data-key": "t" }),
    button("Keys", showHelp, { class: "quiet", "data-key": "?" }),
    button("Sign out", signOut, { class: "quiet" }),
  );
  const side = h("div", "side", brand(), h("nav", { "aria-label": "Pages" }, links), account);
  return h("div", "frame", side, h("div", "content", offline, main));
}
