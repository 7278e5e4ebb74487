#include "workspace/git/view_info.h"

#include "workspace/git/bare.h"

#include <unistd.h>

#define VIEW_EXTERNAL "info/supplied"
#define VIEW_UNSTAGED "info/unstaged"
#define VIEW_SUBMODULES "info/submodules"

extern const char data_lfs_filter[];

bool view_info_read(ViewInfo *info, const char *view, GError **error)
{
    g_autofree char *external = NULL, *unstaged = NULL, *submodules = NULL;
    if (!bare_read(view, VIEW_EXTERNAL, &external, error) ||
        !bare_read(view, VIEW_UNSTAGED, &unstaged, error) ||
        !bare_read(view, VIEW_SUBMODULES, &submodules, error))
        return false;
    g_autofree char *filter = g_build_filename(view, VIEW_LFS_FILTER, NULL);
    info->has_lfs_content = access(filter, F_OK) == 0;
    info->submodules = g_strsplit(submodules ? g_strchomp(submodules) : "", "\n", -1);
    /* Of two edits to one path, the later holds. */
    g_autofree char *both = g_strconcat(external ?: "", unstaged, NULL);
    return (info->to_base = index_edits_parse(external ?: "", error)) &&
           (info->unstaged = index_edits_parse(unstaged ?: "", error)) &&
           (info->to_index = index_edits_parse(both, error));
}

void view_info_clear(ViewInfo *info)
{
    g_clear_pointer(&info->to_base, g_tree_unref);
    g_clear_pointer(&info->to_index, g_tree_unref);
    g_clear_pointer(&info->unstaged, g_tree_unref);
    g_strfreev(info->submodules);
}

bool view_info_write(const NewViewInfo *info, const char *view, GError **error)
{
    g_autoptr(IndexEdits) to_base = index_edits_new();
    g_autoptr(GString) lfs_pairs = g_string_new("");
    ENTRIES_FOREACH (node, info->in_base) {
        const char *path = g_tree_node_key(node);
        const Entry *in_base = g_tree_node_value(node);
        const Entry *in_checkout = entries_get(info->in_checkout, path);
        bool is_pointer = S_ISREG(in_base->mode) && S_ISREG(in_checkout->mode);
        index_edits_set(to_base, path, is_pointer ? INDEX_EDIT_FILTERED : INDEX_EDIT_PLAIN,
                        in_base);
        if (is_pointer)
            g_string_append_printf(lfs_pairs, "%s %s\n", in_base->id, in_checkout->id);
    }
    g_autofree char *external = index_edits_format(to_base);
    g_autofree char *unstaged = index_edits_format(info->unstaged);
    const BareDir *dir = BARE_DIR(view);
    return bare_write(dir, VIEW_BASE, info->base, error) &&
           bare_write(dir, VIEW_CHECKOUT, info->checkout, error) &&
           bare_write(dir, VIEW_EXTERNAL, *external ? external : NULL, error) &&
           bare_write(dir, VIEW_UNSTAGED, unstaged, error) &&
           bare_write(dir, VIEW_SUBMODULES, info->submodules, error) &&
           (lfs_pairs->len == 0 || (bare_write(dir, VIEW_LFS_PAIRS, lfs_pairs->str, error) &&
                                    bare_write(dir, VIEW_LFS_FILTER, data_lfs_filter, error)));
}
