/* Parses the report in which postern-capture lists what a run left; capture.h has the format. The
 * supervisor records the run's results from it. The run can influence every string here, so all are
 * untrusted: the parser checks only that each type is known and each commit id well formed. */
#pragma once

#include "base/error.h"
#include "workspace/capture.h"

/* One line of the report. CaptureLineType says what the name and the value mean. */
typedef struct {
    const char *type; /* the word for `code` */
    const char *name;
    const char *value;
    CaptureLineType code;
} CapturedLine;

/* A line of commits that the run left: its change, or another branch, stash or the like. */
typedef struct {
    const char *kind; /* "branch", "worktree", "stash", "tag" or "detached" */
    const char *name;
    const char *tip;  /* the id of its last commit; NULL if nothing changed */
    bool is_leftover; /* capture made `tip` from what the run left uncommitted */
    bool has_moved;   /* it is built on a commit other than the user's HEAD */
    /* Of CapturedLine: an unfinished git command, and files that the commits lack or do not hold
     * exactly. */
    GArray *flaws;
} CapturedResult;

/* The whole report. Every string points into `report`. */
typedef struct {
    GString *report;
    /* The run's main result. Its kind and name are NULL unless it came from another branch or
     * worktree. */
    CapturedResult change;
    GArray *others;    /* of CapturedResult */
    bool is_set_aside; /* the user's uncommitted work may now be in a stash or on a branch */
    GArray *fetched;   /* of CapturedLine: commits that the run says it got from the origin */
    GArray *files;     /* of CapturedLine: files that are in no commit, and should be kept */
    GArray *not_kept;  /* of CapturedLine: what is lost, and why */
    GArray *busy;      /* of CapturedLine: files of the change that are being written */
} Captured;

/* Takes ownership of `report`, even on failure. */
Captured *captured_parse(GString *report, GError **error);
void captured_free(Captured *captured);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Captured, captured_free)
