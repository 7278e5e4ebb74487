/* A change set that came through the gate, and the ways it enters the user's repository.
 * The caller has checked the verdict. Four commits describe it:
 *
 *   head   the user's HEAD when the run began
 *   base   `head` with the user's uncommitted work on top; `head` itself if there was none
 *   tip    the files as the run left them, on top of the commit that the run ended on
 *   from   `base`, with all that changed because the run moved to someone else's commit
 *
 * The run's edits are the difference between `from` and `tip`. Its commits are those that `tip`
 * reaches and `from` does not. `base` and `from` are Postern's own, and enter no history. */
#pragma once

#include "base/json.h"

/* How the message begins of the commit that holds what a run left uncommitted. */
#define CHANGE_SET_LEFTOVER_MESSAGE "Changes from run "
/* That message ends with such a line for each file that the run's commits stopped tracking and that
 * is still on disk. The path follows, escaped as by g_strescape(). */
#define CHANGE_SET_UNTRACKED_LINE "\nNo longer tracked: "

typedef struct {
    json_t *repository; /* from workspace_describe() */
    const char *from;   /* NULL if it is the base */
    const char *tip;
    const char *pack_path;   /* the gate's clean pack */
    const char *scratch_dir; /* empty; the caller removes it */
    const char *state_dir;   /* canonical; never written, even if it lies in the work tree */
} ChangeSet;

/* Makes a new branch with the run's commits on top of the HEAD that it started from, without the
 * user's uncommitted edits. The work tree, the index and HEAD stay as they are. If the run had
 * committed some of those edits, *notice tells the user that they are left out. */
bool change_set_branch(const ChangeSet *changes, const char *name, char **notice, GError **error);

/* The commits that such a branch would have, left in the scratch directory. */
typedef struct {
    char *tip;
    char *objects_dir;
    char *notice; /* as above, or NULL */
} OnHead;

bool change_set_on_head(const ChangeSet *changes, OnHead *commits, GError **error);
void on_head_clear(OnHead *commits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OnHead, on_head_clear)
