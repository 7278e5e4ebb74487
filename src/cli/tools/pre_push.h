/* What a push would send, from the lines that git gives a pre-push hook (githooks(5)). */
#pragma once

#include "base/git.h"

typedef struct {
    char *tip;
    char *base;       /* NULL if the remote has nothing of this history */
    char **upstreams; /* other commits that the remote is known to have */
    GString *tags;    /* the tag objects that lead to the tip */
} PushedRef;

/* An array of PushedRef, without deletions and without refs that bring neither a new commit nor
 * a tag object. */
GPtrArray *pre_push_read(const Git *git, const char *remote, Span lines, GError **error);
