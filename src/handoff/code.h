/* Whether origin has the code that is in a work tree, and the push that makes it so. The remote
 * itself is asked, and a push goes through the publisher, as a run's does. */
#pragma once

#include "change/push_repo.h"
#include "state/state.h"
#include "workspace/repository.h"

typedef struct {
    const Repository *repository;
    const char *config_path; /* or NULL */
    Scratch *scratch;
    Forge forge;
    char *head;
    char *current; /* the branch that is checked out, or NULL */
    json_t *survey;
    bool is_dirty;
    /* The remote's branch that has it all; or, with `needs_push`, the one that is to get it. The
     * current one gets only the user's own commits, and only if it is not the default branch and
     * loses nothing. Else it is a new one. */
    char *branch;
    bool needs_push;
    char *tip;       /* these two are set by code_push() */
    json_t *refusal; /* the gate's report, or NULL */
} Code;

/* `code` starts zeroed, but for its first two members. The process is in that repository. */
bool code_survey(Code *code, GError **error);

/* Commits and pushes, and changes nothing in the user's repository. A rehearsal stops after the
 * gate. The error's code is as for publisher_push(). */
bool code_push(Code *code, bool is_rehearsal, GError **error);

void code_clear(Code *code);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Code, code_clear)
