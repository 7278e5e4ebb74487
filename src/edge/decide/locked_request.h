/* A request to a registry of a locked run. No I/O. */
#pragma once

#include "edge/decide/refusal.h"
#include "policy/packages/layout.h"
#include "policy/packages/locked.h"

/* If the canonical request asks for a locked package, replaces its fields with fixed ones, so that
 * the client chooses no text that goes out. Otherwise false, with `refusal` set. */
bool locked_request_admit(const Locked *locked, const Layout *layout, const Host *host,
                          HttpHead *request, Refusal *refusal);

/* Lets the client follow a redirect that answers such a request, to another host of the registry.
 */
void locked_request_answered(Locked *locked, const HttpHead *response);
