/* --personal: brings the user's own set-up for a coding agent into a run, so that the agent behaves
 * as it does outside. The supervisor calls this, for runs on a person's own machine only.
 *
 * Only what a list names is brought: instructions, skills, commands, subagents, harmless settings,
 * local MCP servers and git aliases. data/personal.json has the list for each built-in agent, and a
 * preset's `personal` member is laid over it. Logins, tokens and other projects' history stay out.
 * Files arrive as copies and directories as read-only mounts, so nothing is written back.
 *
 * The user's home is trusted. The repository is not: none of its files can choose a path outside it
 * that is shown, except for an instruction file in the agent's own directory. */
#pragma once

#include "personal/gathered.h"
#include "sandbox/mounts/mount_plan.h"

/* Finds what there is to bring. `dir` is where the run starts in the user's work tree, or NULL if
 * it has no local repository. The result borrows `policy`. */
Personal *personal_gather(Policy *policy, const char *dir);

/* Adds the user's settings and MCP servers to the agent's files. Call this once the policy is
 * otherwise complete: whatever Postern has set in those files takes precedence. */
bool personal_add_settings(Personal *personal, GError **error);

/* Adds the files and directories to a sandbox whose home is `home`. Call it after the sandbox's own
 * mounts are in `plan`. */
void personal_add_mounts(const Personal *personal, MountPlan *plan, const char *home);

/* Returns how to turn off the permission prompts of the built-in agent `name`: an object with
 * "arguments" for its command line, or "files" for its home. NULL if there is no such agent. */
json_t *personal_no_prompts(const char *name);
