/* A run has a cache directory of its own, so a tool does not find there what it would have
 * downloaded on the host. This points such tools to files that the run already has. */
#pragma once

#include "run/inside/contents.h"

/* Tells Playwright where its browsers are, if they are mounted. In a Node.js project, offers
 * node-gyp the headers that lie beside the user's Node.js. Call this after the other mounts. */
void tool_caches_plan(Contents *contents);
