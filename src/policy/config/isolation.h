/* The isolation back ends as plain facts, and the choice of one for a run from its settings. A
 * back end is a way to confine a run: namespaces, gVisor, a VM, or not at all ("local"). This
 * module does no I/O; isolation/backend.h builds the sandbox.
 *
 * Settings can demand a minimum. A minimum silently replaces a weaker back end that came from the
 * defaults or from a file, but a weaker one that came from a flag is an error. So a run is never
 * less isolated than was demanded, and never gets another back end than its flag named. */
#pragma once

#include "policy/config/config.h"

#define ISOLATION_LOCAL_WARNING \
    "isolation is local: this runs on the host with no sandbox, and can reach all that you can"

/* 0 means none. The values mean nothing outside this process: send or store a kind by its name or
 * its rank, and ask the functions below about it. */
typedef enum {
    ISOLATION_LOCAL = 1,
    ISOLATION_NAMESPACE,
    ISOLATION_GVISOR,
    ISOLATION_VM,
    ISOLATION_KIND_END,
    ISOLATION_KIND_FIRST = 1,
} IsolationKind;

/* The isolation that one run gets. The pointers are borrowed from the Config. */
typedef struct {
    IsolationKind kind;
    bool emulate;           /* a VM is emulated, and so needs no KVM */
    bool root_in_vm;        /* the command runs as root in its VM */
    const char *kernel;     /* the path of a VM's kernel; NULL for the newest in /boot */
    const char *origin;     /* the flag or file that decided `kind`, for messages */
    const Setting *minimum; /* the strongest minimum that applies, or NULL */
} Isolation;

/* The word that users write for `kind`, such as "gvisor". */
const char *isolation_name(IsolationKind kind);

/* The kind that `name` means, in any letter case. Returns 0 if `name` is NULL or unknown. */
IsolationKind isolation_named(const char *name);

/* The strength of a back end as a number; higher is stronger. A server stores ranks in its
 * database, so the rank of a back end must never change. */
int isolation_rank(IsolationKind kind);

/* The strongest kind whose rank is at most `rank`, but never one weaker than namespaces. */
IsolationKind isolation_of_rank(int64_t rank);

bool isolation_is_stronger(IsolationKind kind, IsolationKind other);

/* Whether a run has the host's files and network, and so has no edge. */
bool isolation_is_unconfined(IsolationKind kind);

/* Whether a run's system calls go to a kernel other than the host's. */
bool isolation_has_own_kernel(IsolationKind kind);

/* Whether the settings for emulation, for the kernel and for running as root apply. */
bool isolation_is_vm(IsolationKind kind);

/* Whether stat(2) gives the run other inode numbers or owners than it gives the host. Git's index
 * must then leave those out of its comparison. */
bool isolation_changes_file_stat(const Isolation *isolation);

/* Parsers for the table of config keys. Each reads setting->text and stores an IsolationKind in
 * setting->number. They accept, in this order: any back end; a back end that confines; and
 * NAME=BACK_END, where NAME is a tier, a profile or a project. */
bool isolation_parse_kind(Setting *setting, GError **error);
bool isolation_parse_minimum(Setting *setting, GError **error);
bool isolation_parse_scoped(Setting *setting, GError **error);

/* A copy of the name of `kind`, for the table of config keys. */
char *isolation_print(uint64_t kind);

/* Adds `kind` to `config` as a minimum, unless `kind` is 0. `origin` says who demands it. */
void isolation_demand(Config *config, IsolationKind kind, const char *origin);

/* If `isolation.projects` in `from` has a minimum for `project`, adds that minimum to `to`.
 * `project` may be NULL. */
void isolation_add_project(Config *to, const Config *from, const char *project);

/* Carries the isolation of the earlier run `run_id` over to a run that continues it. The earlier
 * minimum still holds, and an earlier back end that is stronger than namespaces becomes the
 * default. `isolation` is from isolation_to_json(), or NULL. */
void isolation_inherit(Config *config, const char *run_id, const json_t *isolation);

/* The strongest minimum that applies, or NULL. Only its `number` and `origin` are valid. */
const Setting *isolation_minimum(const Config *config);

/* Chooses a run's isolation from `config`. An error names the settings that conflict, and says how
 * to fix them. */
bool isolation_settle(const Config *config, Isolation *isolation, GError **error);

/* The "isolation" of a record: {"kind", "origin", "root"}, and "minimum" if there is one. */
json_t *isolation_to_json(const Isolation *isolation);

/* The back end that such an object names. NULL means namespaces. */
IsolationKind isolation_from_json(const json_t *isolation);
