/* The "local" back end, which does not confine the run: the command has the host's files and
 * network, and the caller's access to them. Only two things set it apart. Its workspace is mounted
 * over the repository, so that its changes there still go through the gate; and it has a PID
 * namespace, so that all of its processes can be killed. */
#pragma once

#include "isolation/operations.h"

/* Builds a sandbox that shows the host's whole file tree, with the request's mounts on top. */
Sandbox *local_create(const Backend *backend, const BackendRequest *request, GError **error);
