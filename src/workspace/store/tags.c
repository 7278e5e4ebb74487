#include "workspace/store/tags.h"

#include "workspace/git/bare.h"

static GString *ask(const Repository *repository, const char *git_dir, const char *objects_dir,
                    const char *const *args, Span input, GError **error)
{
    BareSpec spec = {.sha256 = repository->sha256,
                     .config = "[core]\n\tfsync = none\n",
                     .borrow = GIT_ARGS(objects_dir)};
    if (!bare_create(BARE_DIR(git_dir), &spec, error))
        return NULL;
    return git_run(&(Git){.git_dir = git_dir}, args, input, NULL, error);
}

/* A view holds just what the run's refs reach, so a lookup there spares a walk of the history. */
bool tags_choose(Tags *tags, const char *list, const Repository *repository, const char *view,
                 const char *scratch_dir, GError **error)
{
    if (!*list)
        return true;
    g_autofree char *git_dir = g_build_filename(scratch_dir, "tags.git", NULL);
    g_autoptr(GString) found =
        ask(repository, git_dir, view, GIT_ARGS("cat-file", "--batch-check=%(objecttype) %(rest)"),
            span_of(list), error);
    if (!found)
        return false;
    GString *refs = g_string_new("");
    g_autoptr(GString) annotated = g_string_new("");
    for (Span rest = span_of_string(found), line, word, id; span_take(&rest, '\n', &line);) {
        if (!span_take(&line, ' ', &word) || !span_is(word, "commit") ||
            !span_take(&line, ' ', &word))
            continue;
        g_string_append_printf(refs, "%.*s\n", (int)line.len, line.data);
        if (span_is(word, "tag") && span_take(&line, ' ', &id))
            g_string_append_printf(annotated, "%.*s\n", (int)id.len, id.data);
    }
    tags->packed_refs = g_string_free(refs, FALSE);
    if (annotated->len == 0)
        return true;

    g_autofree char *prefix = g_build_filename(git_dir, "pack", NULL);
    g_autoptr(GString) name =
        ask(repository, git_dir, repository->objects_dir,
            GIT_ARGS("pack-objects", "-q", "--window=0", prefix), span_of_string(annotated), error);
    if (name)
        tags->pack = g_strconcat(prefix, "-", g_strchomp(name->str), NULL);
    return name != NULL;
}

void tags_clear(Tags *tags)
{
    g_free(tags->packed_refs);
    g_free(tags->pack);
}
