/* What this machine supports, found by looking and by trying. Nothing here judges it. */
#pragma once

#include "base/error.h"
#include "policy/config/isolation.h"
#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"

typedef enum {
    USERNS_REFUSED,
    USERNS_POWERLESS, /* it can be made, but its capabilities are denied */
    USERNS_WORKS,
} Userns;

typedef enum {
    CONTAINER_NONE,
    CONTAINER_DOCKER,
    CONTAINER_PODMAN,
    CONTAINER_KUBERNETES,
} Container;

/* A member named *_error is NULL if the thing worked. */
typedef struct {
    const char *program; /* the path of this postern */
    bool installed;      /* as opposed to being in a build tree */
    const char *kernel;
    const char *git_version; /* as in "2.39.5"; NULL if git cannot be run */
    const char *helpers_error;
    const char *state_dir;
    const char *state_error;

    bool is_root;
    IdentityKind identity;
    Userns userns;
    bool userns_count_is_zero;   /* user.max_user_namespaces */
    bool userns_is_for_root;     /* kernel.unprivileged_userns_clone */
    bool apparmor_guards_userns; /* kernel.apparmor_restrict_unprivileged_userns */
    Container container;
    bool proc_is_masked;

    int landlock_version;
    const char *security_modules; /* those in use, with commas between; NULL if unknown */
    bool has_seccomp;

    const char *sandbox_error;
    Limits limits;
    LimitEnforcement holds; /* known if there is no sandbox_error */
    bool cgroup_v2;
    bool has_systemd;

    const char *resolver_error;
    const char *name_servers;    /* those that the edge would ask, with commas between */
    bool name_server_is_a_guess; /* /etc/resolv.conf does not name it */

    const char *backend_errors[ISOLATION_KIND_END]; /* by IsolationKind */
    bool has_umoci;
} Facts;

/* The strings of the result belong to `strings`. */
Facts facts_gather(GStringChunk *strings);

/* Only `program`, `installed` and `helpers_error`, which takes no trial. */
Facts facts_of_program(GStringChunk *strings);
