/* Asks postern-gate for a verdict on a change set. Links no scanner. */
#pragma once

#include "base/json.h"
#include "gate/bounds.h"

typedef enum {
    GATE_ERROR, /* the check could not finish */
    GATE_REFUSE,
    GATE_EMPTY,
    GATE_PASS,
} GateVerdict;

typedef struct {
    const char *objects_dir;  /* trusted objects: all that `base` reaches */
    const char *shallow_file; /* git's list of cut-off commits, or NULL */
    const char *base;         /* a commit id */
    const char *tip;          /* a commit id, untrusted */
    int pack_fd;              /* untrusted, not thin; -1 if `objects_dir` has the tip as well */
    /* Gets a pack of exactly the objects in base..tip, whatever the verdict, if they are well
     * formed and within the limits on packs; else it stays empty. -1 for none. */
    int clean_pack_fd;
    const char *scratch_dir;  /* empty, for the clean repository; the caller removes it */
    const GPtrArray *secrets; /* of Secret: values to look for; may be NULL */
    Span text;                /* a summary or a pull request's text; may be empty */

    /* All that follows may be zero. Lists end with NULL. */
    const char *const *more_objects_dirs;
    const char *const
        *upstreams; /* trusted commits, whose work the tip may have merged; some may be absent */
    /* The tip is a branch to be merged, so what it lacks of `base` is no change. Otherwise the
     * change is all that differs between the two. */
    bool from_merge_base;
    /* The tip is Postern's commit of what a run left uncommitted. If that is only what `base` has,
     * it does not count among the commits. */
    bool tip_is_leftover;
    const char *const *protect;   /* further path patterns; see paths.h */
    const char *const *unprotect; /* patterns that are exempt */
    const char *const *ask;       /* these two are as in path_rules_insist() */
    const char *const *approved;
    GateLimits limits;
    int stop_fd; /* once it is readable, the gate is ended and the verdict is GATE_ERROR */
} GateRequest;

typedef struct {
    GateVerdict verdict;
    /* {"verdict", "findings": [{"code", "path", "line", "message"}]}; for an error, also "error".
     * "path" and "line" may be null. A finding may name its "commit", and "omitted" counts the
     * findings past the bound. */
    json_t *report;
    /* {"commits", "file_count", "insertions", "deletions", "files": [{"path", "status",
     * "insertions", "deletions"}]} with a bounded list; NULL if the objects could not be read.
     * "status" is added, modified, deleted or renamed. */
    json_t *changes;
} GateResult;

/* Always gives a result: whatever goes wrong is the verdict GATE_ERROR. */
void gate_judge(const GateRequest *request, GateResult *result);

/* The result for no change at all, and for a failure ahead of the gate. */
void gate_result_empty(GateResult *result);
void gate_result_error(GateResult *result, const char *message);

/* Whether the "changes" of a result, which may be NULL, are known to be none. */
bool gate_changes_are_none(const json_t *changes);

/* The verdict of a stored report. Anything unknown is GATE_ERROR. */
GateVerdict gate_report_verdict(const json_t *report);

void gate_result_clear(GateResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GateResult, gate_result_clear)
