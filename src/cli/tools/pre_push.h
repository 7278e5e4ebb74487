/* Works out which commits a push would send, for `postern gate --pre-push`. The input is the
 * lines that git gives a pre-push hook on stdin; see githooks(5). */
#pragma once

#include "base/git.h"

/* One ref that the push would create or update. The commits are full ids. */
typedef struct {
    char *tip;        /* the commit that the ref would point to */
    char *base;       /* the commit to compare with; NULL if the remote has none of this history */
    char **upstreams; /* other commits that the remote is known to have */
    GString *tags;    /* the text of the annotated tags that lead to `tip`, if any */
} PushedRef;

/* Returns an array of PushedRef for the hook's input `lines`. `remote` is the name of the
 * remote, and `git` says how to run git in the repository. Deleted refs are left out, and so are
 * refs that would send neither a new commit nor an annotated tag. */
GPtrArray *pre_push_read(const Git *git, const char *remote, Span lines, GError **error);
