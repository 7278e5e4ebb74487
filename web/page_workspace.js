// The workspace's policy, for its owners.
import { get, Refusal, send } from "./api.js";
import { h } from "./dom.js";
import { checkbox, form, submitButton } from "./forms.js";
import { may, me, site } from "./session.js";
import { heading, toast } from "./widgets.js";

/** @type {Page} */
export async function workspacePage() {
  if (!may("workspace:write")) throw new Refusal(403, "only an owner sets the workspace's policy");
  const policy = await get("/workspace/policy");
  const save = async (/** @type {Record<string, string>} */ { share }) => {
    await send("PUT", "/workspace/policy", { ...policy, share_artifacts: Boolean(share) });
    toast("Saved the policy.");
  };
  const fields = [
    checkbox("Members may share artifacts by link", "share", policy.share_artifacts),
    h(
      "p",
      "dim",
      "Whoever has such a link sees that image or video without signing in. A run can draw anything that it could read.",
    ),
  ];
  return [
    heading("Workspace", `${me?.workspace}, on Postern ${site.version}`),
    h(
      "section",
      "part",
      h("h2", "", "Sharing"),
      h("div", "box padded", form(save, fields, submitButton("Save"))),
    ),
  ];
}
