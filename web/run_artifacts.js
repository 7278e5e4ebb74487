// A run's images and videos, and the links that share them.
import { all, at, get, ROOT, send } from "./api.js";
import { fill, h, oneLine, redrawer } from "./dom.js";
import { size } from "./format.js";
import { dialog } from "./forms.js";
import { mayManage, site } from "./session.js";
import { button, callout, empty, shellHint, table, toast, when } from "./widgets.js";

/** @param {string} url */
function drawNewLink(url) {
  const field = h("input", {
    readonly: true,
    value: url,
    "aria-label": "The link",
    focus: () => field.select(),
  });
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(url).then(() => toast("Copied.")),
  );
  return callout("good", "Copy it now: it is shown this once", h("div", "copy", field, copy));
}

/** @param {Artifact} artifact @param {Run} run */
async function manageShares(artifact, run) {
  const path = at`/artifacts/${artifact.id}/shares`;
  const [made, list] = [h("div"), h("div")];
  const revoke = (/** @type {Share} */ { id }) =>
    button("Revoke", async () => {
      await send("DELETE", at`/shares/${id}`);
      fill(made);
      await load();
    });
  async function load() {
    /** @type {Share[]} */
    const shares = await all(path);
    const rows = table(shares, {
      "Made by": (x) => x.creator,
      Expires: (x) => when(x.expires),
      "": (x) => mayManage("run:write", run) && revoke(x),
    });
    fill(list, shares.length > 0 ? rows : h("p", "dim", "It has no links."));
  }
  async function make() {
    fill(made, drawNewLink((await send("POST", path)).url));
    await load();
  }
  await load();
  dialog(`Share ${oneLine(artifact.name)}`, (close) => [
    h(
      "p",
      "",
      "Whoever has a link sees this file without signing in, until the link expires or is revoked.",
    ),
    made,
    list,
    h(
      "div",
      "actions",
      button("Close", close),
      mayManage("run:publish", run) && button("Make a link", make, { class: "primary" }),
    ),
  ]);
}

/** @param {Artifact} artifact @param {Run} run @param {boolean} mayShare */
function drawArtifact(artifact, run, mayShare) {
  const src = ROOT + at`/artifacts/${artifact.id}`;
  const error = () => media.replaceWith(h("div", "media dim", "This browser cannot show it."));
  const media = artifact.type.startsWith("video/")
    ? h("video", { class: "media", src, controls: true, preload: "metadata", error })
    : h(
        "a",
        { class: "media", href: src, target: "_blank", rel: "noopener" },
        h("img", { src, alt: artifact.name, loading: "lazy", error }),
      );
  const caption = h(
    "figcaption",
    "",
    h("code", "", oneLine(artifact.name)),
    h("span", "dim", size(artifact.bytes)),
    mayShare && button("Share", () => manageShares(artifact, run)),
  );
  return h("figure", "box", media, caption);
}

/** @returns {Panel} */
export function artifactsPanel() {
  const node = h("div");
  const redraw = redrawer(node);
  const none = () =>
    empty(
      "No artifacts",
      "Images and videos that a run leaves in this directory appear here.",
      shellHint("$POSTERN_ARTIFACTS"),
    );

  /** @param {Run} run */
  async function show(run) {
    /** @type {[Artifact[], {share_artifacts?: boolean}]} */
    const [artifacts, { share_artifacts = false }] = await Promise.all([
      all(at`/runs/${run.id}/artifacts`),
      site.local ? {} : get("/workspace/policy"),
    ]);
    redraw([artifacts, share_artifacts], () =>
      artifacts.length === 0
        ? none()
        : h(
            "div",
            "gallery",
            artifacts.map((x) => drawArtifact(x, run, share_artifacts)),
          ),
    );
  }
  return { node, show };
}
