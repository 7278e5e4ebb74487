/* Asks the gate for its verdict on a change set. The gate is a separate, confined program,
 * postern-gate, because it parses git objects that a run made. This is the caller's side: it starts
 * that program and reads its answer, and so links neither the secret scanner nor any parser of
 * git's formats. The change is the commits from `base`, which is trusted, to `tip`, which is
 * not. */
#pragma once

#include "base/json.h"
#include "gate/bounds.h"
#include "model/verdict.h"

typedef struct {
    const char *objects_dir;  /* a trusted git object directory, with all that `base` reaches */
    const char *shallow_file; /* git's list of cut-off commits, or NULL */
    const char *base;         /* a commit id */
    const char *tip;          /* a commit id, untrusted */
    int pack_fd;              /* an untrusted git pack, not thin; -1 if `objects_dir` has the tip */
    /* A file that receives a new pack of exactly the objects in base..tip, whatever the verdict. It
     * stays empty if they are malformed or over the limits on packs. -1 for none. */
    int clean_pack_fd;
    const char *scratch_dir;  /* an empty directory for the gate; the caller removes it */
    const GPtrArray *secrets; /* of Secret: values to look for; may be NULL */
    Span text; /* a summary or pull request text to search for secrets; may be empty */

    /* All that follows may be zero. Lists end with NULL. */
    const char *const *more_objects_dirs;
    /* The ids of trusted commits that the tip may have merged. Their work is not judged. One that
     * is not in the object directories is ignored. */
    const char *const *upstreams;
    /* If true, the tip is a branch that is to be merged, and the change is measured from its merge
     * base with `base`. If false, the change is all that differs between the two. */
    bool from_merge_base;
    /* The tip is the commit that Postern made of a run's uncommitted files. If it has nothing of
     * its own, it is left out of the count of commits. */
    bool tip_is_leftover;
    const char *const *protect;   /* patterns of more paths to protect; see paths.h */
    const char *const *unprotect; /* patterns of paths to exempt from protection */
    const char *const *ask;       /* patterns of paths that may change only with an approval */
    const char *const *approved;  /* patterns of the paths that have that approval */
    GateLimits limits;
    int stop_fd; /* once readable, the gate is killed and the verdict is GATE_ERROR; or 0 */
} GateRequest;

typedef struct {
    GateVerdict verdict;
    /* {"verdict", "findings": [{"code", "path", "line", "message"}]}; for an error, also "error".
     * "path" and "line" may be null. A finding may name its "commit", and "omitted" counts the
     * findings past the bound. */
    json_t *report;
    /* {"commits", "file_count", "insertions", "deletions", "files": [{"path", "status",
     * "insertions", "deletions"}]} with a bounded list; NULL if the objects could not be read.
     * "status" is added, modified, deleted or renamed; a renamed file also has "old_path". */
    json_t *changes;
    int error_code; /* for GATE_ERROR: the code of the GError that caused it, or 0 */
} GateResult;

/* Runs the gate and waits for it. Always fills in `result`: any failure is the verdict
 * GATE_ERROR. */
void gate_judge(const GateRequest *request, GateResult *result);

/* Fills in the result for a run that changed nothing, without running the gate. */
void gate_result_empty(GateResult *result);

/* Fills in the result for a failure that kept the gate from running. */
void gate_result_error(GateResult *result, const char *message);

void gate_result_clear(GateResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GateResult, gate_result_clear)
