/* Makes sure that the remote "origin" has the code in the user's work tree, so that a run on a
 * server can start from it. `postern handoff` calls code_survey() to ask the remote what it has,
 * and then code_push() if anything is missing. The push passes the gate, as a run's push does. */
#pragma once

#include "change/push_repo.h"
#include "state/state.h"
#include "workspace/repository.h"

typedef struct {
    const Repository *repository;
    const char *config_path; /* the user's --config, or NULL */
    Scratch *scratch;
    Forge forge;
    char *head;     /* the id of the commit that is checked out */
    char *current;  /* the branch that is checked out, or NULL */
    json_t *survey; /* the remote's answer about its branches */
    bool is_dirty;  /* the work tree has uncommitted work */
    /* The remote branch that has all of the code or, if `needs_push`, the one that is to get it.
     * The current branch gets only the user's own commits, and only if it is not the default branch
     * and the push would discard nothing on it. Otherwise this is a new branch. */
    char *branch;
    bool needs_push;
    char *tip;       /* set by code_push(): the commit to push */
    json_t *refusal; /* set by code_push(): the gate's report if it refused, or NULL */
} Code;

/* Asks the remote, and fills in `code`. The caller sets `repository` and `config_path`, and zeroes
 * the rest. The working directory must be in that repository. */
bool code_survey(Code *code, GError **error);

/* Commits any uncommitted work and pushes it, without changing the user's repository. With
 * `is_rehearsal`, it stops after the gate. The error's code is as for publisher_push(). */
bool code_push(Code *code, bool is_rehearsal, GError **error);

void code_clear(Code *code);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Code, code_clear)
