/* Which back end holds a run. Pure.
 *
 * A minimum raises the back end of the defaults or of a file, and is an error against that of a
 * flag. So a run never has weaker walls than were demanded, nor others than its flag named. */
#pragma once

#include "policy/config/config.h"

#define ISOLATION_LOCAL_WARNING \
    "isolation is local: this runs on the host with no walls, and can reach all that you can"

/* From weak to strong. */
typedef enum {
    ISOLATION_LOCAL = 1,
    ISOLATION_NAMESPACE,
    ISOLATION_GVISOR,
    ISOLATION_VM,
} IsolationKind;

/* Borrows from the config. */
typedef struct {
    IsolationKind kind;
    bool emulate; /* a VM may do without KVM */
    bool root_in_vm;
    const char *kernel;     /* or NULL */
    const char *origin;     /* of the setting that decided the kind */
    const Setting *minimum; /* the strongest that applies, or NULL */
} Isolation;

const char *isolation_name(IsolationKind kind);

/* 0 if there is none of that name, which may be NULL. */
IsolationKind isolation_named(const char *name);

/* For the table of keys: a back end; one with walls; and NAME=BACK_END. */
bool isolation_parse_kind(Setting *setting, GError **error);
bool isolation_parse_minimum(Setting *setting, GError **error);
bool isolation_parse_scoped(Setting *setting, GError **error);
char *isolation_print(uint64_t kind);

/* Adds a minimum, unless `kind` is 0. */
void isolation_demand(Config *config, IsolationKind kind, const char *origin);

/* Makes what `isolation.projects` demands for `project`, which may be NULL, a minimum in `to`. */
void isolation_add_project(Config *to, const Config *from, const char *project);

/* For what goes on from a record, which may be NULL or have no "isolation": its minimum holds
 * still, and its back end, if that is stronger than the default, becomes the default. */
void isolation_inherit(Config *config, const json_t *record);

/* The strongest minimum that applies, or NULL. Only its number and origin count. */
const Setting *isolation_minimum(const Config *config);

/* An error names the settings that are at odds, and the mend. */
bool isolation_settle(const Config *config, Isolation *isolation, GError **error);

/* {"kind", "origin", "root", and "minimum" if there is one} */
json_t *isolation_to_json(const Isolation *isolation);

/* That of a record. One from before there was a choice had namespaces. */
IsolationKind isolation_of_record(const json_t *record);
