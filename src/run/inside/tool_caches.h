/* A run has a cache directory of its own, so a tool does not find there what it would have
 * downloaded on the host. This points such tools to files that the run already has. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Tells Playwright where its browsers are, if they are mounted. In a Node.js project, offers
 * node-gyp the headers that lie beside the user's Node.js. `cache` is the run's cache directory.
 * Call this after the other mounts. */
void tool_caches_plan(MountPlan *plan, char ***env, const char *cwd, const char *cache);
