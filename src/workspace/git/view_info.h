/* A view is the cached git object directory that a run starts from (store/store.h). A view that has
 * the user's uncommitted work also has some files in info/, which this module writes and reads.
 * They let a later run start from the view again, and let capture and apply know what the user had
 * staged. No run can write them. Any other view has none of these files.
 *
 * They describe three states. The "base" commit has the user's work tree. The "checkout" commit is
 * the base plus the content of submodules and Git LFS files. The third is the user's index. */
#pragma once

#include "workspace/git/index_edits.h"

#define VIEW_BASE "info/base"         /* the id of the base */
#define VIEW_CHECKOUT "info/checkout" /* the id of the checkout commit */
/* A copy of data/lfs-filter.sh, which stands in for Git LFS inside a run. */
#define VIEW_LFS_FILTER "info/lfs-filter"
/* For that script: a line for each LFS file, with the ids of its pointer and its content. */
#define VIEW_LFS_PAIRS "info/lfs-pairs"

typedef struct {
    IndexEdits *to_base;  /* turns an index of the checkout commit into one of the base */
    IndexEdits *unstaged; /* turns an index of the base into the user's index */
    IndexEdits *to_index; /* turns an index of the checkout commit into the user's index */
    char **submodules;    /* the names of the submodules whose files the checkout commit has */
    bool has_lfs_content;
} ViewInfo;

/* `view` is the view's path. If it has none of the files, every list in `info` is empty. */
bool view_info_read(ViewInfo *info, const char *view, GError **error);

void view_info_clear(ViewInfo *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewInfo, view_info_clear)

typedef struct {
    const char *base; /* the ids of the two commits */
    const char *checkout;
    Entries *in_base;       /* the base's entry at each path where the two commits differ */
    Entries *in_checkout;   /* the checkout commit's entry at each of those paths */
    IndexEdits *unstaged;   /* turns an index of the base into the user's index */
    const char *submodules; /* the submodules' names, one on each line; or NULL */
} NewViewInfo;

bool view_info_write(const NewViewInfo *info, const char *view, GError **error);
