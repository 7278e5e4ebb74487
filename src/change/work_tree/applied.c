#include "change/work_tree/applied.h"

#include "base/fd.h"
#include "base/file.h"

static char *commit_edits(const Merger *merger, const char *start, Entries *edits, GError **error)
{
    return merger_commit_private(merger, merger->from, start, edits, "Applied so far\n", error);
}

char *applied_start(const Merger *merger, const Applied *applied, GError **error)
{
    if (!applied->tip)
        return g_strdup(merger->from);
    const char *earlier_from = applied->from ?: merger->base;
    if (!git_is_object_id(span_of(applied->tip)) || !git_is_object_id(span_of(earlier_from))) {
        error_set(error, "the run's record is damaged: the commit id that it has for an earlier "
                         "apply is not valid");
        return NULL;
    }
    if (!merger_add_pack(merger, applied->pack_path, error))
        return NULL;
    if (g_str_equal(earlier_from, merger->from))
        return g_strdup(applied->tip);
    /* The run has moved to someone else's commit since, and what came with that is not its work. */
    g_autoptr(Entries) conflicts = entries_new();
    g_autoptr(Entries) edits = merger_merge_commits(merger, earlier_from, applied->tip,
                                                    merger->from, MERGE_OURS, conflicts, error);
    return edits ? commit_edits(merger, applied->tip, edits, error) : NULL;
}

char *applied_save(const Merger *merger, const char *start, Entries *taken, const char *pack_path,
                   GError **error)
{
    g_autofree char *id = commit_edits(merger, start, taken, error);
    if (!id)
        return NULL;
    g_autofree char *revisions = g_strconcat(id, "\n^", merger->base, "\n", NULL);
    /* After a kill, a file of this name may be a link to a pack that is in use. */
    AUTO_CLOSE int fd = file_create_anew(pack_path, error);
    if (fd >= 0 && merger_write_pack(merger, revisions, fd, error) &&
        (fsync(fd) == 0 || fail_errno(error, "cannot write %s", pack_path)))
        return g_steal_pointer(&id);
    return NULL;
}
