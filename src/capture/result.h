/* One result of a run: a commit that it ended on or left behind, with any uncommitted edits to it.
 */
#pragma once

#include "capture/context.h"

typedef struct {
    CaptureLineType kind; /* the type of its line in the report */
    char *name;
    char *head;
    char *merge_head;      /* the other side of a merge that was left halfway, or NULL */
    Entries *edits;        /* to `head` */
    Entries *large;        /* the paths that are left out for their size */
    GString *trailers;     /* for the end of the message of the edits' commit */
    GString *report_lines; /* its further lines of the report */
    const char *source;    /* the value of those lines that name a file */

    /* From result_find_boundaries() on. */
    GPtrArray *boundaries; /* the ids of the commits of others on which it sits */
    bool has_commits;      /* of the run's own */

    char *tip; /* from result_make_tip() on */
} Result;

/* Takes `name`. */
Result *result_new(CaptureLineType kind, char *name, const char *head);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

bool result_find_boundaries(const Context *context, Result *result, GError **error);

/* Commits the edits, if there are any. The run's own commits stay as they are, unless one has a
 * file that must not come out, or they share no history with the repository. Then all are folded
 * into one commit, which has their messages. */
bool result_make_tip(const Context *context, Result *result, GError **error);

/* Adds its lines to the job's report. */
void result_report(const Context *context, const Result *result, CaptureLineType type,
                   const char *name);
