#include "workspace/git/view_info.h"

#include "workspace/git/bare.h"

#include <unistd.h>

#define VIEW_SUPPLIED "info/supplied"
#define VIEW_UNSTAGED "info/unstaged"
#define VIEW_SUBMODULES "info/submodules"

extern const char data_lfs_filter[];

bool view_notes_read(ViewNotes *notes, const char *view, GError **error)
{
    g_autofree char *supplied = NULL, *unstaged = NULL, *submodules = NULL;
    if (!bare_read(view, VIEW_SUPPLIED, &supplied, error) ||
        !bare_read(view, VIEW_UNSTAGED, &unstaged, error) ||
        !bare_read(view, VIEW_SUBMODULES, &submodules, error))
        return false;
    g_autofree char *filter = g_build_filename(view, VIEW_LFS_FILTER, NULL);
    notes->has_lfs_content = access(filter, F_OK) == 0;
    notes->submodules = g_strsplit(submodules ? g_strchomp(submodules) : "", "\n", -1);
    /* Of two edits to one path, the later holds. */
    g_autofree char *both = g_strconcat(supplied ?: "", unstaged, NULL);
    return (notes->to_base = index_edits_parse(supplied ?: "", error)) &&
           (notes->unstaged = index_edits_parse(unstaged ?: "", error)) &&
           (notes->to_index = index_edits_parse(both, error));
}

void view_notes_clear(ViewNotes *notes)
{
    g_clear_pointer(&notes->to_base, g_tree_unref);
    g_clear_pointer(&notes->to_index, g_tree_unref);
    g_clear_pointer(&notes->unstaged, g_tree_unref);
    g_strfreev(notes->submodules);
}

bool view_notes_write(const NewViewNotes *notes, const char *view, GError **error)
{
    g_autoptr(IndexEdits) to_base = index_edits_new();
    g_autoptr(GString) lfs_pairs = g_string_new("");
    ENTRIES_FOREACH (node, notes->in_base) {
        const char *path = g_tree_node_key(node);
        const Entry *in_base = g_tree_node_value(node);
        const Entry *in_checkout = entries_get(notes->in_checkout, path);
        bool is_pointer = S_ISREG(in_base->mode) && S_ISREG(in_checkout->mode);
        index_edits_set(to_base, path, is_pointer ? INDEX_EDIT_FILTERED : INDEX_EDIT_PLAIN,
                        in_base);
        if (is_pointer)
            g_string_append_printf(lfs_pairs, "%s %s\n", in_base->id, in_checkout->id);
    }
    g_autofree char *supplied = index_edits_format(to_base);
    g_autofree char *unstaged = index_edits_format(notes->unstaged);
    const BareDir *dir = BARE_DIR(view);
    return bare_write(dir, VIEW_BASE, notes->base, error) &&
           bare_write(dir, VIEW_CHECKOUT, notes->checkout, error) &&
           bare_write(dir, VIEW_SUPPLIED, *supplied ? supplied : NULL, error) &&
           bare_write(dir, VIEW_UNSTAGED, unstaged, error) &&
           bare_write(dir, VIEW_SUBMODULES, notes->submodules, error) &&
           (lfs_pairs->len == 0 || (bare_write(dir, VIEW_LFS_PAIRS, lfs_pairs->str, error) &&
                                    bare_write(dir, VIEW_LFS_FILTER, data_lfs_filter, error)));
}
