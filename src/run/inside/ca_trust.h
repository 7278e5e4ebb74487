/* Makes the programs in a sandbox trust the CA with which the edge intercepts TLS. Programs look
 * for root certificates in different places, so this provides a PEM bundle with the variables that
 * name it, a Chromium policy and a Java keystore. contents.c calls it while the sandbox is
 * planned. */
#pragma once

#include "policy/policy.h"
#include "sandbox/mounts/mount_plan.h"

/* Adds those files to `plan` and the variables to *env. `ca_pem` is the CA's certificate. If the
 * policy has a tunnel to a remote host, which the edge does not intercept, the host machine's roots
 * are added too. Call this after the toolchains are in `plan`, since each JDK has its own
 * keystore. */
bool ca_trust_plan(const Policy *policy, const char *ca_pem, MountPlan *plan, char ***env,
                   GError **error);
