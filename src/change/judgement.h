/* Gets the gate's verdict on one result of a run, and stores the result as a change set. Later
 * commands, such as apply and publish, go by this verdict. collect.c calls this module for the
 * run's main change, and kept.c for its other branches, stashes and worktrees. commits/change_set.h
 * explains `base`, `tip` and `from`. */
#pragma once

#include "model/record.h"
#include "state/approval.h"

typedef struct {
    const char *state;
    const Record *record;     /* for the repository, the upstreams and the gate's settings */
    const RunResult *result;  /* what to judge; if it has no `tip`, there is no change */
    bool may_have_moved;      /* the run may have checked out, pulled or reset to others' commits */
    int pack_fd;              /* the untrusted git pack with the result's objects */
    const char *pack_path;    /* where to write the change set's pack, which is synced to disk */
    const char *dir;          /* for temporary files; whatever is there is removed first */
    const GPtrArray *secrets; /* of Secret: values to look for; may be NULL */
    const Approvals *approvals; /* NULL if nobody is to be asked to approve a protected path */
    /* The tip and the pack of another result of the same run, which passed the gate and is applied;
     * or NULL. What this result shares with that one is left out of its change set. */
    const char *applied_tip;
    const char *applied_pack_path;
} Judgement;

/* Sets `gate`, `changes`, `tip`, `from` and `moved_to` in the record `into`, which may be
 * `judgement->record`. `tip` is set only if a change set was written to `pack_path`. Any failure
 * becomes the verdict "error". */
void judgement_make(const Judgement *judgement, Record *into);

/* Gives `into` the verdict "error" and no change set, for a failure that came before the gate could
 * be asked. Takes `cause`. */
void judgement_fail(const char *state, GError *cause, Record *into);
