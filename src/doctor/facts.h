/* The first half of `postern doctor`: finds out what this host supports, by reading its settings
 * and by trying things, such as building a sandbox. It only collects facts; advice.h judges
 * them. */
#pragma once

#include "base/error.h"
#include "policy/config/isolation.h"
#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"

typedef enum {
    USERNS_REFUSED,   /* no user namespace can be made */
    USERNS_POWERLESS, /* one can be made, but its capabilities are denied */
    USERNS_WORKS,
} Userns;

typedef enum {
    CONTAINER_NONE,
    CONTAINER_DOCKER,
    CONTAINER_PODMAN,
    CONTAINER_KUBERNETES,
} Container;

/* A member named *_error has the message of a failure, or is NULL if the thing worked. */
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
    bool userns_count_is_zero;   /* user.max_user_namespaces is 0 */
    bool userns_is_for_root;     /* kernel.unprivileged_userns_clone is 0 */
    bool apparmor_guards_userns; /* kernel.apparmor_restrict_unprivileged_userns is 1 */
    Container container;
    bool proc_is_masked; /* mounts cover parts of /proc */

    int landlock_version;
    const char *security_modules; /* those in use, with commas between; NULL if unknown */
    bool has_seccomp;

    const char *sandbox_error;
    Limits limits;
    LimitEnforcement holds; /* how each limit is enforced; valid without a sandbox_error */
    bool cgroup_v2;
    bool has_systemd;

    const char *resolver_error;
    const char *name_servers;    /* those that the edge would ask, with commas between */
    bool name_server_is_a_guess; /* none is configured, so the edge would try 127.0.0.1 */

    const char *backend_errors[ISOLATION_KIND_END]; /* by IsolationKind */
    bool has_umoci;
} Facts;

/* Collects all the facts. The strings of the result are stored in `strings`. */
Facts facts_gather(GStringChunk *strings);

/* Fills in only `program`, `installed` and `helpers_error`, and starts no process. */
Facts facts_of_program(GStringChunk *strings);
