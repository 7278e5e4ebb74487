/* A result is one piece of a run's work, as postern-capture finds it: a commit that the run ended
 * on or left on a branch, in a stash or elsewhere, together with any uncommitted edits to that
 * commit. This module turns a result into a single last commit, its tip, and reports it. Call
 * result_find_boundaries(), result_make_tip() and result_report() in that order. */
#pragma once

#include "capture/context.h"

typedef struct {
    CaptureLineType kind;  /* CAPTURE_LINE_CHANGE, or one of BRANCH to DETACHED */
    char *name;            /* of the branch, stash or the like; NULL for the change */
    char *head;            /* the id of the commit */
    char *merge_head;      /* the other side of an unfinished merge, or NULL */
    Entries *edits;        /* the uncommitted edits to `head` */
    Entries *large;        /* the paths that are left out for their size */
    GString *trailers;     /* lines to end the message of the commit that will hold `edits` */
    GString *report_lines; /* further lines for the report that describe this result */
    /* The name of its worktree, if that lay outside the main one; or NULL. */
    const char *source;

    /* The ids of the commits, not made by the run, that it is built on. */
    GPtrArray *boundaries;
    bool has_commits; /* it has commits that the run made */

    char *tip; /* the id of its last commit, once result_make_tip() has run */
} Result;

/* Takes ownership of `name`, and copies `head`. */
Result *result_new(CaptureLineType kind, char *name, const char *head);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* Sets `boundaries` and `has_commits`. */
bool result_find_boundaries(const Context *context, Result *result, GError **error);

/* Sets `tip`, and first commits the edits if there are any. The run's own commits normally stay as
 * they are. They are squashed into one commit, which has all their messages, if they share no
 * history with the repository, or if one has a file that must stay out: a large file, a path from
 * --include, or a link to one of the run's worktrees. */
bool result_make_tip(const Context *context, Result *result, GError **error);

/* Adds the result to the report, beginning with a line that has this `type` and `name`. */
void result_report(const Context *context, const Result *result, CaptureLineType type,
                   const char *name);
