/* Judges a request to a package registry when the run's registries are locked, which means that it
 * may download only the packages in the repository's committed lockfiles. decision.c calls this.
 * Requests are untrusted. No I/O. */
#pragma once

#include "edge/decide/refusal.h"
#include "policy/packages/locked.h"
#include "policy/packages/url_layout.h"

/* Allows `request`, whose target is canonical, if it downloads a package in `locked`. `layout` says
 * how the registry at `host` names packages in its URLs. The header fields of an allowed request
 * are replaced with fixed ones, so that the sandbox chooses no text that goes out. Otherwise
 * returns false with `refusal` set. */
bool locked_request_admit(const Locked *locked, const UrlLayout *layout, const Host *host,
                          HttpHead *request, Refusal *refusal);

/* Call this with the response to an admitted request. If it redirects, as to the registry's
 * download host, the new URL is added to `locked` so that the client can follow it. */
void locked_request_answered(Locked *locked, const HttpHead *response);
