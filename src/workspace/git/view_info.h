/* What a view with uncommitted work keeps beside its objects, in info/, so that a later run can
 * start from it again. Any other view has none of these files. */
#pragma once

#include "workspace/git/index_edits.h"

#define VIEW_BASE "info/base"         /* the id of the base */
#define VIEW_CHECKOUT "info/checkout" /* the id of the checkout commit */
/* The script data/lfs-filter.sh, and the list that it reads. */
#define VIEW_LFS_FILTER "info/lfs-filter"
#define VIEW_LFS_PAIRS "info/lfs-pairs"

typedef struct {
    IndexEdits *to_base;  /* from the checkout commit's files */
    IndexEdits *unstaged; /* from the base's files to the user's index */
    IndexEdits *to_index; /* both of those in turn */
    char **submodules;    /* the names of those whose files the checkout has */
    bool has_lfs_content;
} ViewInfo;

bool view_info_read(ViewInfo *info, const char *view, GError **error);

void view_info_clear(ViewInfo *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewInfo, view_info_clear)

typedef struct {
    const char *base;
    const char *checkout;
    Entries *in_base; /* these two have each path at which the two commits differ */
    Entries *in_checkout;
    IndexEdits *unstaged;   /* from the base's files to the user's index */
    const char *submodules; /* their names, one a line; or NULL */
} NewViewInfo;

bool view_info_write(const NewViewInfo *info, const char *view, GError **error);
