// A run's tabs. The open one is in the address, and adds nothing to the history.
import { fill, h } from "./dom.js";
import { coalesced } from "./timing.js";
import { failure } from "./widgets.js";

/** @param {Record<string, Panel>} panels @param {string} wanted @param {() => Run} latest */
export function tabs(panels, wanted, latest) {
  const names = Object.keys(panels);
  const marks = Object.fromEntries(names.map((name) => [name, h("span")]));
  const problem = h("div");
  const body = h("div", { role: "tabpanel" });
  let open = names.includes(wanted) ? wanted : names[0];

  const refresh = coalesced(async () => {
    try {
      await panels[open].show?.(latest());
      fill(problem);
    } catch (error) {
      fill(problem, failure(error, refresh));
    }
  });

  function draw() {
    names.forEach((name, i) => {
      buttons[i].ariaSelected = String(name === open);
      buttons[i].tabIndex = name === open ? 0 : -1;
    });
    fill(problem);
    fill(body, problem, panels[open].node);
    panels[open].open?.();
    refresh();
  }

  const buttons = names.map((name, i) => {
    function click() {
      open = name;
      history.replaceState(null, "", `${location.hash.split("?")[0]}?tab=${name}`);
      draw();
    }
    return h(
      "button",
      { role: "tab", id: `tab-${name}`, "data-key": i + 1, click },
      name,
      marks[name],
    );
  });
  const strip = h("div", { role: "tablist" }, buttons);
  strip.addEventListener("keydown", ({ key }) => {
    const step = key === "ArrowRight" ? 1 : key === "ArrowLeft" ? -1 : 0;
    const next = step ? buttons.at((names.indexOf(open) + step) % names.length) : null;
    next?.focus();
    next?.click();
  });
  draw();
  return { node: h("section", "", strip, body), marks, refresh };
}
